"""What happens to one batch, in `keras.ops`."""

from collections.abc import Mapping
from typing import NamedTuple

import keras
from keras import ops

from tfmeta.features.encoded import CHARACTERS, CONTEXTUAL
from tfmeta.network.builder import Network
from tfmeta.network.gathering import Tensor
from tfmeta.network.layouts import Packed
from tfmeta.recipes import Recipe
from tfmeta.training.batching import Plan

# Sets the plan's metadata apart from its other arrays, whatever a field is called.
FIELD = "field:"


class Batch(NamedTuple):
    per_token: dict[str, Tensor]
    words: Tensor
    cells: Tensor
    longest_word: Tensor | None


class Updater(NamedTuple):
    optimizer: keras.Optimizer
    weights: list[keras.Variable]
    rate: float
    sparse: bool = False


def batch_at(plan: Plan, index: Tensor, fixed_steps: int = 0) -> Batch:
    """With `fixed_steps`, as pieces have, the recurrence is traced with a known length and unrolled."""
    first, last, first_word, last_word, first_cell, last_cell, steps, longest = ops.unstack(
        plan.bounds[index], 8
    )
    return Batch(
        {name: array[first:last] for name, array in plan.per_token.items()},
        plan.words[first_word:last_word],
        ops.reshape(plan.cells[first_cell:last_cell], (-1, fixed_steps or steps)),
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
    return inputs, Packed(tokens["word"], batch.cells, tokens["row"], tokens["step"])


def batch_probabilities(network: Network, arrays: Mapping[str, Tensor], batch: Batch) -> Tensor:
    return ops.sigmoid(network.logits(*gather(arrays, batch)))


def batch_loss(network: Network, arrays: Mapping[str, Tensor], batch: Batch) -> Tensor:
    """Add up the branches' own weighted cross-entropies."""
    inputs, layout = gather(arrays, batch)
    logits = ops.stack([branch(inputs, layout, training=True) for branch in network.branches])
    return ops.sum(batch.per_token["weight"] * (ops.softplus(logits) - batch.per_token["label"] * logits))


def make_updaters(recipe: Recipe, network: Network) -> list[Updater]:
    kind = {"adam": keras.optimizers.Adam, "rmsprop": keras.optimizers.RMSprop}[recipe.optimizer]
    updaters = []
    for branch in network.branches:
        layers = dict(branch.layers)
        if embedding := layers.pop("embedding", None):
            # Plain descent touches only the rows of the batch's words.
            updaters.append(
                Updater(keras.optimizers.SGD(), embedding.weights, recipe.embedding_learning_rate, True)
            )
        rate = recipe.learning_rate if branch.encoder == "bilstm" else recipe.transformer_learning_rate
        updaters.append(
            Updater(
                kind(weight_decay=recipe.weight_decay or None),
                [w for layer in layers.values() for w in layer.trainable_weights],
                rate,
            )
        )
    for updater in updaters:
        updater.optimizer.build(updater.weights)
    return updaters
