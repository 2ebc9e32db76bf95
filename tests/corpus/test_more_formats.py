"""TEI, spans, wide CoNLL, lists of labels, and the variants that people make of the published formats."""

import json
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tfmeta.corpus import read_corpus
from tfmeta.corpus.formats import READERS, corpus_format
from tfmeta.corpus.labels import label_of
from tfmeta.errors import TfmetaError
from tfmeta.reports.workbook import write_workbook

VUAMC = """<?xml version="1.0" encoding="UTF-8"?>
<TEI xmlns="http://www.tei-c.org/ns/1.0" xml:id="whole"><teiHeader><s><w>About</w></s></teiHeader>
<text><group>
<text xml:id="a"><body><div1 xml:id="part">
  <s n="4"><w>Hope </w><w>
      <seg function="mrw" type="met" status="WIDLII">died</seg>
    </w><w><seg function="mFlag" type="lex" subtype="WIDLII">like</seg></w><w>wind<seg function="mrw"
    type="lit">fall</seg></w><w><seg function="mrw">up to</seg></w><c>.</c></s>
  <s n="4a"><choice><sic><w>Cafe</w></sic><corr><w>Café</w></corr></choice><note>sic</note><w>&amp;</w></s>
</div1></body></text>
<text xml:id="b"><s n="1"><w>It</w><w>'s</w></s></text>
</group></text></TEI>"""
KOMET = """<div xml:id="k1" xmlns="http://www.tei-c.org/ns/1.0"><bibl><title>Naslov</title></bibl>
<p><s xml:id="k1.1"><seg type="metaphor" subtype="frame"><w>Upanje</w><c> </c>
<seg type="metaphor" subtype="MRWi"><w>umira</w></seg></seg><pc>,</pc>
<seg type="metaphor" subtype="MFlag"><w>kot</w></seg><seg type="metaphor" subtype="WIDLI"><w>luč</w></seg>
</s></p></div>"""
TWO = ["1/1: Hope died* .", "2/1: Cats sit"]
CONLLU = "1\t{}\t_\tX\t_\t_\t0\troot\t_\t{}\n"


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


