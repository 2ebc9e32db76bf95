"""The LSTM recurrence of both directions as one loop, with a hand-derived gradient.

Axes: T steps, 4 gates (input, forget, output, candidate), 2 directions, R rows, U units.
"""

from collections.abc import Callable
from typing import Any

from keras import ops

from tfmeta.network.gathering import Tensor


def _previous(states: Tensor) -> Tensor:
    return ops.concatenate([ops.zeros_like(states[:1]), states[:-1]])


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
        def forward(carry: tuple[Tensor, ...], step_input: Tensor) -> tuple[Any, Any]:
            hidden, cell, *_ = carry
            sums = step_input + ops.matmul(dropped(ops.expand_dims(hidden, 0)), kernel)
            i, f, o, g = ops.unstack(sums, 4)
            i, f, o, g = ops.sigmoid(i), ops.sigmoid(f), ops.sigmoid(o), ops.tanh(g)
            cell = f * cell + i * g
            carry = o * ops.tanh(cell), cell, i, f, o, g
            return carry, carry

        zeros = ops.zeros_like(projected[0])
        _, (hiddens, cells, *gates) = ops.scan(forward, (zeros[0],) * 6, projected)

        def gradient(*args: Tensor, upstream: Tensor | None = None) -> tuple[Tensor, Tensor]:
            upstream = args[0] if upstream is None else upstream
            # All that does not depend on later steps is computed here, for all steps at once.
            i, f, o, g = gates
            squashed = ops.tanh(cells)
            written, kept = i * g, f * _previous(cells)
            slopes = [written - written * i, kept - kept * f, hiddens - hiddens * o, i - written * g]
            known = ops.stack([upstream, o - hiddens * squashed, f, *slopes], axis=1)

            def backward(carry: tuple[Tensor, ...], step_known: Tensor) -> tuple[Any, Any]:
                d_later_sums, d_later_cell = carry
                d_output, through_cell, forget, si, sf, so, sg = ops.unstack(step_known, 7)
                a, b, c, d = ops.unstack(dropped(ops.matmul(d_later_sums, ops.swapaxes(kernel, -1, -2))), 4)
                d_hidden = d_output + a + b + c + d
                d_cell = d_later_cell + d_hidden * through_cell
                carry = ops.stack([d_cell * si, d_cell * sf, d_hidden * so, d_cell * sg]), d_cell * forget
                return carry, carry

            _, (d_sums, _) = ops.scan(backward, (zeros, zeros[0]), known, reverse=True)
            read = _steps_as_rows(dropped(ops.expand_dims(_previous(hiddens), 1)))
            return d_sums, ops.matmul(ops.swapaxes(read, -1, -2), _steps_as_rows(d_sums))

        return hiddens, gradient

    return recur(projected, kernel)
