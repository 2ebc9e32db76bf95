import pytest

from tfmeta.analysis.annotations import annotate
from tfmeta.analysis.domains import FAMILIES, INFERRED, LABELLED, DomainLexicon, read_bundled
from tfmeta.errors import TfmetaError


def test_content_words_get_a_lemma_a_domain_and_a_novelty():
    words = annotate(["Prices", "rose", "in", "war-torn", "towns", "."])
    assert [word[:3] for word in words] == [
        ("price", "noun", "MONEY"),
        ("rise", "verb", "UP"),
        ("in", "other", None),
        ("war-torn", "adjective", "WAR"),
        ("town", "noun", None),
        (".", "other", None),
    ]
    assert [word.novelty is None for word in words] == [False, False, True, False, False, True]


def test_rarer_words_are_more_novel():
    scores = [word.novelty for word in annotate(["take", "flood", "metastasize", "zzyzx"])]
    assert scores == sorted(scores) and -1 < scores[0] < 0 < scores[-1] < 1
    assert annotate(["take-flood"])[0].novelty == scores[1]


def test_the_bundled_tables_agree_with_each_other():
    domains, labelled, inferred = (
        {row["domain"] for row in read_bundled(FAMILIES)},
        *map(read_bundled, (LABELLED, INFERRED)),
    )
    assert {row["domain"] for row in labelled + inferred} == domains | {""}
    assert len({(row["lemma"], row["word_class"]) for row in labelled}) == len(labelled)
    assert not {row["lemma"] for row in labelled} & {row["lemma"] for row in inferred}


def test_a_users_table_overrules_or_replaces_the_bundled_ones(tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text(
        "My domains;;;\nLemma;Word class;Domain;Family\nFire;;Heat;Senses\nflood;noun;none;\n;;;\n"
    )
    extended, alone = DomainLexicon([path]), DomainLexicon([path], bundled=False)
    asked = [("fire", "verb"), ("flood", "noun"), ("flood", "verb")]
    assert [extended.domain(*word) for word in asked] == ["HEAT", None, "WATER"]
    assert [alone.domain(*word) for word in asked] == ["HEAT", None, None]
    assert alone.families == {"HEAT": "SENSES"}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("word,tag\nfire,HEAT", "needs the columns lemma and domain"),
        ("lemma,domain\nset fire,HEAT", "line 2: a lemma is one word"),
        ("lemma,word_class,domain\nfire,VB,HEAT", '"vb" is no word class'),
        ("lemma,domain\nfire,HEAT\nfire,WAR", 'line 3 gives "fire" a second domain'),
    ],
)
def test_a_faulty_table_is_refused(tmp_path, table, message):
    (tmp_path / "mine.csv").write_text(table)
    with pytest.raises(TfmetaError, match=message):
        DomainLexicon([tmp_path / "mine.csv"], bundled=False)
