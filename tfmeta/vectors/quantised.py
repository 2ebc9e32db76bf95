"""The format of the bundled table: word2vec's binary layout, with four bits for each number.

`MAGIC` comes before word2vec's header. A row is a float32 step and then a level from 0 to 15 for each
number, two to a byte. A number is (level - 7.5) * step.
"""

import numpy as np

from tfmeta.vectors.index import FLOAT

MAGIC = b"tfmeta 4-bit vectors\n"
_MIDDLE = 7.5
# In standard deviations of a row. Sixteen even levels fit a normal distribution best at this step.
_STEP = 0.335


def row_bytes(size: int) -> int:
    return FLOAT.itemsize + (size + 1) // 2


def pack(vectors: np.ndarray) -> np.ndarray:
    """Map float[rows, size] to uint8[rows, row_bytes(size)]."""
    steps = (_STEP * vectors.std(axis=1, keepdims=True)).astype(FLOAT)
    levels = np.clip(np.round(vectors / steps + _MIDDLE), 0, 15).astype(np.uint8)
    levels = np.pad(levels, [(0, 0), (0, vectors.shape[1] % 2)])
    return np.hstack([steps.view(np.uint8), levels[:, ::2] << 4 | levels[:, 1::2]])


def unpack(rows: np.ndarray, size: int) -> np.ndarray:
    steps, pairs = np.hsplit(rows, [FLOAT.itemsize])
    levels = np.stack([pairs >> 4, pairs & 15], axis=2).reshape(len(rows), 2 * pairs.shape[1])[:, :size]
    return (levels.astype(np.float32) - _MIDDLE) * steps.copy().view(FLOAT)
