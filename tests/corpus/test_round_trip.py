"""What `tag` writes is read back as the same corpus."""

import csv
import io
import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tfmeta.corpus import Sentence, Text, read_corpus
from tfmeta.corpus.cells import guard, unguard
from tfmeta.corpus.tagged import TaggedSentence
from tfmeta.reports.writers import write_tagged

AWKWARD = [
    "=1+1",
    "'s",
    "'",
    '"',
    ",",
    ";",
    "007",
    "1e5",
    "TRUE",
    "None",
    "nan",
    "#N/A",
    "-",
    "O",
    "0",
    "é",
    "…",
]
LETTERS = st.characters(exclude_categories=["Z", "Cc", "Cs"], exclude_characters='\ufeff"_')
WORDS = st.sampled_from(AWKWARD) | st.text(LETTERS, min_size=1, max_size=6)
SENTENCES = st.lists(
    st.lists(st.tuples(WORDS, st.integers(0, 1)), min_size=1, max_size=6), min_size=1, max_size=4
)
seeded = settings(max_examples=80, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))


def written(sentences, format, text_id="a"):
    tagged = []
    for number, pairs in enumerate(sentences, 1):
        words, labels = zip(*pairs, strict=True)
        tagged.append(
            TaggedSentence(text_id, Sentence(str(number), words, (-1,) * len(words)), labels, labels)
        )
    stream = io.StringIO()
    write_tagged(tagged, format, stream, words="all")
    return stream.getvalue()


def pairs_of(corpus):
    return [list(zip(sentence.words, sentence.labels, strict=True)) for sentence in corpus.sentences]


def csv_text(rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(rows)
    return stream.getvalue()


@seeded
@given(sentences=SENTENCES, text_id=WORDS, delimiter=st.sampled_from(",;\t"))
def test_corrected_csv(sentences, text_id, delimiter, write):
    header, *rows = csv.reader(io.StringIO(written(sentences, "csv", text_id)))
    accepted = [header, *([*row[:8], row[7], *row[9:]] for row in rows)]
    corpus = read_corpus(write("a.csv", csv_text(accepted, delimiter=delimiter)))
    assert (corpus.texts[0].id, pairs_of(corpus)) == (text_id, sentences)


@seeded
@given(sentences=SENTENCES, text_id=WORDS)
def test_corrected_jsonl(sentences, text_id, write):
    lines = [json.loads(line) for line in written(sentences, "jsonl", text_id).splitlines()]
    for line in lines:
        line["tokens"] = [token | {"label": token["metaphor"]} for token in line["tokens"]]
    corpus = read_corpus(write("a.jsonl", "\n".join(map(json.dumps, lines))))
    assert (corpus.texts[0].id, pairs_of(corpus)) == (text_id, sentences)


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_predictions_are_not_labels(format, write):
    corpus = read_corpus(write(f"a.{format}", written([[("Hope", 0), ("died", 1)]], format)))
    assert corpus.labels.tolist() == [-1, -1]


@seeded
@given(sentences=SENTENCES)
def test_conll(sentences, write):
    assert pairs_of(read_corpus(write("a.conll", written(sentences, "conll")))) == sentences


@seeded
@given(sentences=SENTENCES)
def test_marked_text_and_the_shared_task_format(sentences, write):
    sentences = [[("Hope", 1), ("died", 0), *pairs, (".", 0)] for pairs in sentences]
    text = written(sentences, "marked")
    rows = [("txt_id", "sentence_id", "sentence_txt"), *(("a", *row) for row in enumerate(text.splitlines()))]
    assert pairs_of(read_corpus(write("a.txt", text))) == sentences
    assert pairs_of(read_corpus(write("a.csv", csv_text(rows)))) == sentences


@seeded
@given(cell=st.text() | st.text("'=1.a"))
def test_unguard_undoes_guard(cell):
    assert unguard(guard(cell)) == cell


def test_only_formulas_are_guarded():
    formulas = ["=1+1", "+A1", "-LRB-", "-2+3", "@x", " =1", "\t=1", "＝1"]
    assert [guard(cell) for cell in formulas] == [f"'{cell}" for cell in formulas]
    safe = ["word", "2020-Smith", "007", "1/2", "May-5", "true", "-", "--", "-3.5", "#1", "'s", "'", "n't"]
    assert list(map(guard, safe)) == list(map(unguard, safe)) == safe


@pytest.mark.parametrize("name", ["review.csv", "review.jsonl"])
def test_files_that_version_0_3_wrote_are_read_as_it_read_them(name):
    folder = Path(__file__).parents[1] / "fixtures" / "corrected-v0.3"
    texts = read_corpus(folder / name).texts
    read = [
        (text.id, text.metadata, s.id, s.words, s.labels, s.spans) for text in texts for s in text.sentences
    ]
    assert json.loads(json.dumps(read)) == json.loads((folder / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("format", ["csv", "xlsx", "jsonl"])
def test_metadata_and_labels_survive_tagging(format, tmp_path):
    metadata = {"l1": "=ITA", "label": "007", "metadata_label": "'90s", "year": ""}
    words = (*AWKWARD, "'90s")
    labels, spans = (1, 0, *[-1] * (len(words) - 2)), tuple((9 * n, 9 * n + 1) for n in range(len(words)))
    texts = (
        Text("2020-Smith", (Sentence("1", words, labels, spans=spans),), metadata),
        Text("007", (Sentence("1", words, labels, spans=spans),), metadata | {"year": "1999"}),
    )
    marks = [True] * len(words)
    tagged = [TaggedSentence(text.id, text.sentences[0], marks, marks, text.metadata) for text in texts]
    with (tmp_path / f"a.{format}").open("w", encoding="utf-8", newline="") as stream:
        write_tagged(tagged, format, stream, words="all", fields=list(metadata))
    assert read_corpus(tmp_path / f"a.{format}").texts == texts
