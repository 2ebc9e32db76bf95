"""Picking rows of an intermediate result."""

from collections.abc import Callable
from typing import Any

from keras import ops

Tensor = Any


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
