"""Kumar & Sharma's Transformer block."""

import math
from typing import Any, Self

import keras
from keras import ops

from tfmeta.network.encoders.base import SentenceEncoder
from tfmeta.recipes import Recipe
from tfmeta.tensors import Tensor, dense, same_sentence, take_rows


@keras.saving.register_keras_serializable("tfmeta")
class TransformerBlock(SentenceEncoder):
    """A projection to `width`, one attention head and a feed-forward part, with no positional encoding."""

    rate_key, has_outer_dropout = "transformer_learning_rate", False

    def __init__(self, width: int, dropout: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.width = width
        self.dropout = dropout
        self.projection = dense(width, seed=self.next_seed())
        self.query_key_value = dense(3 * width, use_bias=False, seed=self.next_seed())
        self.attended = dense(width, seed=self.next_seed())
        self.attended_norm = keras.layers.LayerNormalization(epsilon=1e-6)
        self.widen = dense(4 * width, activation="relu", seed=self.next_seed())
        self.narrow = dense(width, seed=self.next_seed())
        self.output_norm = keras.layers.LayerNormalization(epsilon=1e-6)
        self.drop = keras.layers.Dropout(dropout, seed=self.next_seed())

    @classmethod
    def from_recipe(cls, recipe: Recipe, cudnn: bool, **kwargs: Any) -> Self:
        return cls(recipe.transformer_width, recipe.transformer_dropout, **kwargs)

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
