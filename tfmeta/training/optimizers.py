"""Which optimizer moves which weights, and how fast at each batch."""

from collections.abc import Sequence
from typing import NamedTuple

import keras
import numpy as np

from tfmeta.network.builder import Network
from tfmeta.recipes import Recipe


class ParameterGroup(NamedTuple):
    optimizer: keras.Optimizer
    weights: list[keras.Variable]
    # The recipe's key for its learning rate, and how many layers of a pretrained encoder lie above it.
    rate: str
    depth: int = 0

    @property
    def sparse(self) -> bool:
        return self.rate == "embedding_learning_rate"


def parameter_groups(recipe: Recipe, network: Network) -> list[ParameterGroup]:
    def optimizer() -> keras.Optimizer:
        kind = {"adam": keras.optimizers.Adam, "rmsprop": keras.optimizers.RMSprop}[recipe.optimizer]
        return kind(weight_decay=recipe.weight_decay or None)

    groups = []
    for branch in network.branches:
        layers = dict(branch.layers)
        if embedding := layers.pop("embedding", None):
            # Plain descent touches only the rows of the batch's words.
            groups.append(
                ParameterGroup(keras.optimizers.SGD(), embedding.weights, "embedding_learning_rate")
            )
        if branch.encoder == "pretrained":
            encoder = layers.pop("encoder")
            levels = [encoder.embeddings[0 if recipe.tune_pieces else 1 :], *encoder.blocks]
            for depth, level in enumerate(reversed(levels)):
                groups.append(ParameterGroup(optimizer(), list(level), "transformer_learning_rate", depth))
        weights = [weight for layer in layers.values() for weight in layer.trainable_weights]
        groups.append(ParameterGroup(optimizer(), weights, branch.encoder_class.rate_key))
    for group in groups:
        group.optimizer.build(group.weights)
    return groups


def epoch_rates(
    recipe: Recipe, groups: Sequence[ParameterGroup], epoch: int, batches: int, tokens_per_batch: float
) -> np.ndarray:
    """Return float32[batches, groups]."""
    pace = np.full(batches, recipe.decay if 0 < recipe.decay_after < epoch else 1.0)
    if recipe.warm_up:
        done = (epoch - 1 + (np.arange(batches) + 0.5) / batches) / recipe.epochs
        pace *= np.minimum(done / recipe.warm_up, (1 - done) / (1 - recipe.warm_up))
    # An embedding's rate is per token, so that it means the same at any batch size.
    rates = [
        getattr(recipe, each.rate) * (tokens_per_batch if each.sparse else recipe.layer_decay**each.depth)
        for each in groups
    ]
    with np.errstate(over="ignore"):
        return np.outer(pace, rates).astype(np.float32)
