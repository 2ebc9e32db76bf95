"""A pretrained keras-hub encoder in ELMo's place."""

from collections.abc import Sequence
from itertools import chain, pairwise

import keras
import keras_hub
import numpy as np
import tensorflow as tf

from tfmeta.features.padding import map_batches

MOST_PIECES_PER_WORD = 16


def windows(length: int, size: int) -> list[tuple[slice, slice]]:
    """Cover a sequence with half-overlapping windows. Return each one, and the part of it that is used."""
    starts = [*range(0, length - size, size // 2), max(length - size, 0)]
    borders = [0, *((earlier + size + later) // 2 for earlier, later in pairwise(starts)), length]
    return [
        (slice(start, start + size), slice(borders[index] - start, borders[index + 1] - start))
        for index, start in enumerate(starts)
    ]


class FrozenEncoder:
    """A word's features are the mean over its pieces and, as in ELMo, over all layers."""

    def __init__(self, handle: str) -> None:
        self.tokenizer = keras_hub.tokenizers.Tokenizer.from_preset(handle)
        backbone = keras_hub.models.Backbone.from_preset(handle)
        self.window = backbone.max_sequence_length - 2
        layers = keras.Model(backbone.input, [layer.output for layer in backbone.transformer_layers])

        def encode(ids: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
            mask = tf.sequence_mask(lengths, tf.shape(ids)[1], tf.int32)
            inputs = {"token_ids": ids, "padding_mask": mask, "segment_ids": tf.zeros_like(ids)}
            outputs = keras.tree.flatten(layers({name: inputs[name] for name in backbone.input}))
            return tf.add_n(outputs) / len(outputs)

        signature = [tf.TensorSpec([None, None], tf.int32), tf.TensorSpec([None], tf.int32)]
        self.encode = tf.function(encode, input_signature=signature, autograph=False)

    def pieces(self, words: list[str]) -> dict[str, list[int]]:
        """Without the space before it, a word would be split as if it went on from another."""
        found = self.tokenizer([" " + word.encode(errors="replace").decode() for word in words])
        # A word of invisible characters may have no pieces at all.
        return {
            word: list(ids[:MOST_PIECES_PER_WORD]) or [self.tokenizer.pad_token_id]
            for word, ids in zip(words, found, strict=True)
        }

    def __call__(self, sentences: Sequence[Sequence[str]]) -> np.ndarray:
        tokenizer = self.tokenizer
        pieces = self.pieces(list(dict.fromkeys(chain.from_iterable(sentences))))
        sequences, used = [], []
        for sentence in sentences:
            ids = [piece for word in sentence for piece in pieces[word]]
            for window, part in windows(len(ids), self.window):
                sequences.append([tokenizer.start_token_id, *ids[window], tokenizer.end_token_id])
                used.append(part)
        outputs = map_batches(self.encode, sequences, tokenizer.pad_token_id)
        features = np.concatenate([output[1:][part] for output, part in zip(outputs, used, strict=True)])
        counts = np.array([len(pieces[word]) for word in chain.from_iterable(sentences)])
        sums = np.add.reduceat(features, np.cumsum(counts) - counts)
        return np.divide(sums, counts[:, None].astype(sums.dtype), out=sums)
