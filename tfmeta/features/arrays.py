"""Corpora as the arrays that training and tagging read. This module needs no TensorFlow."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tfmeta.corpus.model import token_indexes
from tfmeta.pretrained.encoder import NO_PIECE, Pretrained

# The names of the model's inputs.
VECTORS, HASHES, CHARACTERS = "word_vectors", "word_hashes", "word_characters"
PIECES, POS, CONTEXTUAL, MASK = "word_pieces", "word_pos", "word_contextual", "word_mask"

CHARACTER_ROWS = 512
MAX_CHARACTERS = 32
HASH_ROWS = 2**18
# A word's hashes are those of its exact form and its lower case, and then those of its subwords.
WORD_HASHES, HASHES_PER_WORD = 2, 16


@dataclass(frozen=True)
class Features:
    """A network's inputs for some sentences, apart from their metadata."""

    lengths: np.ndarray
    # A row per distinct word (with its part of speech, if that is an input), by input name.
    words: dict[str, np.ndarray]
    spellings: list[str]
    word_of_token: np.ndarray
    # float16[tokens, width]
    contextual: np.ndarray | None

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def piece_counts(self) -> np.ndarray:
        """The number of pieces in each distinct word."""
        return np.count_nonzero(self.words[PIECES] != NO_PIECE, axis=1)

    @property
    def widths(self) -> dict[str, int]:
        floats = {VECTORS: self.words.get(VECTORS), CONTEXTUAL: self.contextual}
        return {name: array.shape[1] for name, array in floats.items() if array is not None}

    def tokens(self, sentences: np.ndarray) -> np.ndarray:
        return token_indexes(self.starts[sentences], self.lengths[sentences])

    def as_rows(self) -> dict[str, np.ndarray]:
        """Return the functional model's inputs: a sentence per row, padded with the first token."""
        steps = np.arange(self.lengths.max())
        mask = steps < self.lengths[:, None]
        tokens = (self.starts[:, None] + steps) * mask
        rows = {MASK: mask} | {name: array[self.word_of_token[tokens]] for name, array in self.words.items()}
        return rows | (
            {} if self.contextual is None else {CONTEXTUAL: self.contextual[tokens].astype(np.float32)}
        )


@dataclass(frozen=True)
class EncodedCorpus:
    """Labelled corpora, one after another."""

    inputs: Features
    # Per token: its label, and whether each track lists it. A corpus that lacks a track lists its widest one.
    labels: np.ndarray
    listed: dict[str, np.ndarray]
    # Per sentence: its text, a number that copies of the text share, and one that its own copies share.
    texts: np.ndarray
    groups: np.ndarray
    wordings: np.ndarray
    # Each field's value per text.
    metadata: dict[str, list[str]]
    pretrained: Pretrained | None = None
    # A teacher's probability for each token.
    soft_labels: np.ndarray | None = None
