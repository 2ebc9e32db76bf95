import numpy as np
import pytest

from tfmeta.errors import TfmetaError
from tfmeta.scoring.folds import assign_folds, hold_out, text_groups


def essays(count, mark=""):
    sizes = np.random.default_rng(0).integers(4, 20, count)
    return [f"{mark}essay {number} has words\n" * size for number, size in enumerate(sizes)]


def partition(folds):
    return {frozenset(np.flatnonzero(folds == fold)) for fold in set(folds)}


def test_folds_keep_texts_whole_and_are_of_about_one_size(make_corpus):
    corpus = make_corpus(essays(90))
    folds = assign_folds(corpus, 10, split="text", seed=0)
    assert len(set(zip(corpus.text_of_sentence, folds, strict=True))) == 90
    sizes = np.bincount(folds, corpus.lengths)
    assert len(sizes) == 10
    assert sizes == pytest.approx(sizes.mean(), rel=0.07)


def test_folds_follow_the_seed_and_not_the_labels(make_corpus):
    literal, marked = make_corpus(essays(40)), make_corpus(essays(40, "M_"))
    folds = assign_folds(literal, 5, seed=1)
    assert np.array_equal(folds, assign_folds(marked, 5, seed=1))
    assert not partition(folds) & partition(assign_folds(literal, 5, seed=2))


def test_identical_texts_share_a_fold_however_they_are_marked_or_cut(make_corpus):
    corpus = make_corpus(["time flies by", "other words", "time M_flies\nby", "", "more words"])
    assert text_groups(corpus).tolist() == [0, 1, 0, 0, 2]
    folds = assign_folds(corpus, 3, seed=0)
    assert folds[0] == folds[2] == folds[3]
    assert set(folds) == {0, 1, 2}


def test_sentences_are_dealt_singly_on_request(make_corpus):
    folds = assign_folds(make_corpus(["a line\n" * 12]), 4, split="sentence", seed=0)
    assert np.bincount(folds).tolist() == [3, 3, 3, 3]


@pytest.mark.parametrize(
    ("folds", "message"),
    [(4, "3 distinct texts, too few for 4 folds.\nUse at most 3 folds or"), (1, "at least 2")],
)
def test_impossible_folds_are_refused(make_corpus, folds, message):
    with pytest.raises(TfmetaError, match=message):
        assign_folds(make_corpus(["one", "two", "three", "one"]), folds, seed=0)


@pytest.mark.parametrize("seed", range(5))
def test_whole_groups_with_about_the_share_are_held_out(make_corpus, seed):
    corpus = make_corpus(essays(60))
    groups = text_groups(corpus) * 3
    held = hold_out(groups, corpus.lengths, 0.1, seed)
    assert not set(groups[held]) & set(groups[~held])
    assert corpus.lengths[held].sum() / corpus.lengths.sum() == pytest.approx(0.1, abs=0.005)
    assert not np.array_equal(held, hold_out(groups, corpus.lengths, 0.1, seed + 1))


@pytest.mark.parametrize(
    ("groups", "share", "count"),
    [([7] * 10, 0.2, 2), ([7], 0.5, 0), ([], 0.5, 0), ([0, 1], 0.01, 1), ([0, 1], 0.99, 1), ([0, 1], 0, 0)],
)
def test_something_is_held_out_if_it_can_be_and_never_everything(groups, share, count):
    assert hold_out(np.array(groups, int), np.full(len(groups), 5), share, seed=0).sum() == count
