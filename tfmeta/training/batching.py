"""Which sentences make up each batch, and where their tokens lie. A whole epoch is planned at once."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tfmeta.corpus.model import token_indexes
from tfmeta.features.encoded import CHARACTERS, Inputs

TOKENS_PER_PREDICTION, SENTENCES_PER_PREDICTION = 2048, 128


class Stretches(NamedTuple):
    """Sentences, or pieces of them: each one's sentence, first token and length."""

    sentences: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray

    def pick(self, indexes: np.ndarray) -> "Stretches":
        return Stretches(*(array[indexes] for array in self))


class Plan(NamedTuple):
    """The batches' arrays, one batch after another."""

    per_token: dict[str, Any]
    words: Any
    cells: Any
    # Per batch: where its tokens, words and cells start and end, its steps, and its longest word.
    bounds: Any


def cut_stretches(inputs: Inputs, sentences: np.ndarray, piece_length: int = 0) -> Stretches:
    starts, lengths = inputs.starts[sentences], inputs.lengths[sentences]
    if not piece_length:
        return Stretches(sentences, starts, lengths)
    counts = -(-lengths // piece_length)
    offsets = piece_length * token_indexes(np.zeros_like(counts), counts)
    sentences, starts, lengths = (np.repeat(array, counts) for array in (sentences, starts, lengths))
    return Stretches(sentences, starts + offsets, np.minimum(lengths - offsets, piece_length))


def shuffled_batches(
    parts: Sequence[Stretches], size: int, sorted_batches: int, rng: np.random.Generator
) -> tuple[Stretches, np.ndarray]:
    """Shuffle each part by itself, and return the stretches in order with each one's batch.

    The stretches of `sorted_batches` batches at a time are sorted by length, which shortens the time loop.
    """
    ordered, sizes = [], []
    for part in parts:
        order = rng.permutation(len(part.lengths))
        places = np.arange(len(order))
        order = order[np.lexsort((part.lengths[order], places // (size * sorted_batches)))]
        turns = rng.permutation(-(-len(order) // size))[places // size]
        ordered.append(part.pick(order[np.argsort(turns, kind="stable")]))
        sizes.append(np.bincount(turns))
    counts = np.concatenate(sizes)
    return Stretches(*map(np.concatenate, zip(*ordered, strict=True))), np.repeat(
        np.arange(len(counts)), counts
    )


def prediction_batches(stretches: Stretches) -> tuple[Stretches, np.ndarray]:
    ordered = stretches.pick(np.argsort(stretches.lengths, kind="stable"))
    costs = np.maximum(ordered.lengths, TOKENS_PER_PREDICTION // SENTENCES_PER_PREDICTION)
    return ordered, np.unique(np.cumsum(costs) // TOKENS_PER_PREDICTION, return_inverse=True)[1]


def pack(lengths: np.ndarray, batches: np.ndarray, longest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each stretch's row and first step, in rows of each batch's `longest` steps.

    Longer stretches go first, each into the first row with room for it and a gap. All batches move together.
    """
    counts = np.bincount(batches)
    firsts = np.cumsum(counts) - counts
    order = np.lexsort((-lengths, batches))
    used = np.zeros((len(counts), counts.max()), np.int64)
    rows, steps = np.empty_like(lengths), np.empty_like(lengths)
    for rank in range(counts.max()):
        open_batches = np.flatnonzero(counts > rank)
        placed = order[firsts[open_batches] + rank]
        row = (used[open_batches, : rank + 1] <= (longest[open_batches] - lengths[placed])[:, None]).argmax(1)
        rows[placed], steps[placed] = row, used[open_batches, row]
        used[open_batches, row] += lengths[placed] + 1
    return rows, steps


def make_plan(inputs: Inputs, stretches: Stretches, batches: np.ndarray, fixed_steps: int = 0) -> Plan:
    """`per_token` holds each token's index and its place in the batch. Callers add targets and metadata."""
    lengths = stretches.lengths
    first_stretch = np.searchsorted(batches, np.arange(batches[-1] + 1))
    steps = np.maximum(np.maximum.reduceat(lengths, first_stretch), fixed_steps)
    rows, first_steps = pack(lengths, batches, steps)
    cell_bounds = np.append(0, np.cumsum(steps * (np.maximum.reduceat(rows, first_stretch) + 1)))
    token_bounds = np.append(0, np.cumsum(np.add.reduceat(lengths, first_stretch)))

    tokens, batch = token_indexes(stretches.starts, lengths), np.repeat(batches, lengths)
    row, step = np.repeat(rows, lengths), token_indexes(first_steps, lengths)
    cells = np.zeros(cell_bounds[-1], np.int32)
    cells[cell_bounds[batch] + row * steps[batch] + step] = 1 + np.arange(len(tokens)) - token_bounds[batch]

    vocabulary = len(next(iter(inputs.words.values())))
    keys, places = np.unique(batch * vocabulary + inputs.word_of_token[tokens], return_inverse=True)
    words, word_bounds = keys % vocabulary, np.searchsorted(keys, np.arange(len(steps) + 1) * vocabulary)
    longest_word = np.zeros_like(steps)
    if CHARACTERS in inputs.words:
        spelled = np.count_nonzero(inputs.words[CHARACTERS], axis=1)
        longest_word = np.maximum.reduceat(spelled[words], word_bounds[:-1])

    per_token = {"token": tokens, "word": places - word_bounds[batch], "row": row, "step": step}
    edges = [
        edge for bounds in (token_bounds, word_bounds, cell_bounds) for edge in (bounds[:-1], bounds[1:])
    ]
    return Plan(
        {name: array.astype(np.int32) for name, array in per_token.items()},
        words.astype(np.int32),
        cells,
        np.stack([*edges, steps, longest_word], axis=1).astype(np.int32),
    )
