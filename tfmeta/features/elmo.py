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

    def __call__(self, sentences: Sequence[Sequence[str]]) -> np.ndarray:
        def embed(tokens: np.ndarray, lengths: np.ndarray) -> tf.Tensor:
            signature = self.module.signatures["tokens"]
            return signature(tokens=tf.constant(tokens), sequence_len=tf.constant(lengths))["elmo"]

        encoded = [[word.encode(errors="replace") for word in sentence] for sentence in sentences]
        return np.concatenate(map_batches(embed, encoded, b""))
