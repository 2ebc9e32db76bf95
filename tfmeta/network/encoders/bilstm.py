"""A bidirectional LSTM."""

import math
from typing import Any, Self

import keras
from keras import ops

from tfmeta.network.encoders.base import SentenceEncoder
from tfmeta.network.encoders.cudnn import cudnn_lstm
from tfmeta.network.encoders.recurrence import run_lstm
from tfmeta.recipes import Recipe
from tfmeta.tensors import Tensor, read, take_rows

# With this input, a gate's sigmoid is exactly 0.
SHUT = -1e4


@keras.saving.register_keras_serializable("tfmeta")
class BiLSTM(SentenceEncoder):
    """The mathematics and initial weights of `Bidirectional(LSTM(units, return_sequences=True))`, faster.

    The weights' axes are ordered gate (input, forget, output, candidate), direction, unit. `cudnn` is for
    training on a GPU, and is not saved. It does not apply with recurrent dropout.
    """

    def __init__(
        self, units: int, recurrent_dropout: float = 0.0, cudnn: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.units = units
        self.recurrent_dropout = recurrent_dropout
        self.width = 2 * units
        self.recur = cudnn_lstm(units) if cudnn and not recurrent_dropout else run_lstm
        self.seed_generator = keras.random.SeedGenerator(self.next_seed())

    @classmethod
    def from_recipe(cls, recipe: Recipe, cudnn: bool, **kwargs: Any) -> Self:
        return cls(recipe.lstm_units, recipe.recurrent_dropout, cudnn, **kwargs)

    def build(self, input_shape: tuple[int, ...]) -> None:
        features, units = input_shape[-1], self.units
        limit = math.sqrt(6 / (features + 4 * units))

        def orthogonal(shape: tuple[int, ...], dtype: str) -> Tensor:
            both = [
                keras.initializers.Orthogonal(seed=self.next_seed())((units, 4 * units), dtype)
                for _ in range(2)
            ]
            return ops.transpose(ops.reshape(ops.stack(both), (2, units, 4, units)), (2, 0, 1, 3))

        def open_forget_gate(shape: tuple[int, ...], dtype: str) -> Tensor:
            return ops.cast(ops.repeat(ops.array([0, 1, 0, 0]), 2 * units), dtype)

        uniform = keras.initializers.RandomUniform(-limit, limit, self.next_seed())
        self.kernel = self.add_weight((features, 8 * units), uniform, name="kernel")
        self.recurrent_kernel = self.add_weight((4, 2, units, units), orthogonal, name="recurrent_kernel")
        self.bias = self.add_weight((8 * units,), open_forget_gate, name="bias")

    def encode(self, inputs: Tensor, cells: Tensor, row: Tensor, step: Tensor, training: bool) -> Tensor:
        rows, steps = ops.shape(cells)
        # A gap shuts every gate, which resets the state with no test inside the loop.
        gap = ops.full((1, 8 * self.units), SHUT, self.compute_dtype)
        projected = ops.concatenate([gap, ops.matmul(inputs, self.kernel) + self.bias])
        onward = ops.transpose(cells)
        both_ways = ops.expand_dims(ops.stack([onward, ops.flip(onward, 0)], axis=1), 1)
        parts = 8 * both_ways + ops.reshape(ops.arange(8, dtype="int32"), (4, 2, 1))
        sums, kernel = take_rows(ops.reshape(projected, (-1, self.units)), parts), read(self.recurrent_kernel)
        if training and self.recurrent_dropout:
            ones = ops.ones((4, 2, rows, self.units), self.compute_dtype)
            dropout = keras.random.dropout(ones, self.recurrent_dropout, seed=self.seed_generator)
            hidden = run_lstm(sums, kernel, dropout)
        else:
            hidden = self.recur(sums, kernel)
        places = ops.stack([2 * step * rows + row, (2 * (steps - step) - 1) * rows + row], axis=1)
        return ops.reshape(take_rows(ops.reshape(hidden, (-1, self.units)), places), (-1, self.width))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"units": self.units, "recurrent_dropout": self.recurrent_dropout}
