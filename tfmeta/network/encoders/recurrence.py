"""The LSTM recurrence of both directions as one loop, with a hand-derived gradient.

Axes: T steps, 4 gates (input, forget, output, candidate), 2 directions, R rows, U units.
"""

from collections.abc import Callable, Sequence
from typing import Any

from keras import ops

from tfmeta.tensors import Tensor

MAX_UNROLLED_STEPS = 32

State = tuple[Tensor, ...]


def _sweep(
    step: Callable[[State, Any], State], state: State, steps: Any, reverse: bool = False
) -> Sequence[Any]:
    """Return each part of the state at each step. Steps that are few and fixed are unrolled into lists."""
    if not isinstance(steps, int) or steps > MAX_UNROLLED_STEPS:
        return ops.scan(lambda *given: (step(*given),) * 2, state, ops.arange(steps), reverse=reverse)[1]
    order = slice(None, None, -1 if reverse else 1)
    states = [state := step(state, index) for index in range(steps)[order]]
    return [list(part) for part in zip(*states[order], strict=True)]


def _stacked(values: Any) -> Tensor:
    return ops.stack(values) if isinstance(values, list) else values


def _steps_as_rows(values: Tensor) -> Tensor:
    """Map [T, gates, 2, R, U] to [gates, 2, T * R, U]. Gathering blocks is far faster than transposing."""
    steps, gates, directions, rows, units = ops.shape(values)
    blocks = ops.transpose(ops.reshape(ops.arange(steps * gates * directions), (steps, -1)))
    gathered = ops.take(ops.reshape(values, (-1, rows * units)), blocks, axis=0)
    return ops.reshape(gathered, (gates, directions, -1, units))


def run_lstm(projected: Tensor, kernel: Tensor, dropout: Tensor | None = None) -> Tensor:
    """Return the hidden states [T, 2, R, U].

    `projected` [T, 4, 2, R, U] is the inputs' share of each gate, `kernel` [4, 2, U, U] the recurrent
    weights, and `dropout` [4, 2, R, U] scales the state that each gate reads.
    """

    def dropped(hidden: Tensor) -> Tensor:
        return hidden if dropout is None else hidden * dropout

    @ops.custom_gradient
    def recur(projected: Tensor, kernel: Tensor) -> tuple[Tensor, Callable[..., Any]]:
        def forward(state: State, index: Any) -> State:
            hidden, cell, *_ = state
            i, f, o, g = ops.unstack(
                projected[index] + ops.matmul(dropped(ops.expand_dims(hidden, 0)), kernel), 4
            )
            i, f, o, g = ops.sigmoid(i), ops.sigmoid(f), ops.sigmoid(o), ops.tanh(g)
            cell = f * cell + i * g
            return o * ops.tanh(cell), cell, i, f, o, g

        steps, zeros = ops.shape(projected)[0], ops.zeros_like(projected[0])
        states = _sweep(forward, (zeros[0],) * 6, steps)
        hiddens = _stacked(states[0])

        def gradient(*args: Tensor, upstream: Tensor | None = None) -> tuple[Tensor, Tensor]:
            upstream = args[0] if upstream is None else upstream

            def backward(later: State, index: Any) -> State:
                d_later_sums, d_later_cell = later
                hidden, cell, i, f, o, g = (part[index] for part in states)
                a, b, c, d = ops.unstack(dropped(ops.matmul(d_later_sums, ops.swapaxes(kernel, -1, -2))), 4)
                d_hidden = upstream[index] + a + b + c + d
                d_cell = d_later_cell + d_hidden * (o - hidden * ops.tanh(cell))
                d_earlier_cell, written = d_cell * f, i * g
                d_g = d_cell * i
                d_sums = [
                    (d_cell - d_g) * written,
                    (d_cell - d_earlier_cell) * (cell - written),
                    d_hidden * hidden * (1 - o),
                    d_g - d_cell * written * g,
                ]
                return ops.stack(d_sums), d_earlier_cell

            d_sums = _stacked(_sweep(backward, (zeros, zeros[0]), steps, reverse=True)[0])
            # The weights' gradient is one product over all steps, outside the loop.
            earlier = ops.concatenate([zeros[:1], hiddens[:-1]])
            read = _steps_as_rows(dropped(ops.expand_dims(earlier, 1)))
            return d_sums, ops.matmul(ops.swapaxes(read, -1, -2), _steps_as_rows(d_sums))

        return hiddens, gradient

    return recur(projected, kernel)
