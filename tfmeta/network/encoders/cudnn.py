"""`run_lstm` as one call of Keras's own LSTM, which a GPU runs with cuDNN. The axes are `run_lstm`'s."""

import functools
from collections.abc import Callable

import keras
import numpy as np
from keras import ops

from tfmeta.tensors import Tensor

# Keras has the candidate before the output gate.
STOCK_GATES = np.array([0, 1, 3, 2], np.int32)


@functools.cache
def cudnn_lstm(units: int) -> Callable[[Tensor, Tensor], Tensor]:
    """The directions are the halves of one LSTM. Its input kernel passes on the sums, so gaps still reset."""
    width = 2 * units
    unused = {"kernel_initializer": "zeros", "recurrent_initializer": "zeros", "seed": 0}
    stock = keras.layers.LSTM(width, return_sequences=True, **unused)
    stock.build((None, None, 4 * width))

    def run(projected: Tensor, kernel: Tensor) -> Tensor:
        steps, _, _, rows, _ = ops.shape(projected)
        sums = ops.transpose(ops.take(projected, STOCK_GATES, axis=1), (3, 0, 1, 2, 4))
        halves = ops.transpose(ops.take(kernel, STOCK_GATES, axis=0), (1, 2, 0, 3))
        diagonal = ops.expand_dims(halves, 3) * ops.reshape(ops.eye(2), (2, 1, 1, 2, 1))
        weights = [ops.eye(4 * width), ops.reshape(diagonal, (width, 4 * width)), ops.zeros(4 * width)]
        hidden, _ = stock.stateless_call(
            weights, stock.non_trainable_variables, ops.reshape(sums, (rows, steps, 4 * width))
        )
        return ops.transpose(ops.reshape(hidden, (rows, steps, 2, units)), (1, 2, 0, 3))

    return run
