"""ELMo from TF-Hub."""

import warnings
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tfmeta.errors import TfmetaError
from tfmeta.features.padding import map_batches


class Elmo:
    def __init__(self, handle: str) -> None:
        with warnings.catch_warnings(action="ignore"):  # about pkg_resources
            import tensorflow_hub

        # The module owns the variables that its signature reads.
        self.module = tensorflow_hub.load(handle)
        if "tokens" not in self.module.signatures:
            raise TfmetaError(f'{handle} is not an ELMo module: it has no signature "tokens".')

    def embed(self, tokens: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
        """Map string[batch, steps], padded with "", to float[batch, steps, width]."""
        signature = self.module.signatures["tokens"]
        tokens, lengths = tf.convert_to_tensor(tokens), tf.convert_to_tensor(lengths)
        return signature(tokens=tokens, sequence_len=lengths)["elmo"]

    def __call__(self, sentences: Sequence[Sequence[str]]) -> np.ndarray:
        encoded = [[word.encode(errors="replace") for word in sentence] for sentence in sentences]
        return np.concatenate(map_batches(self.embed, encoded, b""))
