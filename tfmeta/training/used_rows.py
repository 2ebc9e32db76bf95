"""A learned word table is mostly rows that no word of a corpus hashes to. Training holds only the others."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from tfmeta.features.arrays import HASH_ROWS, HASHES, Features

Weights = Mapping[str, np.ndarray]
TABLE = "_embedding.0"


class UsedRows:
    def __init__(self, inputs: Features) -> None:
        # Row 0 is padding, and keeps its number.
        self.rows = np.union1d(0, inputs.words.get(HASHES, 0))
        self.inputs = inputs
        if HASHES in inputs.words:
            renumbered = np.searchsorted(self.rows, inputs.words[HASHES]).astype(np.int32)
            self.inputs = replace(inputs, words=inputs.words | {HASHES: renumbered})

    def narrowed(self, weights: Weights) -> Weights:
        tables = {name: weights[name][self.rows] for name in weights if name.endswith(TABLE)}
        return {**weights, **tables} if tables else weights

    def widened(self, weights: Weights, start: Weights | None) -> Weights:
        """The other rows are those of `start`, or else zero."""
        whole = dict(weights)
        for name, used in weights.items():
            if name.endswith(TABLE):
                whole[name] = (
                    start[name].copy() if start else np.zeros((HASH_ROWS, used.shape[1]), used.dtype)
                )
                whole[name][self.rows] = used
        return whole
