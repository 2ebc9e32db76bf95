"""Layers that see one word at a time. All take any leading axes."""

from typing import Any

import keras
from keras import ops

from tfmeta.features.arrays import WORD_HASHES
from tfmeta.tensors import SeededLayer, Tensor, dense, read, take_rows

WIDTHS = (1, 2, 3, 4)


@keras.saving.register_keras_serializable("tfmeta")
class HashedEmbedding(SeededLayer):
    """Maps int[..., hashes] to float[..., size]: the word's own rows plus the mean of its subwords' rows.

    Row 0 is padding. Rows start at zero, so one that training never saw adds nothing.
    """

    def __init__(self, rows: int, size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rows = rows
        self.size = size

    def build(self, input_shape: tuple[int, ...]) -> None:
        self.table = self.add_weight((self.rows, self.size), "zeros", name="table")

    def call(self, hashes: Tensor) -> Tensor:
        present = ops.cast(hashes > 0, self.compute_dtype)
        own, subwords = ops.split(present, [WORD_HASHES], axis=-1)
        shares = ops.concatenate([own, subwords / ops.maximum(ops.sum(subwords, -1, keepdims=True), 1)], -1)
        # Through `.value` TensorFlow reads only these rows. Otherwise it copies the table at each step.
        return ops.sum(ops.take(self.table.value, hashes, axis=0) * ops.expand_dims(shares, -1), axis=-2)

    def compute_output_shape(self, input_shape: tuple[int, ...]) -> tuple[int, ...]:
        return (*input_shape[:-1], self.size)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"rows": self.rows, "size": self.size}


@keras.saving.register_keras_serializable("tfmeta")
class CharacterCNN(SeededLayer):
    """Maps int[..., characters] to float[..., 10 * filters]: convolutions, the maximum, and tanh.

    A convolution has `filters` times its width of filters. Character 0 is padding, and changes nothing.
    """

    def __init__(self, rows: int, character_size: int = 50, filters: int = 25, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rows = rows
        self.character_size = character_size
        self.filters = filters
        self.size = filters * sum(WIDTHS)

    def build(self, input_shape: tuple[int, ...]) -> None:
        normal = keras.initializers.RandomNormal(stddev=0.25, seed=self.next_seed())
        self.table = self.add_weight((self.rows, self.character_size), normal, name="table")
        self.kernels = [
            self.add_weight(
                (width * self.character_size, width * self.filters),
                keras.initializers.GlorotUniform(self.next_seed()),
                name=f"kernel_{width}",
            )
            for width in WIDTHS
        ]
        self.bias = self.add_weight((self.size,), "zeros", name="bias")

    def call(self, characters: Tensor) -> Tensor:
        *leading, length = ops.shape(characters)
        widest = max(WIDTHS)
        padded = ops.pad(ops.reshape(characters, (-1, length)), ((0, 0), (0, widest)))
        windows = ops.stack([padded[:, start : start - widest] for start in range(widest)], axis=-1)
        embedded = ops.reshape(take_rows(read(self.table), windows), (-1, widest * self.character_size))
        # With zeros under the narrow filters, all the convolutions are one product.
        kernel = ops.concatenate(
            [
                ops.pad(part, ((0, widest * self.character_size - part.shape[0]), (0, 0)))
                for part in self.kernels
            ],
            1,
        )
        responses = ops.reshape(ops.matmul(embedded, kernel), (-1, length, self.size))
        padding = ops.cast(ops.equal(windows[:, :, :1], 0), self.compute_dtype)
        strongest = ops.max(responses - 1e4 * padding, axis=1)
        return ops.reshape(ops.tanh(strongest + self.bias), (*leading, self.size))

    def compute_output_shape(self, input_shape: tuple[int, ...]) -> tuple[int, ...]:
        return (*input_shape[:-1], self.size)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "rows": self.rows,
            "character_size": self.character_size,
            "filters": self.filters,
        }


@keras.saving.register_keras_serializable("tfmeta")
class Highway(SeededLayer):
    """Maps a, float[..., size], to t * relu(W_H a + b_H) + (1 - t) * a, where t = sigmoid(W_T a + b_T)."""

    def build(self, input_shape: tuple[int, ...]) -> None:
        size = input_shape[-1]
        self.transform = dense(size, activation="relu", seed=self.next_seed())
        # The gate starts mostly shut, so that the word vector gets through.
        self.gate = dense(
            size, "sigmoid", bias_initializer=keras.initializers.Constant(-2), seed=self.next_seed()
        )
        self.transform.build(input_shape)
        self.gate.build(input_shape)

    def call(self, inputs: Tensor) -> Tensor:
        return inputs + self.gate(inputs) * (self.transform(inputs) - inputs)

    def compute_output_shape(self, input_shape: tuple[int, ...]) -> tuple[int, ...]:
        return input_shape


@keras.saving.register_keras_serializable("tfmeta")
class SimilarityHead(SeededLayer):
    """Contrasts a word's input x with its encoding h: tanh(W_u (tanh(W_z x) * h)), float[..., size]."""

    def __init__(self, size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.size = size
        self.supports_masking = True

    def build(self, literal_shape: tuple[int, ...], encoded_shape: tuple[int, ...]) -> None:
        # With no bias, inputs that start at zero would make both factors zero, and nothing could learn.
        self.mapping = dense(
            encoded_shape[-1],
            "tanh",
            bias_initializer=keras.initializers.Constant(0.5),
            seed=self.next_seed(),
        )
        self.contrast = dense(self.size, activation="tanh", seed=self.next_seed())
        self.mapping.build(literal_shape)
        self.contrast.build(encoded_shape)

    def call(self, literal: Tensor, encoded: Tensor) -> Tensor:
        return self.contrast(self.mapping(literal) * encoded)

    def compute_output_shape(
        self, literal_shape: tuple[int, ...], encoded_shape: tuple[int, ...]
    ) -> tuple[int, ...]:
        return (*encoded_shape[:-1], self.size)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"size": self.size}
