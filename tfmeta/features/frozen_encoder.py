"""A pretrained encoder in ELMo's place."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import chain

import numpy as np
import tensorflow as tf

from tfmeta.features.conversion import load_pretrained
from tfmeta.features.encoded import sendable
from tfmeta.features.padding import map_batches
from tfmeta.features.pieces import Splitter
from tfmeta.features.pretrained import MOST_PIECES_PER_WORD
from tfmeta.network.pretrained import PretrainedEncoder
from tfmeta.runtime import on_cpu


class FrozenEncoder:
    """A word's features are the mean over its pieces and, as in ELMo, over all layers."""

    def __init__(self, handle: str) -> None:
        pretrained = load_pretrained(handle)
        self.splitter, sizes = Splitter(pretrained.vocabulary), pretrained.architecture
        encoder = PretrainedEncoder(asdict(sizes), window=sizes.positions, mean_of_layers=True)
        encoder.build((None, None, MOST_PIECES_PER_WORD))
        encoder.set_weights(pretrained.weights)

        def encode(pieces: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
            return encoder(pieces, present=tf.sequence_mask(lengths, tf.shape(pieces)[1]))[1]

        signature = [
            tf.TensorSpec([None, None, MOST_PIECES_PER_WORD], tf.int32),
            tf.TensorSpec([None], tf.int32),
        ]
        self.encode = tf.function(encode, input_signature=signature, autograph=False)

    def __call__(self, sentences: Sequence[Sequence[str]]) -> np.ndarray:
        rows = {word: row for row, word in enumerate(dict.fromkeys(chain.from_iterable(sentences)))}
        with on_cpu():
            pieces = self.splitter(list(map(sendable, rows))).numpy()
        numbered = [[rows[word] for word in sentence] for sentence in sentences]
        return np.concatenate(
            map_batches(lambda words, lengths: self.encode(pieces[words], lengths), numbered, 0)
        )
