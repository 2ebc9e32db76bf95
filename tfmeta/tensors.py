"""What tfmeta's Keras layers share, in `keras.ops`."""

import random
from collections.abc import Callable, Mapping
from typing import Any

import keras
from keras import ops

Tensor = Any
Arrays = Mapping[str, Tensor]


class SeededLayer(keras.layers.Layer):
    """A layer whose initial weights and dropout depend on `seed` alone, and not on a global generator."""

    def __init__(self, seed: int | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.seeds = random.Random(seed)

    def next_seed(self) -> int:
        return self.seeds.getrandbits(30)


def dense(units: int, activation: str | None = None, *, seed: int, **kwargs: Any) -> keras.layers.Dense:
    kwargs.setdefault("kernel_initializer", keras.initializers.GlorotUniform(seed))
    return keras.layers.Dense(units, activation, **kwargs)


def read(weight: Tensor) -> Tensor:
    """Turn a weight into the plain tensor that a custom gradient needs, without a copy."""
    return ops.reshape(weight, weight.shape)


def take_rows(source: Tensor, indexes: Tensor) -> Tensor:
    """`ops.take` along axis 0, with a dense gradient: TensorFlow's sparse one is slow to pass on."""

    @ops.custom_gradient
    def take(source: Tensor) -> tuple[Tensor, Callable[..., Tensor]]:
        def gradient(*args: Tensor, upstream: Tensor | None = None) -> Tensor:
            upstream = args[0] if upstream is None else upstream
            rows = ops.reshape(upstream, (-1, source.shape[-1]))
            return ops.segment_sum(rows, ops.reshape(indexes, (-1,)), ops.shape(source)[0])

        return ops.take(source, indexes, axis=0), gradient

    return take(source)


def same_sentence(cells: Tensor) -> Tensor:
    """Return bool[rows, steps, steps]: whether each step may attend to each other one in its row."""
    gaps = ops.equal(cells, 0)
    sentence = ops.cumsum(ops.cast(gaps, "int32"), axis=1)
    return ops.equal(sentence[:, :, None], ops.where(gaps, -1, sentence)[:, None, :])
