import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tfmeta.corpus import labelled_subset, read_corpus
from tfmeta.corpus.sources import read_texts
from tfmeta.corpus.token_lists import read_labels
from tfmeta.errors import TfmetaError

SHARED_TASK = "txt_id,sentence_id,sentence_txt\n"
OWN = "text_id,sentence_id,position,token,start,end,probability,metaphor,label\n"
TABLES = {
    "shared task.csv": (
        SHARED_TASK + 'a,1,"Café prices M_climbed , then … M_upM_to None"\na,2,\nb,4a,""" it \'M_s"\n',
        ["a/1: Café prices climbed* , then … upto* None", "b/4a: \" it 's*"],
    ),
    "gao sequences.csv": (
        'txt_id,sen_ix,sentence,label_seq,genre\na,7,Hope died,"[0, 1]",news\n'
        'b,1,Cafés shut,"[0, 0]",fiction\na,3,Yes,[0],news\n',
        ["a/7: Hope died*", "a/3: Yes", "b/1: Cafés shut"],
    ),
    "gao verbs.csv": (
        "text_idx,sentence_idx,verb,sentence,verb_idx,label\n"
        "a,1,rise,Hope rose and fell,1,1\na,1,fall,Hope rose and fell,3,0\na,1,rise,Hope rose and fell,1,0\n",
        ["a/1: Hope? rose* and? fell", "a/1#2: Hope? rose and? fell?"],
    ),
    "mohx.csv": (
        "arg1,arg2,verb,sentence,verb_idx,label\nhope,,die, Hope died .,1,1\ncat,,sit, Cats sit .,1,0\n",
        ["1/1: Hope? died* .?", "2/1: Cats? sit .?"],
    ),
    "trofi.csv": (
        'verb,sentence,verb_idx,label\ndie,"Alas , hope died",3,1\n',
        ["1/1: Alas? ,? hope? died*"],
    ),
    "melbert words.tsv": (
        'index\tlabel\tsentence\tPOS\tw_index\na 1\t0\t"Hope died, Jo\tNOUN\t0\n'
        'a 1\t1\t"Hope died, Jo\tVERB\t1\n',
        ['a/1: "Hope died,* Jo?'],
    ),
    "melbert sequences.tsv": (
        "index\tlabel\tsentence\tPOS\tnumOfMetaphor\na 1\t0 1\tHope died.\tNOUN VERB\t1\n",
        ["a/1: Hope died.*"],
    ),
    "bio.tsv": (
        '"\tO\nHope\tO\ndied\tB-METAPHOR\nout\tI-METAPHOR\n"\tO\n\nCafés\tO\n,\tO\n#1\tO\n',
        ['1/1: " Hope died* out* "', "2/1: Cafés , #1"],
    ),
    "labels.tsv": (
        "token\tlabel\nHope\t0\ndied\t1\n\nCats\t0\nsit\t0\n",
        ["1/1: Hope died*", "2/1: Cats sit"],
    ),
    "corrected.csv": (
        OWN + "'007,1,2,died,5,9,0.1,0,1\n'007,1,1,Hope,0,4,0.9,1,0\n'007,1,3,'=,9,10,0.9,1,\n",
        ["007/1: Hope died* =?"],
    ),
}
OTHERS = {
    "spaces.txt": ("Hope O\ndied B\n, O\n\nCats O\n", ["1/1: Hope died* ,", "2/1: Cats"]),
    "lines.txt": (
        "Hope M_died , sadly .\n\nCafés shut\n",
        ["lines/1: Hope died* , sadly .", "lines/3: Cafés shut"],
    ),
    "prose.txt": (
        "Hope M_died,\nsadly. It didn't.\n",
        ["prose/1: Hope died* , sadly .", "prose/2: It did n't ."],
    ),
    "unmarked.txt": ("Chapter 1\n", ["unmarked/1: Chapter? 1?"]),
    "corrected.jsonl": (
        '{"text_id": "é", "sentence_id": 1, "tokens": [{"text": "Hope", "metaphor": true, "label": null}, '
        '{"text": "died", "metaphor": false, "label": true}]}\n',
        ["é/1: Hope? died*"],
    ),
}
SAMPLES = TABLES | OTHERS
SAVED_AS = {
    "utf-8": lambda text: text.encode(),
    "excel's utf-8": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "python on windows": lambda text: text.replace("\n", "\r\r\n").encode("cp1252"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "no last line end": lambda text: text.rstrip("\n").encode(),
    "stray spaces": lambda text: (text.replace("\n", "  \n") + "\n\n").encode(),
}


def cells_of(name):
    text = TABLES[name][0]
    if name.endswith(".tsv"):
        return [line.split("\t") for line in text.splitlines()]
    return list(csv.reader(io.StringIO(text)))


@pytest.mark.parametrize("way", SAVED_AS)
@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_in_every_encoding(name, way, write, shown):
    text, sentences = SAMPLES[name]
    assert shown(read_corpus(write(name, SAVED_AS[way](text)))) == sentences


@pytest.mark.parametrize(("delimiter", "suffix"), [(",", "csv"), (";", "CSV"), ("\t", "txt")])
@pytest.mark.parametrize("name", TABLES)
def test_tables_saved_by_a_spreadsheet(name, delimiter, suffix, write, shown):
    rows, saved = cells_of(name), io.StringIO()
    csv.writer(saved, delimiter=delimiter).writerows(row + [""] * (len(rows[0]) - len(row)) for row in rows)
    assert shown(read_corpus(write(f"saved.{suffix}", saved.getvalue()))) == TABLES[name][1]


def test_a_workbook_is_read_from_the_sheet_with_the_header(tmp_path, write_xlsx, shown):
    path = write_xlsx(tmp_path / "book.xlsx", [["Notes"]], [["My corpus"], *cells_of("corrected.csv")])
    assert shown(read_corpus(path)) == TABLES["corrected.csv"][1]


@pytest.mark.parametrize(
    "text",
    [
        "a,1,Hope M_died\ntxt_id,sentence_id,sentence_txt\n",
        "My corpus,,\n\n TXT_ID ,Sentence ID,sentence_txt\n,,\na, 1.0, Hope  M_died\n",
        "sep=;\nsentence_txt;note;txt_id;sentence_id\nHope M_died;fine;a;1\n",
    ],
)
def test_a_header_may_be_moved_respelled_or_under_a_title(text, write, shown):
    assert shown(read_corpus(write("corpus.csv", text))) == ["a/1: Hope died*"]


def test_tracks_caveats_and_metadata_of_formats(write):
    read = {name: read_corpus(write(name, text)) for name, (text, _) in TABLES.items()}
    verbs = {name for name, corpus in read.items() if list(corpus.tracks) == ["verbs"]}
    without_ids = {name for name, corpus in read.items() if "no text ids" in "".join(corpus.caveats)}
    assert verbs == {"gao verbs.csv", "mohx.csv", "trofi.csv"}
    assert without_ids == {"mohx.csv", "trofi.csv", "bio.tsv", "labels.tsv"}
    assert read["corrected.csv"].tracks["all_tokens"].tolist() == [True, True, False]
    assert [text.metadata["genre"] for text in read["gao sequences.csv"].texts] == ["news", "fiction"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", "%PDF-1.7", r"a\.pdf is damaged"),
        ("a.txt", "{\\rtf1 Hope}", "RTF"),
        ("a.txt", b"\x89PNG\0\0", "not text"),
        ("a.docx", "Hope died.", "damaged"),
        ("a.csv", "", "is empty"),
        ("a.csv", "a_1_1,0\na_1_2,1\na_1_3,0\n", "not a corpus"),
        ("a.csv", SHARED_TASK, "no sentences"),
        ("a.csv", "txt_id,sentence_id,words\na,1,Hope\n", "no column sentence_txt"),
        ("a.csv", SHARED_TASK + "a,1,Hope\na,1,Cats\n", "line 3 repeats sentence '1'"),
        ("a.csv", SHARED_TASK + "a,1,Hope , sadly\n", "line 2 has 4 cells"),
        ("a.csv", SHARED_TASK + 'a,1,"Hope\na,2,Cats\n', "line 2 .* unclosed quotation"),
        ("a.csv", SHARED_TASK + "a,1,Hope M_ died\n", "line 2: a mark M_ stands alone"),
        ("a.csv", "verb,sentence,verb_idx,label\ndie,Hope died,2,1\n", "line 2: verb_idx is 2"),
        ("a.csv", "txt_id,sen_ix,sentence,label_seq\na,1,Hope died,[0]\n", "2 words but 1 labels"),
        ("a.csv", OWN + "a,1,2,died,5,9,0.1,0,1\n", "no row for position 1"),
        ("a.csv", OWN + "a,1,1,died,5,9,0.1,0,maybe\n", "line 2: 'maybe' is not a label"),
        ("a.tsv", "Jo\tB-PER\nsat\tO\n", "line 1: 'B-PER' is not a label"),
        ("a.jsonl", '{"tokens": [{"text": "Hope"}]}\n', "line 1 is not a line of"),
        ("a.jsonl", '{"tokens": 1}\n', "not a corpus"),
    ],
)
def test_refusals_name_the_cause(name, content, cause, write):
    with pytest.raises(TfmetaError, match=cause):
        read_corpus(write(name, content))


