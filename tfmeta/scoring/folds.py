"""Folds and validation splits. They depend on words and a seed, and never on labels or metadata."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from tfmeta.corpus.model import Corpus
from tfmeta.errors import TfmetaError

# Sizes are blurred by this much (on a log scale) before sorting, so that each seed gives other folds.
SIZE_BLUR = 0.3


def text_groups(corpus: Corpus) -> np.ndarray:
    """Number each sentence by its text, from 0. Texts with the same words share a number."""
    numbers: dict[tuple[str, ...], int] = {}
    groups: list[int] = []
    for text in corpus.texts:
        if words := tuple(word for sentence in text.sentences for word in sentence.words):
            groups += [numbers.setdefault(words, len(numbers))] * len(text.sentences)
    return np.array(groups, np.int64)


def number_wordings(corpora: Sequence[Corpus]) -> np.ndarray:
    """Give one number to sentences that editions of a corpus would spell alike."""
    sentences = [sentence for corpus in corpora for sentence in corpus.sentences]
    if len(corpora) == 1:  # no other corpus can hold a copy
        return np.arange(len(sentences))
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(sentence.letters, len(numbers)) for sentence in sentences])


def without_copies(sentences: np.ndarray, others: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """Return the `sentences` that share their number, such as that of their wording, with no other."""
    return sentences[~np.isin(numbers[sentences], numbers[others])]


def assign_folds(corpus: Corpus, folds: int, *, split: str = "text", seed: int = 0) -> np.ndarray:
    """Return each sentence's fold, from 0. Folds get about the same number of tokens."""
    if split not in ("text", "sentence"):
        raise TfmetaError(f'Folds are split by "text" or by "sentence", not by "{split}".')
    if folds < 2:
        raise TfmetaError(f"Cross-validation needs at least 2 folds, not {folds}.")
    groups = text_groups(corpus) if split == "text" else np.arange(len(corpus.sentences))
    count = len(np.unique(groups))
    if folds > count:
        fixes = [f"at most {count} folds"] * (count > 1) + ["--split sentence"] * (split == "text")
        raise TfmetaError(
            f"{corpus.name} has {count} distinct {split}{'s' * (count != 1)}, too few for {folds} folds.\n"
            f"Use {' or '.join(fixes) or 'a larger corpus'}."
        )
    return _deal(np.bincount(groups, corpus.lengths), folds, np.random.default_rng(seed))[groups]


def hold_out(groups: np.ndarray, lengths: np.ndarray, share: float, seed: int) -> np.ndarray:
    """Choose whole groups with about `share` of the tokens, and return whether each sentence is in one.

    A single group is split by sentence. Something is always left to train on.
    """
    if share == 0 or len(groups) < 2:
        return np.zeros(len(groups), bool)
    distinct, groups = np.unique(groups, return_inverse=True)
    if len(distinct) == 1:
        groups = np.arange(len(groups))
    sizes = np.bincount(groups, lengths)
    room = share * sizes.sum()
    held = np.zeros(len(sizes), bool)
    order = np.random.default_rng(seed).permutation(len(sizes))
    for group, size in zip(order.tolist(), sizes[order].tolist(), strict=True):
        if size <= room:
            held[group] = True
            room -= size
    left = order[~held[order]]
    smallest = left[np.argmin(sizes[left])]
    if len(left) > 1 and (not held.any() or sizes[smallest] < 2 * room):
        held[smallest] = True
    return held[groups]


def _deal(sizes: np.ndarray, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Give each group, large ones first, to the fold that has the fewest tokens."""
    load, assigned = np.zeros(folds), np.empty(len(sizes), np.int64)
    for group in np.argsort(-sizes * rng.lognormal(0, SIZE_BLUR, len(sizes))):
        fold = assigned[group] = load.argmin()
        load[fold] += sizes[group]
    return assigned


class Familiarity(IntEnum):
    """What a sentence is to the model that is fine-tuned, or to a teacher."""

    NEW, VALIDATED, LEARNED = range(3)
