"""A pretrained keras-hub encoder in ELMo's place."""

from collections.abc import Sequence
from itertools import chain

import keras
import keras_hub
import numpy as np
import tensorflow as tf

from tfmeta.features.conversion import architecture_of
from tfmeta.features.encoded import sendable
from tfmeta.features.padding import map_batches
from tfmeta.features.pretrained import MOST_PIECES_PER_WORD
from tfmeta.features.windows import Windowing, cover


class FrozenEncoder:
    """A word's features are the mean over its pieces and, as in ELMo, over all layers."""

    def __init__(self, handle: str) -> None:
        self.tokenizer = keras_hub.tokenizers.Tokenizer.from_preset(handle)
        backbone = keras_hub.models.Backbone.from_preset(handle)
        self.windowing = Windowing(architecture_of(backbone, self.tokenizer), backbone.max_sequence_length)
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
        found = self.tokenizer([" " + sendable(word) for word in words])
        # A word of invisible characters may have no pieces at all.
        return {
            word: list(ids[:MOST_PIECES_PER_WORD]) or [self.tokenizer.pad_token_id]
            for word, ids in zip(words, found, strict=True)
        }

    def __call__(self, sentences: Sequence[Sequence[str]]) -> np.ndarray:
        words = list(chain.from_iterable(sentences))
        pieces = self.pieces(list(dict.fromkeys(words)))
        ids = np.array([piece for word in words for piece in pieces[word]])
        counts = np.array([len(pieces[word]) for word in words])
        windows = cover(np, ids, counts, np.array(list(map(len, sentences))), self.windowing)
        borders = np.cumsum(windows.lengths)[:-1]
        outputs = map_batches(self.encode, np.split(windows.piece, borders), self.tokenizer.pad_token_id)
        features = np.concatenate(outputs)[windows.share > 0]
        sums = np.add.reduceat(features, np.cumsum(counts) - counts)
        return np.divide(sums, counts[:, None].astype(sums.dtype), out=sums)