def test_a_missing_file_gets_a_suggestion(write):
    with pytest.raises(TfmetaError, match=r'does not exist. Did you mean "corpus.csv"'):
        read_corpus(write("corpus.csv", "").with_name("corpsu.csv"))


def test_a_folder_stands_for_its_only_corpus(write, tmp_path):
    write("README.txt", "About this.")
    path = write("train.csv", SHARED_TASK + "a,1,Hope M_died\n")
    assert read_corpus(tmp_path) == read_corpus(path)
    write("test.csv", SHARED_TASK + "b,1,Cats sit\n")
    with pytest.raises(TfmetaError, match=r"more than one corpus: .*test.csv, .*train.csv"):
        read_corpus(tmp_path)


@pytest.fixture(scope="module")
def intact(tmp_path_factory, write_docx, write_xlsx):
    folder = tmp_path_factory.mktemp("intact")
    document = write_docx(folder / "a.docx", "<w:p><w:r><w:t>Hope M_died.</w:t></w:r></w:p>")
    workbook = write_xlsx(folder / "a.xlsx", cells_of("trofi.csv"))
    return {name: text.encode() for name, (text, _) in SAMPLES.items()} | {
        "a.docx": document.read_bytes(),
        "a.xlsx": workbook.read_bytes(),
        "verb_tokens.csv": b"a_1_3,1\na_1_5,0\n",
        "P.jsonlines": b'{"id": "a_1_3_climbed", "y": 1, "x": {"stanford_postag": "VBD"}}\n',
        "metadata.csv": b"id,l1,age\na,ITA,20\nb,JPN,31\n",
    }


