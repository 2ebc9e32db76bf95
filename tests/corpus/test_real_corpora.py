import re

import numpy as np
import pytest

from tfmeta.analysis.statistics import are_content_words
from tfmeta.corpus import labelled_subset, read_corpus
from tfmeta.corpus.running_text import split_text


def counts(corpus):
    tracks = {name: (mask.sum(), corpus.labels[mask].sum()) for name, mask in corpus.tracks.items()}
    return len(corpus.texts), len(corpus.sentences), len(corpus.words), tracks


@pytest.fixture(scope="module")
def train(real_data):
    return read_corpus(real_data / "vua/vuamc_corpus_train.csv")


def test_vua(train, real_data):
    test = read_corpus(real_data / "vua/vuamc_corpus_test.csv")
    assert counts(train) == (90, 12109, 181488, {"all_pos": (72611, 11044), "verbs": (17240, 4793)})
    assert counts(labelled_subset(train)) == (
        90,
        11390,
        161857,
        {"all_pos": (63324, 11041), "verbs": (15781, 4793)},
    )
    assert counts(test) == (27, 4080, 58359, {"all_pos": (22196, 3982), "verbs": (5873, 1761)})
    assert not any("M_" in word for word in train.words)


@pytest.mark.parametrize(("part", "ending"), [("train", ""), ("test", "_test_gold_labels")])
def test_vua_as_published_is_the_same_corpus(part, ending, real_data):
    clean, name = real_data / "vua", f"vuamc_corpus_{part}.csv"
    tokens = {"all_pos": clean / f"all_pos_tokens{ending}.csv"}
    tokens |= {"verbs": clean / "verb_tokens.csv"} if part == "train" else {}
    published = read_corpus(
        real_data / "vua-as-published" / name, metadata_file=clean / "metadata.csv", tokens=tokens
    )
    assert published == read_corpus(clean / name)


@pytest.mark.parametrize(
    ("name", "sentences", "scored", "positives", "unannotated"),
    [
        ("vua-gao/VUA_seq_formatted_train.csv", 6323, 116622, 13051, 13604),
        ("vua-gao/VUA_seq_formatted_val.csv", 1550, 38628, 4487, 4453),
        ("vua-gao/VUA_seq_formatted_test.csv", 2694, 50175, 6243, 0),
        ("vua-gao/VUA_formatted_val.csv", 1555, 1724, 464, 143),
        ("vua-gao/VUA_formatted_test.csv", 2827, 5873, 1761, 0),
        ("melbert/VUAall_test.tsv", 30, 650, 108, 0),
        ("melbert/VUAtok_test.tsv", 203, 4532, 708, 0),
        ("mohx", 647, 647, 315, 0),
        ("trofi", 3737, 3737, 1627, 0),
        ("lcc/train.csv", 12238, 13234, 6677, 0),
        ("lcc/dev.csv", 4014, 4310, 2168, 0),
        ("komet/komet111.div.xml", 54, 1065, 116, 0),
        ("komet/komet1023.div.xml", 47, 804, 103, 0),
        ("cometa/cometa_train.tsv", 2906, 93341, 1713, 0),
        ("cometa/cometa_test.tsv", 727, 23774, 432, 0),
        ("meta4xnli/en_train.tsv", 7259, 75935, 1527, 0),
        ("meta4xnli/en_dev.tsv", 2431, 30733, 697, 0),
    ],
)
def test_other_corpora(name, sentences, scored, positives, unannotated, real_data):
    corpus = read_corpus(real_data / name)
    assert (len(corpus.sentences), *counts(corpus)[3].values()) == (sentences, (scored, positives))
    assert (labelled_subset(corpus).labels >= 0).sum() == scored - unannotated


def test_content_words_agree_with_the_shared_tasks_list(train):
    content = are_content_words(train, np.arange(len(train.words)))
    agreement = (content == train.tracks["all_pos"]).mean()
    print(f"content words agree on {agreement:.1%} of tokens")
    assert agreement > 0.98


def test_the_splitter_restores_vuas_sentences_and_words(real_data):
    """Written sentences that end in punctuation are joined into prose, and must come back word for word."""
    texts = read_corpus(real_data / "vua/vuamc_corpus_test.csv").texts
    restored = []
    for text in (text for text in texts if text.metadata["genre"] != "conversation"):
        gold = [each.words for each in text.sentences if re.search("[.!?]’?$", "".join(each.words))]
        prose = " ".join(map(" ".join, gold))
        prose = re.sub(r" (?=n't|'(s|re|ve|ll|d|m)\b|[.,;:!?)’])|(?<=[(‘]) ", "", prose)
        found = {sentence.words for sentence in split_text(prose)}
        restored += [words in found for words in gold]
    print(f"{sum(restored)} of {len(restored)} sentences restored")
    assert np.mean(restored) > 0.95
