"""Weights in 8 bits. Each row of a large matrix has its own scale; small weights stay as they are."""

from collections.abc import Mapping

import numpy as np

SMALLEST_QUANTISED = 4096
SCALE = "*"


def quantised(weights: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    stored = dict(weights)
    for name, weight in weights.items():
        if weight.ndim > 1 and weight.size >= SMALLEST_QUANTISED:
            scale = stored[name + SCALE] = np.abs(weight).max(axis=-1, keepdims=True) / 127
            stored[name] = np.round(weight / np.where(scale, scale, 1)).astype(np.int8)
    return stored


def restored(stored: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {
        name: value * stored[name + SCALE] if value.dtype == np.int8 else value
        for name, value in stored.items()
        if not name.endswith(SCALE)
    }
