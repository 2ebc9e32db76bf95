"""Runs a plan under JAX, a batch at a time. Batches are padded to few shapes, as each shape is compiled."""

import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import jax
import keras
import numpy as np

from tfmeta.network.builder import Network
from tfmeta.network.gathering import Tensor
from tfmeta.training.batching import Plan
from tfmeta.training.steps import Batch, batch_at, batch_loss, batch_probabilities
from tfmeta.training.updaters import Updater

Arrays = Mapping[str, Tensor]
COMPILES_EACH_SHAPE = True
# Room for later plans, whose largest batch may be a little larger.
HEADROOM = 1.25


def on_gpu() -> bool:
    return jax.default_backend() == "gpu"


def uses_cudnn() -> bool:
    """Compiled, our own recurrence is faster."""
    return False


def has_bfloat16() -> bool:
    return on_gpu() and float(jax.devices()[0].compute_capability) >= 8


class Padder:
    """Keeps one shape for each power of two of steps. Zeros are gaps, and tokens and slots of no weight."""

    def __init__(self) -> None:
        self.slots_and_rows: dict[int, np.ndarray] = {}

    def __call__(self, plan: Plan) -> Iterator[Batch]:
        def pad(array: np.ndarray, *shape: int) -> np.ndarray:
            padded = np.zeros(shape, array.dtype)
            padded[tuple(map(slice, array.shape))] = array
            return padded

        batches = [batch_at(np, plan, index) for index in range(len(plan.bounds))]
        needs = np.array([(len(batch.per_slot["row"]), len(batch.cells)) for batch in batches])
        widths = np.array([1 << (batch.cells.shape[1] - 1).bit_length() for batch in batches])
        for steps in set(widths.tolist()):
            most, has = needs[widths == steps].max(axis=0), self.slots_and_rows.get(steps, 0)
            if (most > has).any():
                self.slots_and_rows[steps] = np.maximum(has, 8 + (HEADROOM * most).astype(int) // 8 * 8)
        for batch, steps in zip(batches, widths.tolist(), strict=True):
            slots, rows = self.slots_and_rows[steps]
            per_token, words, per_slot = jax.tree.map(lambda array, size=slots: pad(array, size), batch[:3])
            yield Batch(per_token, words, per_slot, pad(batch.cells, rows, steps), None)


def values(variables: Any) -> Any:
    return keras.tree.map_structure(lambda variable: variable.value, variables)


def prediction_loop(network: Network) -> Callable[[Arrays, Plan], np.ndarray]:
    variables, padded = network.model.variables, Padder()

    @jax.jit
    def step(state: list[Tensor], arrays: Arrays, batch: Batch) -> Tensor:
        with keras.StatelessScope(list(zip(variables, state, strict=True))):
            return batch_probabilities(network, arrays, batch)

    def predict(arrays: Arrays, plan: Plan) -> np.ndarray:
        state, counts = values(variables), plan.bounds[:, 1] - plan.bounds[:, 0]
        answers = [step(state, arrays, batch) for batch in padded(plan)]
        return np.concatenate([np.asarray(each)[:count] for each, count in zip(answers, counts, strict=True)])

    return predict


def training_loop(
    network: Network, updaters: list[Updater], fixed_steps: int, precision: str
) -> Callable[[Arrays, Plan], np.ndarray]:
    weights, padded = [updater.weights for updater in updaters], Padder()
    slots = [updater.optimizer.variables for updater in updaters]
    updated = set(map(id, keras.tree.flatten(weights)))
    others = [variable for variable in network.model.variables if id(variable) not in updated]

    def loss_of(trained: Any, rest: Any, arrays: Arrays, batch: Batch) -> tuple[Tensor, list[Tensor]]:
        pairs = zip(keras.tree.flatten((weights, others)), keras.tree.flatten((trained, rest)), strict=True)
        with keras.StatelessScope(list(pairs)) as scope:
            loss = batch_loss(network, arrays, batch, precision)
        return loss, [scope.get_current_value(variable) for variable in others]

    def update(updater: Updater, own: list[Tensor], rate: Tensor, *given: list[Tensor]) -> Any:
        names = (variable.name for variable in updater.optimizer.variables)
        own = [rate if name == "learning_rate" else value for name, value in zip(names, own, strict=True)]
        return updater.optimizer.stateless_apply(own, *given)

    @functools.partial(jax.jit, donate_argnames="state")
    def step(state: Any, arrays: Arrays, batch: Batch, rates: Tensor) -> tuple[Tensor, Any]:
        trained, moments, rest = state
        (loss, rest), gradients = jax.value_and_grad(loss_of, has_aux=True)(trained, rest, arrays, batch)
        news = list(map(update, updaters, moments, rates, gradients, trained))
        return loss, ([list(new) for new, _ in news], [list(new) for _, new in news], rest)

    def train(arrays: Arrays, plan: Plan) -> np.ndarray:
        # Each step takes over its state's memory, so it gets a copy and not the variables' own.
        state, losses = jax.tree.map(jax.numpy.copy, values((weights, slots, others))), []
        for batch, rates in zip(padded(plan), plan.rates, strict=True):
            loss, state = step(state, arrays, batch, rates)
            losses.append(loss)
        keras.tree.map_structure(keras.Variable.assign, (weights, slots, others), state)
        return np.sum(jax.device_get(losses))

    return train
