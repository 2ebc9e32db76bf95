"""A pretrained encoder as plain data, which needs neither TensorFlow nor keras-hub."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

MOST_PIECES_PER_WORD = 16
NO_PIECE = -1


@dataclass(frozen=True)
class Architecture:
    """The sizes of a BERT-like encoder, and the pieces that open and close its input."""

    pieces: int
    positions: int
    width: int
    heads: int
    inner_width: int
    layers: int
    epsilon: float
    start_piece: int
    end_piece: int


@dataclass(frozen=True)
class Vocabulary:
    """All that splitting words into pieces needs."""

    kind: Literal["wordpiece", "byte_pairs", "sentencepiece"]
    # Arrays of numbers or bytes, so that a model folder can hold them.
    arrays: dict[str, np.ndarray]


@dataclass(frozen=True)
class Pretrained:
    architecture: Architecture
    vocabulary: Vocabulary
    # In the order that `network.pretrained.PretrainedEncoder` describes. Empty once a model has its own.
    weights: Sequence[np.ndarray] = ()