JUNK = st.binary(max_size=4) | st.sampled_from(
    [b'"', b",", b"\t", b"\n", b"\r", b"M_", b"_", b"-1", b"9" * 5000]
)


@settings(max_examples=600, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_damaged_input_is_read_or_refused(data, intact, write):
    name = data.draw(st.sampled_from(sorted(intact)))
    content = intact[name]
    for _ in range(data.draw(st.integers(1, 3))):
        at, cut = data.draw(st.integers(0, len(content))), data.draw(st.sampled_from([0, 1, 2, 9, 9999]))
        content = content[:at] + data.draw(JUNK) + content[at + cut :]
    path, corpus_path = write(f"damaged/{name}", content), write("good/c.csv", intact["shared task.csv"])
    try:
        if name == "metadata.csv":
            corpus = read_corpus(corpus_path, metadata_file=path)
        elif name in ("verb_tokens.csv", "P.jsonlines"):
            corpus = read_corpus(corpus_path, tokens={"verbs": path})
            assert set(read_labels(path).values()) <= {0, 1}
        else:
            assert all(sentence.words for _, sentences in read_texts([path]) for sentence in sentences)
            corpus = labelled_subset(read_corpus(path))
        assert len(corpus.words) == len(corpus.labels) > 0
    except TfmetaError as error:
        assert name in str(error)
    finally:
        path.unlink()


def test_labels_that_are_all_metaphors_are_refused(write):
    path = write("review.csv", OWN + "a,1,1,Hope,,,,,\na,1,2,died,,,,,1\n")
    with pytest.raises(TfmetaError, match="Put 0 beside the literal words"):
        labelled_subset(read_corpus(path))


def test_capitals_before_an_underscore_are_no_mark(write, shown):
    corpus = read_corpus(write("a.txt", "TEAM_LEAD M_FORM_A M_upM_to ."))
    assert shown(corpus) == ["a/1: TEAM_LEAD FORM_A* upto* ."]


def test_essays_without_a_mark_are_named(write, tmp_path, caplog):
    write("a.txt", "Hope M_died .")
    write("b.txt", "Hope died .")
    read_corpus(tmp_path)
    assert "1 of the 2 texts have no M_ mark, and count as all literal: b." in caplog.text


@pytest.mark.parametrize("start", ["-DOCSTART-\tO\n\n", "# newdoc id = x\n"])
def test_documents_of_a_bio_file_are_texts(start, write, shown):
    corpus = read_corpus(write("a.bio", f"{start}Hope\tO\ndied\tB\n\nYes\tO\n\n{start}No\tO\n"))
    assert (shown(corpus), corpus.caveats) == (["1/1: Hope died*", "1/2: Yes", "2/1: No"], ())
