"""Folds and validation splits. They depend on words, metadata and a seed, and never on labels."""

from collections.abc import Sequence

import numpy as np

from tfmeta.corpus.metadata import field_values, is_numeric
from tfmeta.corpus.model import Corpus
from tfmeta.errors import TfmetaError

# Sizes are blurred by this much (on a log scale) before sorting, so that each seed gives other folds.
SIZE_BLUR = 0.3
QUARTILES = (0.25, 0.5, 0.75)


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


def assign_folds(
    corpus: Corpus,
    folds: int,
    *,
    split: str = "text",
    seed: int = 0,
    balance: Sequence[str] = (),
    categories: Sequence[str] = (),
) -> np.ndarray:
    """Return each sentence's fold, from 0.

    Folds get about the same number of tokens, overall and for each value of the `balance` fields.
    A numeric field is balanced by quartile unless `categories` names it.
    """
    if split not in ("text", "sentence"):
        raise TfmetaError(f'Folds are split by "text" or by "sentence", not by "{split}".')
    if folds < 2:
        raise TfmetaError(f"Cross-validation needs at least 2 folds, not {folds}.")
    groups = text_groups(corpus) if split == "text" else np.arange(len(corpus.sentences))
    _, first_sentences = np.unique(groups, return_index=True)
    count = len(first_sentences)
    if folds > count:
        fixes = [f"at most {count} folds"] * (count > 1) + ["--split sentence"] * (split == "text")
        raise TfmetaError(
            f"{corpus.name} has {count} distinct {split}{'s' * (count != 1)}, too few for {folds} folds.\n"
            f"Use {' or '.join(fixes) or 'a larger corpus'}."
        )
    texts = corpus.text_of_sentence[first_sentences]
    strata = [_strata(corpus, field, categories)[texts] for field in balance]
    return _deal(np.bincount(groups, corpus.lengths), strata, folds, np.random.default_rng(seed))[groups]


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


def _strata(corpus: Corpus, field: str, categories: Sequence[str]) -> np.ndarray:
    """Number each text by its value of a field."""
    values = field_values(corpus, field)
    if not is_numeric(field, values, categories):
        return np.unique([value.lower() for value in values], return_inverse=True)[1]
    numbers = np.array([value or "nan" for value in values], float)
    return np.where(np.isnan(numbers), 0, 1 + np.searchsorted(np.nanquantile(numbers, QUARTILES), numbers))


def _deal(sizes: np.ndarray, strata: list[np.ndarray], folds: int, rng: np.random.Generator) -> np.ndarray:
    """Give each group, large ones first, to the fold that has least of all tokens and of its strata."""
    # Row 0 of `load` is all tokens; each field's strata follow.
    columns = [np.zeros(len(sizes), np.int64)]
    for stratum in strata:
        columns.append(stratum + columns[-1].max() + 1)
    rows = np.stack(columns, axis=1)
    shares = sizes[:, None] / np.bincount(rows.ravel(), np.repeat(sizes, len(columns)))[rows]
    shares[:, 0] *= len(columns)
    load = np.zeros((rows.max() + 1, folds))
    assigned = np.empty(len(sizes), np.int64)
    for group in np.argsort(-sizes * rng.lognormal(0, SIZE_BLUR, len(sizes))):
        fold = assigned[group] = load[rows[group]].sum(axis=0).argmin()
        load[rows[group], fold] += shares[group]
    return assigned