SAMPLES = {
    "vuamc.xml": (VUAMC, ["a/4: Hope died* like windfall* up* to* .", "a/4a: Cafe &", "b/1: It 's"]),
    "komet.xml": (KOMET, ["k1/k1.1: Upanje umira* , kot luč*"]),
    "komet.txt": (KOMET, ["k1/k1.1: Upanje umira* , kot luč*"]),
    "no tokens.tei": (
        '<TEI><s>Hope <seg type="metaphor">died</seg>.</s></TEI>',
        ["no tokens/1: Hope died* ."],
    ),
    "no marks.xml": ("<TEI><s><w>Hope</w></s></TEI>", ["no marks/1: Hope?"]),
    "spans.csv": (
        'text,span1,label\n"Alas,\xa0 Jo\'s hope ""died out"". Yes.","[3, 5]",Metaphor\n'
        'Cats sit.,"[0, 1]",Non-metaphor\n',
        ['1/1: Alas? ,? Jo? \'s? hope? "? died* out* "? .? Yes? .?', "2/1: Cats sit? .?"],
    ),
    "tag first.tsv": ("Hope\tO\tNN\ndied\tB-indirect\tVB\n.\tO\t.\n\nCats\tO\tNN\nsit\tO\tVB\n", TWO),
    "tag last.txt": ("Hope  NN O\ndied  VB WIDLII\n.     .  O\n\nCats NN O\nsit VB O\n", TWO),
    "numbered.conll": (
        "# text = Hope died.\n1 Hope B-PER 2 0\n2 died O 0 1\n3 . O 2 0\n\n1 Cats O 2 0\n2 sit O 0 0\n",
        TWO,
    ),
    "headed.txt": ("pos\tword\tgold\tpred\nN\tHope\t0\t1\nV\tdied\t1\t0\n.\t.\t0\t0\n", TWO[:1]),
    "marks only.conll": ("Hope\tN\t_\ndied\tV\tMRW\n.\t.\t_\n", TWO[:1]),
    "misc.conllu": (
        "1-2\tHope's\t_\t_\t_\t_\t_\t_\t_\t_\n"
        + CONLLU.format("Hope", "SpaceAfter=No")
        + CONLLU.format("died", "Metaphor=Yes|SpaceAfter=No"),
        ["1/1: Hope died*"],
    ),
    "no labels.conllu": (CONLLU.format("Hope", "_"), ["1/1: Hope?"]),
    "label first.txt": ("O Hope\nB-MET died\nO .\n", TWO[:1]),
    "word last.tsv": ("O\tNOUN\tHope\nB-MET\tVERB\tdied\nO\tPUNCT\t.\n", TWO[:1]),
    "titled.csv": ("My words,\n\nword,label\nHope,0\ndied,1\n.,0\n", TWO[:1]),
    "words.csv": ("words,labels\nHope,0\ndied,1\n.,0\n", TWO[:1]),
    "token rows.csv": ("Sentence #,Word,Tag\ns1,Hope,O\n,died,B-MET\n,.,O\ns2,Cats,O\n,sit,O\n", TWO),
    "annotated.csv": (
        "Document,Sentence ID,Word,Metaphor\na,7,Hope,\na,7,died out,mrw\nb,7,Cats,\n",
        ["a/7: Hope died* out*", "b/7: Cats"],
    ),
    "lists.jsonl": (
        lines(
            {"id": 0, "tokens": ["Hope", "died", "."], "pos_tags": [1, 0, 1], "ner_tags": [0, 1, 0]},
            {"ner_tags": [0, 0], "tokens": ["Cats", "sit"], "id": 1, "pos_tags": [1, 0]},
        ),
        TWO,
    ),
    "lists with ids.txt": (
        lines({"doc_id": "a", "words": ["Hope", "died"], "is_metaphor": [-100, True]}),
        ["a/1: Hope? died*"],
    ),
    "python lists.csv": (
        """tokens,tags\n"['Hope', ""n't"", ',', '\\\\']","['O', 'B-MET', 'O', 'O']"\n""",
        ["1/1: Hope n't* , \\"],
    ),
    "numpy lists.csv": ("tokens,labels\n['Hope' 'died' '.'],[0 1 0]\n['Cats' 'sit'],[0 0]\n", TWO),
    "spaced lists.txt": ("sentence, labels\nHope died ., 0 1 0\nCats sit, 0 0\n", TWO),
    "v_index.tsv": ("index\tlabel\tsentence\tpos\tv_index\n0\t1\tHope died\tVERB\t1\n", ["1/1: Hope? died*"]),
    "named words.csv": (
        "id,sentence,word,label\nx,Hope died.,Died,1\na_2_3,Cats eat cats.,cats,0\n",
        ["1/1: Hope? died* .?", "a/2: Cats? eat? cats .?"],
    ),
    "row per word.csv": (
        "sentence,verb_idx,label\nHope died .,2,0\nCats sit,0,0\n"
        "Hope died .,1,1\nCats sit,1,0\nHope died .,0,0\n",
        TWO,
    ),
    "prose rows.csv": (
        'txt_id,sentence_id,sentence_txt\na,1,"Jo\'s hope M_died. Cats sit, too!"\n',
        ["a/1: Jo 's hope died* .", "a/1#2: Cats sit , too !"],
    ),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_formats_are_read_without_options(name, write, shown):
    text, sentences = SAMPLES[name]
    path = write(name, text)
    assert corpus_format(path) in READERS
    assert shown(read_corpus(path)) == sentences


def test_an_empty_row_of_a_workbook_ends_a_sentence(tmp_path, shown):
    rows = [["Word", "MRW"], ["Hope", 0], ["died", 1], [".", 0], [], ["Cats", 0], ["sit", 0]]
    write_workbook(tmp_path / "a.xlsx", {"Notes": [["Version 2"]], "Words": rows})
    assert shown(read_corpus(tmp_path / "a.xlsx")) == TWO


def test_columns_that_describe_whole_texts_are_fields(write, caplog):
    text = "text_id,tokens,labels,L1,note\na,Hope died,0 1,ITA,fine\na,Cats sit,0 0,ita,check\nb,No,0,JPN,\n"
    assert [text.metadata for text in read_corpus(write("a.csv", text)).texts] == [
        {"l1": "ITA"},
        {"l1": "JPN"},
    ]
    assert '"note" is no metadata field, as it varies within the text a' in caplog.text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("reviews.csv", "id,text,label\n1,The plot sank.,0\n2,It soared.,1\n"),
        ("topics.jsonl", lines({"text": "Hope died.", "tags": ["news", "sport"]})),
        ("emotions.csv", 'text,labels\nOur hope died last night.,"[0, 1]"\n'),
        ("answers.csv", "id,answer,agreed\n1,Dreadful,0\n2,Fine,1\n3,Good,1\n"),
        ("predictions.csv", "text_id,sentence_id,token,probability,metaphor\na,1,died,0.9,1\n"),
        ("verse.txt", "I said no\nShe said yes\nWe said no\nHere am I\n"),
        ("turns.txt", "Jo:\tyes\nAl:\tno\n"),
        ("speakers.txt", "Jo\tyes\nAl\tno\nJo\tit sank\n"),
        ("contents.txt", "Chapter 1\nChapter 2\nChapter 3\n"),
        ("terms.txt", "index, label, sentence\nThese are three words.\n"),
    ],
)
def test_texts_are_not_taken_for_corpora(name, text, write):
    assert corpus_format(write(name, text)) is None


