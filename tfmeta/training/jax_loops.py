"""Runs a plan under JAX, a batch at a time. Batches are padded to few shapes, as each shape is compiled."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import jax
import keras
import numpy as np

from tfmeta.network.builder import Network
from tfmeta.network.gathering import Tensor
from tfmeta.training.batching import Plan
from tfmeta.training.steps import Batch, Updater, batch_at, batch_loss, batch_probabilities

Arrays = Mapping[str, Tensor]


def padded_batches(plan: Plan, fixed_steps: int = 0) -> Iterator[tuple[Batch, int]]:
    """Yield each batch and its true number of tokens. Zeros are gaps, and tokens of no weight."""

    def pad(array: Tensor, sizes: list[int]) -> np.ndarray:
        wanted = [1 << (size - 1).bit_length() for size in sizes]
        return np.pad(array, [(0, size - has) for size, has in zip(wanted, array.shape, strict=True)])

    for index in range(len(plan.bounds)):
        batch = batch_at(plan, index, fixed_steps)
        count = len(batch.per_token["token"])
        per_token = {name: pad(array, [count]) for name, array in batch.per_token.items()}
        yield Batch(per_token, pad(batch.words, [count]), pad(batch.cells, batch.cells.shape), None), count


def values(variables: list[keras.Variable]) -> list[Tensor]:
    return [variable.value for variable in variables]


def prediction_loop(network: Network) -> Callable[[Arrays, Plan], np.ndarray]:
    variables = network.model.variables

    @jax.jit
    def step(state: list[Tensor], arrays: Arrays, batch: Batch) -> Tensor:
        with keras.StatelessScope(list(zip(variables, state, strict=True))):
            return batch_probabilities(network, arrays, batch)

    def predict(arrays: Arrays, plan: Plan) -> np.ndarray:
        state = values(variables)
        return np.concatenate(
            [np.asarray(step(state, arrays, batch))[:n] for batch, n in padded_batches(plan)]
        )

    return predict


def training_loop(
    network: Network, updaters: list[Updater], fixed_steps: int
) -> Callable[[Arrays, Plan], np.ndarray]:
    weights = [updater.weights for updater in updaters]
    slots = [updater.optimizer.variables for updater in updaters]
    others = network.model.non_trainable_variables

    def loss_of(trained: Any, rest: Any, arrays: Arrays, batch: Batch) -> tuple[Tensor, list[Tensor]]:
        pairs = zip(keras.tree.flatten((weights, others)), keras.tree.flatten((trained, rest)), strict=True)
        with keras.StatelessScope(list(pairs)) as scope:
            loss = batch_loss(network, arrays, batch)
        return loss, [scope.get_current_value(variable) for variable in others]

    @jax.jit
    def step(state: Any, arrays: Arrays, batch: Batch) -> tuple[Tensor, Any]:
        trained, moments, rest = state
        (loss, rest), gradients = jax.value_and_grad(loss_of, has_aux=True)(trained, rest, arrays, batch)
        parts = zip(updaters, moments, gradients, trained, strict=True)
        updated = [updater.optimizer.stateless_apply(*own) for updater, *own in parts]
        return loss, ([new for new, _ in updated], [new for _, new in updated], rest)

    def train(arrays: Arrays, plan: Plan) -> np.ndarray:
        state, total = (
            keras.tree.map_structure(lambda variable: variable.value, (weights, slots, others)),
            0.0,
        )
        for batch, _ in padded_batches(plan, fixed_steps):
            loss, state = step(state, arrays, batch)
            total += loss
        keras.tree.map_structure(keras.Variable.assign, (weights, slots, others), state)
        return np.asarray(total)

    return train
