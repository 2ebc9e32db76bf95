"""A DataFrame gives the corpus that its file would."""

import numpy as np
import pandas as pd
import pytest

from tfmeta import TfmetaError, read_corpus
from tfmeta.corpus.metadata import require_fields
from tfmeta.tagger.training import read_training_data

WORDS, LABELS = [["Hope", "faded", "."], ["None", "007", "'s"]], [[0, 1, 0], [0, 0, 0]]
LISTS = pd.DataFrame({"text_id": ["a", "b"], "tokens": WORDS, "labels": LABELS, "Age": [31, None]})
TOKENS = LISTS.explode(["tokens", "labels"]).rename(columns={"tokens": "word", "labels": "label"})


@pytest.mark.parametrize(
    "frame",
    [
        LISTS,
        LISTS.set_index("text_id"),
        LISTS.assign(tokens=list(map(np.array, WORDS)), labels=[np.array(each, float) for each in LABELS]),
        LISTS.assign(tokens=list(map(" ".join, WORDS)), labels=[tuple(map(bool, each)) for each in LABELS]),
        LISTS.astype({"tokens": str, "labels": str}),
        TOKENS,
        TOKENS.astype({"label": bool, "word": "category", "Age": "Int64"}),
        TOKENS.astype({"label": float}),
    ],
)
def test_the_usual_layouts_and_types_give_one_corpus(frame):
    corpus = read_corpus(frame)
    assert [(list(one.words), list(one.labels)) for one in corpus.sentences] == [
        *zip(WORDS, LABELS, strict=True)
    ]
    assert [(text.id, text.metadata) for text in corpus.texts] == [("a", {"age": "31"}), ("b", {"age": ""})]


def test_without_text_ids_a_further_column_is_no_field_and_the_error_says_why():
    corpus = read_corpus(LISTS.drop(columns="text_id").assign(sentence_has_one=[1, 0]))
    assert [text.metadata for text in corpus.texts] == [{}, {}]
    with pytest.raises(TfmetaError, match="only if it also has a column text_id"):
        require_fields([corpus], ["age"])


def test_a_missing_label_is_not_judged():
    assert list(read_corpus(LISTS.assign(labels=[[None, 1, 0], [0, np.nan, pd.NA]])).labels) == [
        -1,
        1,
        0,
        0,
        -1,
        -1,
    ]
    assert list(read_corpus(TOKENS.assign(label=[None, 1, 0, 0, 0, 0])).labels) == [-1, 1, 0, 0, 0, 0]


def test_a_row_without_word_and_label_is_no_lost_word():
    gap = pd.DataFrame({"text_id": ["a"], "word": [None], "label": [None], "Age": [31]})
    assert read_corpus(pd.concat([TOKENS[:3], gap, TOKENS[3:]])).words == read_corpus(TOKENS).words


def test_train_takes_a_frame_or_several():
    assert read_training_data(LISTS, TOKENS, False, False).uses == ("training", "validation")
    assert len(read_training_data([LISTS, TOKENS], None, False, False).corpora) == 2


def test_a_metadata_file_is_joined(tmp_path):
    (tmp_path / "people.csv").write_text("id,l1\na,ITA\nb,JPN\n")
    assert read_corpus(LISTS, metadata_file=tmp_path / "people.csv").texts[1].metadata["l1"] == "JPN"


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (LISTS.assign(labels=[[0, 1, 0], [0]]), "DataFrame, row 1 has 3 words but 1 labels"),
        (LISTS.drop(columns="labels"), "not a corpus: its columns are text_id, tokens, Age"),
        (TOKENS.assign(word=TOKENS.word.replace("None", None)), "(?s)row 3 has no token.*keep_default_na"),
        (LISTS[:0], "empty"),
        (LISTS.tokens, "not a Series"),
    ],
)
def test_a_wrong_frame_is_explained(given, cause):
    with pytest.raises(TfmetaError, match=cause):
        read_corpus(given)


@pytest.mark.parametrize("name", ["vua-gao/VUA_seq_formatted_test.csv", "mohx/*.csv", "lcc/*dev*.csv"])
def test_real_corpora(real_data, name):
    path = next(real_data.glob(name))
    assert read_corpus(pd.read_csv(path)).texts == read_corpus(path).texts
