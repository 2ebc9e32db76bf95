"""The two ways that a batch lies in arrays. The builder wires the same layers for either."""

from dataclasses import dataclass
from typing import Any

from keras import ops

from tfmeta.network.encoders.base import SentenceEncoder
from tfmeta.pretrained.layer import PretrainedEncoder
from tfmeta.tensors import Tensor, take_rows


@dataclass
class Padded:
    """One sentence per row: word inputs are [batch, steps, ...] and metadata is [batch]."""

    mask: Tensor

    def words_to_tokens(self, features: Tensor) -> Tensor:
        return features

    def sentences_to_tokens(self, features: Tensor) -> Tensor:
        return ops.expand_dims(features, 1) * ops.expand_dims(ops.cast(self.mask, features.dtype), -1)

    def encode(self, encoder: SentenceEncoder, features: Tensor, per_word: bool, training: bool) -> Tensor:
        return encoder(features, mask=self.mask)

    def encode_pieces(
        self, encoder: PretrainedEncoder, pieces: Tensor, extra: Tensor | None, **mode: Any
    ) -> tuple[Tensor, Tensor]:
        return encoder(pieces, present=self.mask, extra=extra)


@dataclass
class Packed:
    """No padding: word inputs are [distinct words, ...], and contextual input and metadata [tokens, ...]."""

    word_of_token: Tensor
    # As the encoders describe it.
    packing: dict[str, Tensor]

    def words_to_tokens(self, features: Tensor) -> Tensor:
        return take_rows(features, self.word_of_token)

    def sentences_to_tokens(self, features: Tensor) -> Tensor:
        return features

    def encode(self, encoder: SentenceEncoder, features: Tensor, per_word: bool, training: bool) -> Tensor:
        """Features that are still `per_word` are projected once for each distinct word."""
        cells = self.packing["cells"]
        cells = ops.take(ops.pad(self.word_of_token + 1, [(1, 0)]), cells, axis=0) if per_word else cells
        return encoder(features, packing=self.packing | {"cells": cells}, training=training)

    def encode_pieces(
        self, encoder: PretrainedEncoder, pieces: Tensor, extra: Tensor | None, **mode: Any
    ) -> tuple[Tensor, Tensor]:
        return encoder(
            ops.take(pieces, self.word_of_token, axis=0), extra=extra, packing=self.packing, **mode
        )
