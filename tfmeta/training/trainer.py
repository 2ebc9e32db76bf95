"""The one training loop: epochs, rate decay and early stopping for one network."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from keras import ops

from tfmeta.errors import TfmetaError
from tfmeta.features.encoded import Inputs
from tfmeta.features.fields import UNKNOWN
from tfmeta.network.builder import InputSizes, Network
from tfmeta.network.gathering import Tensor
from tfmeta.recipes import Recipe
from tfmeta.scoring.metrics import best_threshold, score
from tfmeta.training.batching import Plan, Stretches, cut_stretches, make_plan, shuffled_batches
from tfmeta.training.prediction import Predictor, Questions, loops
from tfmeta.training.steps import FIELD, make_updaters
from tfmeta.training.targets import Targets, metaphor_weight


class Validation(NamedTuple):
    questions: Questions
    # A label per token asked about; `UNLABELLED` where it is not scored.
    gold: np.ndarray


def threshold_for(recipe: Recipe, gold: np.ndarray, probabilities: np.ndarray) -> float:
    return best_threshold(gold, probabilities) if recipe.threshold == "tuned" else recipe.threshold


class Trainer:
    """Holds one network and its traced loops, to be reset and trained any number of times."""

    def __init__(
        self,
        recipe: Recipe,
        sizes: InputSizes,
        inputs: Inputs,
        arrays: Mapping[str, Tensor],
        targets: Targets,
    ) -> None:
        self.recipe, self.sizes, self.inputs, self.arrays, self.targets = (
            recipe,
            sizes,
            inputs,
            arrays,
            targets,
        )
        self.network = Network(recipe, sizes)
        self.predictor = Predictor(self.network)
        self.updaters = make_updaters(recipe, self.network)
        self.loop = loops.training_loop(self.network, self.updaters, recipe.piece_length)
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
        metadata: Mapping[str, np.ndarray],
        validation: Validation | None,
        rng: np.random.Generator,
    ) -> Iterator[dict[str, Any]]:
        """Yield each epoch's record, and end with the weights of the best epoch (unvalidated: the last).

        An epoch goes through the lists of `sentences` in turn. `metadata` has a value per sentence.
        """
        recipe = self.recipe
        parts = [cut_stretches(self.inputs, part, recipe.piece_length) for part in sentences]
        everything = Stretches(*map(np.concatenate, zip(*parts, strict=True)))
        size = max(1, min(recipe.batch_size, len(everything.lengths) // recipe.fewest_batches))
        # One divisor for all batches, so that a token of a short batch counts no more than others.
        # Pieces count with their padding, as in Keras: gradients are so small that their scale sways RMSprop.
        tokens_per_batch = size * (recipe.piece_length or everything.lengths.mean())
        extra = metaphor_weight(recipe, self.targets, everything) - 1
        weights = (self.targets.weights * (1 + extra * self.targets.labels) / tokens_per_batch).astype(
            np.float32
        )
        for updater in self.updaters:
            for variable in updater.optimizer.variables:
                variable.assign(ops.zeros(variable.shape, variable.dtype))

        best_f1, best_epoch = -1.0, 0
        best_weights = candidate = dict[str, np.ndarray]()
        for epoch in range(1, recipe.epochs + 1):
            decay = recipe.decay if 0 < recipe.decay_after < epoch else 1
            for updater in self.updaters:
                # An embedding's rate is per token, so that it means the same at any batch size.
                updater.optimizer.learning_rate = (
                    updater.rate * decay * (tokens_per_batch if updater.sparse else 1)
                )
            plan = self.plan_epoch(parts, size, weights, metadata, rng)
            loss = float(self.loop(self.arrays, plan)) / len(plan.bounds)
            if not np.isfinite(loss):
                raise TfmetaError(
                    f"The loss turned NaN or infinite in epoch {epoch}. The usual cause is too high a rate.\n"
                    f"Try --set learning_rate={recipe.learning_rate / 10:g}."
                )
            latest = self.network.get_weights()
            # The first epoch's weights are too raw to count in the average.
            past = min(recipe.averaging, (epoch - 2) / (epoch - 1)) if epoch > 2 else 0
            candidate = (
                {name: past * candidate[name] + (1 - past) * latest[name] for name in latest}
                if past
                else latest
            )
            f1 = None
            if validation:
                self.network.set_weights(candidate)
                f1 = self.validate(validation)
                self.network.set_weights(latest)
            yield {"epoch": epoch, "loss": loss, "validation_f1": f1}
            # A model that marks nothing yet has not peaked.
            if f1 is None or f1 > best_f1 or f1 == best_f1 == 0:
                best_f1, best_epoch, best_weights = f1 or 0, epoch, candidate
            elif epoch - best_epoch >= recipe.patience:
                break
        self.network.set_weights(best_weights)

    def plan_epoch(
        self,
        parts: Sequence[Stretches],
        size: int,
        weights: np.ndarray,
        metadata: Mapping[str, np.ndarray],
        rng: np.random.Generator,
    ) -> Plan:
        stretches, batches = shuffled_batches(parts, size, self.recipe.sorted_batches, rng)
        plan = make_plan(self.inputs, stretches, batches, self.recipe.piece_length)
        tokens = plan.per_token["token"]
        plan.per_token.update(label=self.targets.labels[tokens], weight=weights[tokens])
        # Its own generator, so that recipes with and without metadata see the same batches.
        hiding = rng.spawn(1)[0]
        for field, values in metadata.items():
            # Hiding some values teaches the network what to do with a missing or unseen one.
            shown = values[stretches.sentences]
            hidden = hiding.random(len(shown)) < self.recipe.metadata_dropout
            shown[hidden] = UNKNOWN if self.sizes.fields[field] else np.nan
            plan.per_token[FIELD + field] = np.repeat(shown, stretches.lengths)
        return plan

    def validate(self, validation: Validation) -> float:
        probabilities = self.predictor(self.arrays, validation.questions)
        threshold = threshold_for(self.recipe, validation.gold, probabilities)
        return score(validation.gold, probabilities >= threshold).f1
