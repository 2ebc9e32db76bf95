"""What every encoder of a sentence's words has in common."""

from typing import Any, Self

from keras import ops

from tfmeta.recipes import Recipe
from tfmeta.tensors import SeededLayer, Tensor


class SentenceEncoder(SeededLayer):
    """Maps float[batch, steps, features], with an optional mask, to float[batch, steps, width].

    A masked step ends a sentence: nothing passes across it, so a row may hold several sentences. The output
    there means nothing.

    Training passes float[n, features] and `packing` instead, and gets float[tokens, width]. Nothing is then
    computed for padding. `packing` holds `cells` int[rows, steps], 1 + the input at each step or 0 for a
    gap, and each token's `row` and `step`.
    """

    width: int
    # The recipe's key for the learning rate, and whether `input_dropout` and `output_dropout` apply.
    rate_key, has_outer_dropout = "learning_rate", True

    @classmethod
    def from_recipe(cls, recipe: Recipe, cudnn: bool, **kwargs: Any) -> Self:
        return cls(**kwargs)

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
