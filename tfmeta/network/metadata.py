"""Layers for categories and numbers, such as a text's metadata."""

from typing import Any

import keras
from keras import ops

from tfmeta.tensors import SeededLayer, Tensor, read, take_rows

# A value far outside the training range must not swamp the words.
MAX_DEVIATIONS = 4


@keras.saving.register_keras_serializable("tfmeta", "Category")
class CategoryEmbedding(SeededLayer):
    """Maps int[...] to float[..., size]: an embedding so small that its gradient is best kept dense."""

    def __init__(self, rows: int, size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rows = rows
        self.size = size

    def build(self, input_shape: tuple[int, ...]) -> None:
        normal = keras.initializers.RandomNormal(stddev=0.5, seed=self.next_seed())
        self.table = self.add_weight((self.rows, self.size), normal, name="table")

    def call(self, codes: Tensor) -> Tensor:
        return take_rows(read(self.table), codes)

    def compute_output_shape(self, input_shape: tuple[int, ...]) -> tuple[int, ...]:
        return (*input_shape, self.size)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"rows": self.rows, "size": self.size}


@keras.saving.register_keras_serializable("tfmeta", "Number")
class NumericFeature(SeededLayer):
    """Maps float[batch], NaN if missing, to float[batch, 2]: a standard score and a flag for NaN."""

    def build(self, input_shape: tuple[int, ...]) -> None:
        self.mean = self.add_weight((), "zeros", trainable=False, name="mean")
        self.deviation = self.add_weight((), "ones", trainable=False, name="deviation")

    def call(self, values: Tensor) -> Tensor:
        missing = ops.isnan(values)
        scores = ops.clip((values - self.mean) / self.deviation, -MAX_DEVIATIONS, MAX_DEVIATIONS)
        return ops.stack([ops.where(missing, 0.0, scores), ops.cast(missing, scores.dtype)], axis=-1)

    def compute_output_shape(self, input_shape: tuple[int, ...]) -> tuple[int, ...]:
        return (*input_shape, 2)
