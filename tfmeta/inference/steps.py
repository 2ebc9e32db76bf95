"""What happens to one batch, in `keras.ops`."""

from collections.abc import Mapping
from types import ModuleType
from typing import NamedTuple

from keras import ops

from tfmeta.features.arrays import CHARACTERS, CONTEXTUAL
from tfmeta.inference.batching import BatchPlan
from tfmeta.network.builder import Network
from tfmeta.network.layouts import Packed
from tfmeta.tensors import Tensor

# Sets the plan's metadata apart from its other arrays, whatever a field is called.
FIELD = "field:"


class Batch(NamedTuple):
    per_token: dict[str, Tensor]
    words: Tensor
    per_slot: dict[str, Tensor]
    cells: Tensor
    longest_word: Tensor | None


def batch_at(xp: ModuleType, plan: BatchPlan, index: Tensor, fixed_steps: int = 0) -> Batch:
    """With `fixed_steps`, as cut segments have, the recurrence is traced with a known length and unrolled."""
    *edges, steps, longest = xp.unstack(plan.bounds[index])
    tokens, words, slots, cells = map(slice, edges[::2], edges[1::2])
    return Batch(
        {name: array[tokens] for name, array in plan.per_token.items()},
        plan.words[words],
        {name: array[slots] for name, array in plan.per_slot.items()},
        xp.reshape(plan.cells[cells], (-1, fixed_steps or steps)),
        longest,
    )


def gather(arrays: Mapping[str, Tensor], batch: Batch) -> tuple[dict[str, Tensor], Packed]:
    """Fetch a batch's inputs from the arrays of the whole corpus."""
    tokens = batch.per_token
    inputs = {name.removeprefix(FIELD): values for name, values in tokens.items() if name.startswith(FIELD)}
    for name, array in arrays.items():
        if name == CONTEXTUAL:
            inputs[name] = ops.cast(ops.take(array, tokens["token"], axis=0), "float32")
        else:
            inputs[name] = ops.take(array, batch.words, axis=0)
    if CHARACTERS in inputs:
        inputs[CHARACTERS] = inputs[CHARACTERS][:, : batch.longest_word]
    return inputs, Packed(tokens["word"], batch.per_slot | {"cells": batch.cells})


def batch_probabilities(network: Network, arrays: Mapping[str, Tensor], batch: Batch) -> Tensor:
    return ops.sigmoid(network.logits(*gather(arrays, batch)))