def test_labels():
    metaphors = ["B-indirect", "I-MET-direct", "S-METAPHOR", "WIDLII", "MRWimp", "mrw:implicit", "nonliteral"]
    literal = ["Non-metaphor", "non_metaphorical", "not metaphor", "MFlag", "B-literal"]
    others = ["B-PER", "B-NP", "2", "metonymy", "maybe", ""]
    assert [{*map(label_of, cells)} for cells in (metaphors, literal, others)] == [{1}, {0}, {None}]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.xml", '<!DOCTYPE a [<!ENTITY b "cc">]><TEI><s><w>&b;</w></s></TEI>', "follows no entities"),
        ("a.xml", '<!DOCTYPE a SYSTEM "a.dtd"><TEI><s><w>&b;</w></s></TEI>', "entity &b; is not expanded"),
        ("a.xml", '<TEI><xi:include href="b.xml"/></TEI>', r"b\.xml is not included"),
        ("a.xml", "<TEI><s><w>Hope</w>", "not well-formed"),
        ("a.xml", "<rss><item>Hope died.</item></rss>", "no sentences in <s>"),
        ("a.xml", "<a>" * 300, "nested more than"),
        ("a.csv", 'text,span1,label\nHope died,"[5, 9]",1\n', "line 2: .* not a span of its 2 words"),
        ("a.csv", "sentence,word,label\nCats eat cats,cats,0\n", "the word 'cats' 2 times"),
        ("a.csv", "sentence,word,word_index,label\nHope died fast,died,2,1\n", "'died' is at 1"),
        ("a.csv", "tokens,label_jo,label_al\nHope died,0 1,0 0\n", '"label_jo", "label_al"'),
        ("a.csv", "sentence_id,word,label\n1,Hope,0\n2,Cats,0\n1,died,1\n", "line 4 returns to an earlier"),
        ("a.jsonl", lines({"tokens": ["Hope", "died"], "labels": [1]}), "2 words but 1 labels"),
        ("a.tsv", "Hope\t0\t1\ndied\t1\t1\n", "columns 2, 3 could each hold the labels"),
        ("a.conll", "Hope O O\ndied O B\nout O I-MTE\n", "line 3: 'I-MTE' is not a label"),
        ("a.txt", "Hope NN O\ndied VB B\nout O\nCats NN O\n", "line 3 should hold one word"),
        ("a.txt", "Hope NN O\ndied VB B\nout RP I-MTE\n", "line 3: 'I-MTE' is not a label"),
    ],
)
def test_refusals_name_the_cause(name, text, cause, write):
    with pytest.raises(TfmetaError, match=cause):
        read_corpus(write(name, text))


JUNK = st.binary(max_size=3) | st.sampled_from(
    [
        b'"',
        b"'",
        b",",
        b"\t",
        b"\n",
        b"\\",
        b"[",
        b"]",
        b"<",
        b">",
        b"&#0;",
        b"\\ud800",
        b"[" * 2000,
        b"9" * 5000,
    ]
)


@settings(max_examples=400, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(data=st.data(), name=st.sampled_from(["vuamc.xml", "komet.xml"]) | st.sampled_from(sorted(SAMPLES)))
def test_damaged_files_are_read_or_refused(data, name, write):
    content = SAMPLES[name][0].encode()
    for _ in range(data.draw(st.integers(1, 3))):
        at, cut = data.draw(st.integers(0, len(content))), data.draw(st.sampled_from([0, 1, 2, 9, 9999]))
        content = content[:at] + data.draw(JUNK) + content[at + cut :]
    try:
        corpus = read_corpus(write(name, content))
    except TfmetaError as error:
        assert name in str(error)
    else:
        assert len(corpus.labels) == len(" ".join(corpus.words).encode().split()) > 0


@pytest.mark.skipif(sys.platform != "linux", reason="needs resource limits")
def test_hostile_xml_is_refused_within_limits_on_time_and_memory(write):
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    texts = [
        f'<!DOCTYPE a [<!ENTITY e0 "ha">{laughs}]><TEI><s><w>&e12;</w></s></TEI>',
        f'<!DOCTYPE a [<!ATTLIST w n CDATA "{"x" * 10**6}">]><TEI><s>{"<w/>" * 10**5}</s></TEI>',
        "<s>" * 10**6,
        f"<TEI><s>{'<w>a</w>' * 10**6}</s></TEI>",
        f"<TEI><s><w>{'a<b/>' * 10**6}</w></s></TEI>",
    ]
    program = """
import resource, sys, pytest
from tfmeta.corpus import read_corpus
from tfmeta.errors import TfmetaError
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
for path in sys.argv[1:]:
    pytest.raises(TfmetaError, read_corpus, path)
"""
    paths = [write(f"{number}.xml", text) for number, text in enumerate(texts)]
    subprocess.run([sys.executable, "-c", program, *paths], check=True)
