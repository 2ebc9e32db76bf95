"""Layers that let each word see its sentence."""

import math
from typing import Any

import keras
from keras import ops

from tfmeta.network.cudnn import cudnn_lstm
from tfmeta.network.gathering import Tensor, read, take_rows
from tfmeta.network.recurrence import run_lstm

# A gate with this sum is exactly shut.
SHUT = -1e4


def same_sentence(cells: Tensor) -> Tensor:
    """Return bool[rows, steps, steps]: whether each step may attend to each other one in its row."""
    gaps = ops.equal(cells, 0)
    sentence = ops.cumsum(ops.cast(gaps, "int32"), axis=1)
    return ops.equal(sentence[:, :, None], ops.where(gaps, -1, sentence)[:, None, :])


class SentenceEncoder(keras.layers.Layer):
    """Maps float[batch, steps, features], with an optional mask, to float[batch, steps, width].

    A masked step ends a sentence: nothing passes across it, so a row may hold several sentences. The output
    there means nothing.

    Training passes float[n, features] and `packing` instead, and gets float[tokens, width]. Nothing is then
    computed for padding. `packing` holds `cells` int[rows, steps], 1 + the input at each step or 0 for a
    gap, and each token's `row` and `step`.
    """

    width: int

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True

    def call(
        self,
        inputs: Tensor,
        mask: Tensor | None = None,
        packing: dict[str, Tensor] | None = None,
        training: bool = False,
    ) -> Tensor:
        if packing is not None:
            return self.encode(inputs, packing["cells"], packing["row"], packing["step"], training)
        rows, steps, features = ops.shape(inputs)
        tokens = ops.arange(rows * steps, dtype="int32")
        cells = ops.reshape(tokens + 1, (rows, steps))
        cells = cells if mask is None else ops.where(mask, cells, 0)
        encoded = self.encode(
            ops.reshape(inputs, (-1, features)), cells, tokens // steps, tokens % steps, training
        )
        return ops.reshape(encoded, (rows, steps, self.width))

    def encode(self, inputs: Tensor, cells: Tensor, row: Tensor, step: Tensor, training: bool) -> Tensor:
        raise NotImplementedError

    def compute_output_shape(self, input_shape: tuple[int, ...]) -> tuple[int, ...]:
        return (*input_shape[:-1], self.width)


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
        self.seed_generator = keras.random.SeedGenerator()

    def build(self, input_shape: tuple[int, ...]) -> None:
        features, units = input_shape[-1], self.units
        limit = math.sqrt(6 / (features + 4 * units))

        def orthogonal(shape: tuple[int, ...], dtype: str) -> Tensor:
            both = [keras.initializers.Orthogonal()((units, 4 * units), dtype) for _ in range(2)]
            return ops.transpose(ops.reshape(ops.stack(both), (2, units, 4, units)), (2, 0, 1, 3))

        def open_forget_gate(shape: tuple[int, ...], dtype: str) -> Tensor:
            return ops.cast(ops.repeat(ops.array([0, 1, 0, 0]), 2 * units), dtype)

        uniform = keras.initializers.RandomUniform(-limit, limit)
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


@keras.saving.register_keras_serializable("tfmeta")
class TransformerBlock(SentenceEncoder):
    """A projection to `width`, one attention head and a feed-forward part, with no positional encoding."""

    def __init__(self, width: int, dropout: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.width = width
        self.dropout = dropout
        self.projection = keras.layers.Dense(width)
        self.query_key_value = keras.layers.Dense(3 * width, use_bias=False)
        self.attended = keras.layers.Dense(width)
        self.attended_norm = keras.layers.LayerNormalization(epsilon=1e-6)
        self.widen = keras.layers.Dense(4 * width, activation="relu")
        self.narrow = keras.layers.Dense(width)
        self.output_norm = keras.layers.LayerNormalization(epsilon=1e-6)
        self.drop = keras.layers.Dropout(dropout)

    def build(self, input_shape: tuple[int, ...]) -> None:
        self.projection.build((None, input_shape[-1]))
        for layer in (self.query_key_value, self.attended, self.attended_norm, self.widen, self.output_norm):
            layer.build((None, self.width))
        self.narrow.build((None, 4 * self.width))

    def encode(self, inputs: Tensor, cells: Tensor, row: Tensor, step: Tensor, training: bool) -> Tensor:
        places = row * ops.shape(cells)[1] + step
        sources = ops.maximum(cells - 1, 0)
        projected = self.projection(inputs)
        query, key, value = ops.split(take_rows(self.query_key_value(projected), sources), 3, axis=-1)
        scores = ops.matmul(query, ops.swapaxes(key, 1, 2)) / math.sqrt(self.width)
        mixed = ops.matmul(ops.softmax(ops.where(same_sentence(cells), scores, -1e9)), value)
        attended = self.attended(take_rows(ops.reshape(mixed, (-1, self.width)), places))
        own = take_rows(projected, ops.take(ops.reshape(sources, (-1,)), places, axis=0))
        attended = self.attended_norm(own + attended)
        changed = self.narrow(self.widen(self.drop(attended, training=training)))
        return self.output_norm(attended + self.drop(changed, training=training))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"width": self.width, "dropout": self.dropout}
