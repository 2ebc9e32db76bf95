"""The one training loop: epochs, rate decay and early stopping for one network."""

import importlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops

from tfmeta.errors import TfmetaError
from tfmeta.features.arrays import Features
from tfmeta.features.fields import UNKNOWN
from tfmeta.inference.batching import BatchPlan, Segments, make_plan
from tfmeta.inference.predictor import add_metadata, window_steps
from tfmeta.network.builder import InputSizes, Network
from tfmeta.recipes import Recipe
from tfmeta.tensors import Arrays, Tensor
from tfmeta.training.checkpoints import Checkpoint, StageProgress
from tfmeta.training.optimizers import epoch_rates, parameter_groups
from tfmeta.training.targets import Targets, metaphor_weight, useful_segments

backend = importlib.import_module(f"tfmeta.training.{keras.backend.backend()}_loop")

EpochRecord = dict[str, Any]


def best_epoch(records: Sequence[EpochRecord]) -> int:
    highest, best = -1.0, 0
    for record in records:
        f1 = record["validation_f1"]
        # A model that marks nothing yet has not peaked.
        if f1 is None or f1 > highest or f1 == highest == 0:
            highest, best = f1 or 0, record["epoch"]
    return best


class Trainer:
    """Holds one network and its traced loops, to be reset and trained any number of times."""

    def __init__(self, recipe: Recipe, sizes: InputSizes, inputs: Features, arrays: Arrays) -> None:
        self.recipe, self.sizes, self.inputs, self.arrays = recipe, sizes, inputs, arrays
        self.network = Network(recipe, sizes, cudnn=backend.uses_cudnn())
        self.groups = parameter_groups(recipe, self.network)
        windowing, precision = self.network.windowing, recipe.precision
        if precision == "auto":
            precision = "bfloat16" if windowing and backend.has_bfloat16() else "float32"
        self.fixed_steps = window_steps(windowing) if windowing else recipe.piece_length
        self.loop = backend.training_loop(self.network, self.groups, self.fixed_steps, precision)
        self.fresh_seed: int | None = None
        self.fresh: list[Tensor] = []

    def reset(self, seed: int) -> None:
        """Put in the initial weights and dropout seeds that belong to `seed`."""
        if seed != self.fresh_seed:
            variables = Network(self.recipe, self.sizes, seed).model.variables
            self.fresh_seed, self.fresh = seed, [variable.numpy() for variable in variables]
        for variable, value in zip(self.network.model.variables, self.fresh, strict=True):
            variable.assign(value)

    def train(
        self,
        sentences: Sequence[np.ndarray],
        targets: Targets,
        metadata: Mapping[str, np.ndarray],
        validate: Callable[[], float] | None,
        rng: np.random.Generator,
        checkpoint_path: Path | None,
        *,
        epochs: int,
        is_trained: bool,
        settings: Mapping[str, float],
    ) -> Iterator[EpochRecord]:
        """Yield each epoch's record, and end with the weights of the best epoch (unvalidated: the last).

        An epoch goes through the lists of `sentences` in turn. `metadata` has a value per sentence. If the
        network `is_trained` already, its weights open the running average. `settings` change the recipe's
        rates and class weight.
        """
        recipe = self.recipe.override({"epochs": epochs, **settings})
        moments = [variable for group in self.groups for variable in group.optimizer.variables]
        for variable in moments:
            variable.assign(ops.zeros(variable.shape, variable.dtype))
        checkpoint = Checkpoint(checkpoint_path, [*self.network.model.variables, *moments])
        progress = checkpoint.restore()
        if is_trained and recipe.averaging and not progress.records:
            progress.average = self.network.get_weights()
        # Restored epochs are planned too, so that later ones get the batches that they would have had.
        for epoch, plan in enumerate(self.plan_epochs(sentences, targets, metadata, rng, recipe), 1):
            if epoch > len(progress.records):
                self.train_epoch(plan, validate, progress, is_trained)
                checkpoint.offer(progress)
            yield progress.records[epoch - 1]
            if epoch - best_epoch(progress.records[:epoch]) >= recipe.patience:
                break
        self.network.set_weights(progress.best)

    def train_epoch(
        self, plan: BatchPlan, validate: Callable[[], float] | None, progress: StageProgress, is_trained: bool
    ) -> None:
        recipe, epoch = self.recipe, len(progress.records) + 1
        loss = float(self.loop(self.arrays, plan)) / len(plan.bounds)
        if not np.isfinite(loss):
            key = "transformer_learning_rate" if self.network.windowing else "learning_rate"
            raise TfmetaError(
                f"The loss turned NaN or infinite in epoch {epoch}. The usual cause is too high a rate.\n"
                f"Try --set {key}={getattr(recipe, key) / 10:g}."
            )
        latest = self.network.get_weights() if recipe.averaging else {}
        # A new network's first epoch is too raw to count in the average.
        if past := min(recipe.averaging, 1 if is_trained else max(epoch - 2, 0) / max(epoch - 1, 1)):
            progress.average = {
                name: past * progress.average[name] + (1 - past) * latest[name] for name in latest
            }
            self.network.set_weights(progress.average)
        else:
            progress.average = latest
        f1 = validate() if validate else None
        progress.records.append({"epoch": epoch, "loss": loss, "validation_f1": f1})
        if best_epoch(progress.records) == epoch:
            progress.best = progress.average or self.network.get_weights()
        if past:
            self.network.set_weights(latest)

    def plan_epochs(
        self,
        sentences: Sequence[np.ndarray],
        targets: Targets,
        metadata: Mapping[str, np.ndarray],
        rng: np.random.Generator,
        recipe: Recipe,
    ) -> Iterator[BatchPlan]:
        parts = [useful_segments(self.inputs, part, recipe.piece_length, targets) for part in sentences]
        everything = Segments.joined(parts)
        size = max(1, min(recipe.batch_size, len(everything.lengths) // recipe.fewest_batches))
        # One divisor for all batches, so that a token of a short batch counts no more than others.
        # Cut segments count with their padding, as in Keras: the scale of such small gradients sways RMSprop.
        tokens_per_batch = size * (recipe.piece_length or everything.lengths.mean())
        extra = metaphor_weight(recipe, targets, everything) - 1
        weights = (targets.weights * (1 + extra * targets.labels) / tokens_per_batch).astype(np.float32)

        for epoch in range(1, recipe.epochs + 1):
            segments, batches = shuffled_batches(parts, size, recipe.sorted_batches, rng)
            plan = make_plan(self.inputs, segments, batches, self.fixed_steps, self.network.windowing)
            tokens = plan.per_token["token"]
            plan.per_token.update(label=targets.labels[tokens], weight=weights[tokens])
            # Its own generator, so that recipes with and without metadata see the same batches.
            hiding = rng.spawn(1)[0]
            for field, values in metadata.items():
                # Hiding some values teaches the network what to do with a missing or unseen one.
                shown = values[segments.sentences]
                hidden = hiding.random(len(shown)) < recipe.metadata_dropout
                shown[hidden] = UNKNOWN if self.sizes.fields[field] else np.nan
                add_metadata(plan, segments, field, shown)
            yield plan._replace(
                rates=epoch_rates(recipe, self.groups, epoch, len(plan.bounds), tokens_per_batch)
            )


def shuffled_batches(
    parts: Sequence[Segments], size: int, sorted_batches: int, rng: np.random.Generator
) -> tuple[Segments, np.ndarray]:
    """Shuffle each part by itself, and return the segments in order with each one's batch.

    The segments of `sorted_batches` batches at a time are sorted by length, which shortens the time loop.
    """
    ordered, sizes = [], []
    for part in parts:
        order = rng.permutation(len(part.lengths))
        places = np.arange(len(order))
        order = order[np.lexsort((part.lengths[order], places // (size * sorted_batches)))]
        turns = rng.permutation(-(-len(order) // size))[places // size]
        ordered.append(part.pick(order[np.argsort(turns, kind="stable")]))
        sizes.append(np.bincount(turns))
    counts = np.concatenate(sizes)
    return Segments.joined(ordered), np.repeat(np.arange(len(counts)), counts)
