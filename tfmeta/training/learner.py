"""A recipe fitted to chosen sentences of encoded corpora: validation, corpus order and ensembles."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tfmeta.corpus.metadata import is_numeric
from tfmeta.corpus.model import UNLABELLED
from tfmeta.features.arrays import EncodedCorpus
from tfmeta.features.fields import Field, plain
from tfmeta.inference.predictor import Predictor, on_device
from tfmeta.inference.quantising import DequantisedWeights, quantised
from tfmeta.network.builder import InputSizes
from tfmeta.recipes import Recipe
from tfmeta.scoring.metrics import score
from tfmeta.scoring.thresholds import best_f1, estimate_threshold, implied_threshold
from tfmeta.texts.tables import column_name
from tfmeta.training.adaptation import MAX_COMPARED_SENTENCES, adapted_settings, disagreement
from tfmeta.training.ensembles import member_recipes
from tfmeta.training.stages import Stage, hold_out_each, make_stages
from tfmeta.training.targets import make_targets, metaphor_weight, useful_segments
from tfmeta.training.trainer import EpochRecord, Trainer, best_epoch
from tfmeta.training.used_rows import UsedRows

if TYPE_CHECKING:
    from tfmeta.tagger.folder import ModelState


@dataclass
class FitResult:
    """All that training decides."""

    # Each member's weights by name.
    weights: list[Mapping[str, np.ndarray]]
    fields: list[Field]
    threshold: float
    history: list[EpochRecord] = field(default_factory=list)
    # The sentences that chose the threshold.
    validation: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    # Their tokens' probabilities, from before any refitting on them.
    validation_probabilities: np.ndarray = field(default_factory=lambda: np.zeros(0, np.float32))
    is_refitted: bool = False


class Learner:
    """Builds and traces once, and then fits any number of folds and seeds, from scratch or from `start`."""

    def __init__(self, recipe: Recipe, encoded: EncodedCorpus, start: "ModelState | None" = None) -> None:
        self.recipe, self.encoded = recipe, encoded
        self.start = FitResult(list(start.weights), list(start.fields), start.threshold) if start else None
        missing = [""] * (encoded.texts[-1] + 1)
        self.values = {name: encoded.metadata.get(column_name(name), missing) for name in recipe.metadata}
        self.fields = (
            start.fields
            if start
            else [
                Field(name, is_numeric(name, own, recipe.categories, recipe.numbers))
                for name, own in self.values.items()
            ]
        )
        # There is room for every value, so that all folds fit one network; only training values get a code.
        room = {
            own.name: 0 if own.numeric else len({"", *own.values, *map(plain, self.values[own.name])})
            for own in self.fields
        }
        self.used = UsedRows(encoded.inputs)
        architecture = encoded.pretrained.architecture if encoded.pretrained else None
        sizes = InputSizes(encoded.inputs.widths, room, architecture, len(self.used.rows))
        self.arrays = on_device(self.used.inputs)
        members = member_recipes(recipe)
        distinct = {own: Trainer(own, sizes, self.used.inputs, self.arrays) for own in dict.fromkeys(members)}
        self.trainers = [distinct[member] for member in members]
        self.predictor = Predictor([trainer.network for trainer in self.trainers])
        # Each token's probability before fine-tuning, where some lack a label.
        self.before = None
        if self.start and (encoded.labels == UNLABELLED).any() and encoded.soft_labels is None:
            self.before = self.predict(np.arange(len(encoded.texts)), self.start)
        self.targets = make_targets(recipe, encoded, self.before)

    def fit(
        self,
        train: Sequence[np.ndarray],
        *,
        seed: int,
        split: str = "text",
        valid: np.ndarray | None = None,
        known: np.ndarray | None = None,
        unlabelled: np.ndarray | None = None,
        checkpoints: Path | None = None,
        on_epoch: Callable[[EpochRecord], None] = lambda record: None,
    ) -> FitResult:
        """`train` lists sentences for each corpus. Without `valid`, some of each are held out to validate.

        `known` is each sentence's `Familiarity`. A teacher alone labels `unlabelled`.
        """
        recipe, encoded = self.recipe, self.encoded
        if valid is None:
            pairs = hold_out_each(encoded, train, recipe.validation_share, seed, split, known)
        else:
            pairs = [(part, valid) for part in train]
        stages = make_stages(recipe, encoded, self.targets, train, pairs)
        fitted = FitResult([], self.learn_fields(self.fields, stages), self.expected_threshold(stages[-1]))
        held = fitted.validation = stages[-1].validation
        fitted.is_refitted = valid is None and len(held) > 0 and recipe.refit_share * recipe.epochs >= 1
        rngs = [np.random.default_rng([seed, member]) for member in range(len(self.trainers))]

        distance = self.distance(np.concatenate([part for stage in stages for part in stage.parts]))

        def train_stage(member: int, number: int, stage: Stage, epochs: int) -> list[EpochRecord]:
            trainer, metadata, first = (
                self.trainers[member],
                self.metadata(fitted.fields),
                len(fitted.history),
            )
            if unlabelled is not None:
                stage = stage.beside(unlabelled, recipe.labelled_repeats)
            validate = self.validator(trainer, stage.validation, metadata) if len(stage.validation) else None
            path = checkpoints / f"{member}-{number}.npz" if checkpoints else None
            for record in trainer.train(
                stage.parts,
                self.targets,
                metadata,
                validate,
                rngs[member],
                path,
                epochs=epochs,
                is_trained=number == len(stages),
                settings=adapted_settings(trainer, distance) if distance else {},
            ):
                fitted.history.append({"member": member, "stage": number} | record)
                on_epoch(fitted.history[-1])
            return fitted.history[first:]

        refit_epochs = []
        for member, trainer in enumerate(self.trainers):
            self.initialise(member, int(rngs[member].integers(2**31)), fitted.fields)
            for number, stage in enumerate(stages[:-1]):
                train_stage(member, number, stage, trainer.recipe.epochs)
            reserved = int(recipe.refit_share * trainer.recipe.epochs) * fitted.is_refitted
            epochs = trainer.recipe.epochs - reserved
            best = best_epoch(train_stage(member, len(stages) - 1, stages[-1], epochs))
            # A network that peaked early gets fewer epochs more.
            refit_epochs.append(math.ceil(reserved * best / epochs))
            fitted.weights.append(self.stored_weights(member))
        if len(held):
            probabilities = fitted.validation_probabilities = self.predict(held, fitted)
            if recipe.threshold == "tuned":
                fitted.threshold = estimate_threshold(self.gold(held), probabilities, fitted.threshold)
        if fitted.is_refitted:
            refit = stages[-1].with_held_out(self.targets)
            fitted.fields = self.learn_fields(fitted.fields, [refit])
            for member in np.flatnonzero(refit_epochs).tolist():
                self.trainers[member].network.set_weights(self.used.narrowed(fitted.weights[member]))
                train_stage(member, len(stages), refit, refit_epochs[member])
                fitted.weights[member] = self.stored_weights(member)
        return fitted

    def distance(self, sentences: np.ndarray) -> float:
        """Tell how far the labels of the training sentences are from the starting model's marks."""
        if not (self.recipe.adaptive_rate and self.start and self.encoded.pretrained):
            return 0
        sample = np.unique(sentences[:: len(sentences) // MAX_COMPARED_SENTENCES + 1])
        return disagreement(self.gold(sample), self.predict(sample, self.start) >= self.start.threshold)

    def initialise(self, member: int, seed: int, fields: Sequence[Field]) -> None:
        trainer = self.trainers[member]
        trainer.reset(seed)
        if self.start:
            trainer.network.set_weights(self.used.narrowed(self.start.weights[member]))
        elif self.encoded.pretrained:
            trainer.network.set_pretrained(self.encoded.pretrained.weights)
        trainer.network.set_scales(fields)

    def stored_weights(self, member: int) -> Mapping[str, np.ndarray]:
        """Return a member's weights as a model folder holds them."""
        start = self.start.weights[member] if self.start else None
        weights = self.used.widened(self.trainers[member].network.get_weights(), start)
        return DequantisedWeights(quantised(weights)) if self.recipe.weight_bits == 8 else weights

    def learn_fields(self, fields: Sequence[Field], stages: Sequence[Stage]) -> list[Field]:
        sentences = np.concatenate([part for stage in stages for part in stage.parts])
        texts = np.unique(self.encoded.texts[sentences])
        return [own.learn([self.values[own.name][text] for text in texts]) for own in fields]

    def expected_threshold(self, stage: Stage) -> float:
        """Return the threshold that holds until validation moves it."""
        if self.recipe.threshold != "tuned":
            return self.recipe.threshold
        if self.start:
            return self.start.threshold
        if self.encoded.soft_labels is not None:
            return 0.5  # the teacher's class weight is in the soft labels
        sentences = np.concatenate(stage.parts)
        segments = useful_segments(self.encoded.inputs, sentences, self.recipe.piece_length, self.targets)
        return implied_threshold(metaphor_weight(self.recipe, self.targets, segments))

    def predict(self, sentences: np.ndarray, fitted: FitResult) -> np.ndarray:
        """Return a probability for each token of the sentences."""
        batches = self.predictor.batches(
            self.used.inputs, sentences, self.metadata(fitted.fields), self.arrays
        )
        return self.predictor.predict(batches, map(self.used.narrowed, fitted.weights))

    def metadata(self, fields: Sequence[Field]) -> dict[str, np.ndarray]:
        return {own.name: own.encode(self.values[own.name])[self.encoded.texts] for own in fields}

    def gold(self, sentences: np.ndarray) -> np.ndarray:
        """Return the label that validation expects of each token, or `UNLABELLED` if it is not scored."""
        tokens = self.encoded.inputs.tokens(sentences)
        labels = self.encoded.labels[tokens]
        gold = np.where(self.targets.scored[tokens], labels, UNLABELLED)
        if self.start and self.before is not None:
            # People label a model's mistakes first. Judged by those alone, its opposite would be best.
            return np.where(labels == UNLABELLED, self.before[tokens] >= self.start.threshold, gold)
        return gold

    def validator(
        self, trainer: Trainer, sentences: np.ndarray, metadata: Mapping[str, np.ndarray]
    ) -> Callable[[], float]:
        """Return a function that gives the F1 of the trainer's network as it is then."""
        batches = self.predictor.batches(self.used.inputs, sentences, metadata, self.arrays)
        gold, threshold = self.gold(sentences), self.recipe.threshold

        def validate() -> float:
            found = self.predictor.predict_member(trainer.network, batches)
            return best_f1(gold, found) if threshold == "tuned" else score(gold, found >= threshold).f1

        return validate
