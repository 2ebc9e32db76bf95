"""Runs a frozen model over sequences in batches of like length."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

ITEMS_PER_BATCH = 1024


def map_batches(
    model: Callable[[np.ndarray, np.ndarray], Any], sequences: Sequence[Any], padding: Any
) -> list[np.ndarray]:
    """Call `model(padded, lengths)`, and return float16[length, width] for each sequence, in their order."""
    lengths = np.array([len(sequence) for sequence in sequences], np.int32)
    waiting = np.argsort(-lengths, kind="stable")
    results: dict[int, np.ndarray] = {}
    while len(waiting):
        longest = lengths[waiting[0]]
        batch, waiting = np.split(waiting, [max(ITEMS_PER_BATCH // longest, 1)])
        padded = np.full((len(batch), longest), padding, object if isinstance(padding, bytes) else np.int32)
        for row, index in zip(padded, batch, strict=True):
            row[: lengths[index]] = sequences[index]
        for index, output in zip(batch, np.asarray(model(padded, lengths[batch])), strict=True):
            results[index] = output[: lengths[index]].astype(np.float16)
    return [results[index] for index in range(len(sequences))]
