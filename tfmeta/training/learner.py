"""A recipe fitted to chosen sentences of encoded corpora: validation, corpus order and ensembles."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tfmeta.corpus.metadata import is_numeric
from tfmeta.corpus.model import UNLABELLED
from tfmeta.features.encoded import Encoded
from tfmeta.features.fields import Field, plain
from tfmeta.network.builder import InputSizes
from tfmeta.recipes import Recipe
from tfmeta.scoring.thresholds import estimate_threshold, implied_threshold
from tfmeta.texts.tables import column_name
from tfmeta.training.batching import cut_stretches
from tfmeta.training.ensembles import member_recipes
from tfmeta.training.prediction import Questions, on_device, vote
from tfmeta.training.quantising import Restored, quantised
from tfmeta.training.stages import Stage, hold_out_each, make_stages
from tfmeta.training.targets import make_targets, metaphor_weight
from tfmeta.training.trainer import Record, Trainer, Validation, best_epoch
from tfmeta.training.used_rows import UsedRows


@dataclass
class Fitted:
    """All that training decides."""

    # Each member's weights by name.
    weights: list[Mapping[str, np.ndarray]]
    fields: list[Field]
    threshold: float
    history: list[Record] = field(default_factory=list)
    # The sentences that chose the threshold.
    validation: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    # Their tokens' probabilities, from before any refitting on them.
    validation_probabilities: np.ndarray = field(default_factory=lambda: np.zeros(0, np.float32))
    is_refitted: bool = False


class Learner:
    """Builds and traces once, and then fits any number of folds and seeds, from scratch or from `start`."""

    def __init__(self, recipe: Recipe, encoded: Encoded, start: Fitted | None = None) -> None:
        self.recipe, self.encoded, self.start = recipe, encoded, start
        missing = [""] * (encoded.texts[-1] + 1)
        self.values = {name: encoded.metadata.get(column_name(name), missing) for name in recipe.metadata}
        self.fields = (
            start.fields
            if start
            else [
                Field(name, is_numeric(name, values, recipe.categories, recipe.numbers))
                for name, values in self.values.items()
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
        distinct = {own: Trainer(own, sizes, self.used, self.arrays) for own in dict.fromkeys(members)}
        self.trainers = [distinct[member] for member in members]
        # Each token's probability before fine-tuning, where some lack a label.
        self.before = None
        if start and (encoded.labels == UNLABELLED).any() and encoded.taught is None:
            self.before = self.predict(np.arange(len(encoded.texts)), start)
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
        on_epoch: Callable[[Record], None] = lambda record: None,
    ) -> Fitted:
        """`train` lists sentences for each corpus. Without `valid`, some of each are held out to validate.

        `known` is each sentence's `Familiarity`. A teacher alone labels `unlabelled`.
        """
        recipe, encoded = self.recipe, self.encoded
        if valid is None:
            pairs = hold_out_each(encoded, train, recipe.validation_share, seed, split, known)
        else:
            pairs = [(part, valid) for part in train]
        stages = make_stages(recipe, encoded, self.targets, train, pairs)
        held = stages[-1].validation
        refit = None
        if valid is None and len(held) and int(recipe.refit_share * recipe.epochs):
            refit = stages[-1].with_held_out(self.targets)
        fields = self.learn_fields(self.fields, stages)
        fitted = Fitted(
            [], self.learn_fields(fields, [refit]) if refit else fields, self.expected_threshold(stages[-1])
        )
        fitted.validation, fitted.is_refitted = held, refit is not None
        if unlabelled is not None:
            stages = [stage.beside(unlabelled, recipe.labelled_repeats) for stage in stages]
            refit = refit and refit.beside(unlabelled, recipe.labelled_repeats)
        metadata = self.metadata(fields)
        validations = [self.validation(stage.validation, metadata) for stage in stages]

        def run(stage: Stage, number: int, epochs: int) -> list[Record]:
            is_refit, records = stage is refit, []
            for record in trainer.train(
                stage.parts,
                self.targets,
                self.metadata(fitted.fields) if is_refit else metadata,
                None if is_refit else validations[number],
                rng,
                checkpoints / f"{member}-{number}.npz" if checkpoints else None,
                epochs=epochs,
                is_trained=is_refit,
            ):
                records.append({"member": member, "stage": number} | record)
                on_epoch(records[-1])
            fitted.history += records
            return records

        def weights() -> Mapping[str, np.ndarray]:
            whole = trainer.held = self.used.widened(trainer.network.get_weights(), start)
            return Restored(quantised(whole)) if recipe.weight_bits == 8 else whole

        answers = []
        for member, trainer in enumerate(self.trainers):
            rng = np.random.default_rng([seed, member])
            trainer.reset(int(rng.integers(2**31)))
            start = self.start.weights[member] if self.start else None
            if start:
                trainer.network.set_weights(self.used.narrowed(start))
            elif encoded.pretrained:
                trainer.network.set_pretrained(encoded.pretrained.weights)
            trainer.network.set_scales(fields)
            for number, stage in enumerate(stages[:-1]):
                run(stage, number, trainer.recipe.epochs)
            kept_for_refit = int(recipe.refit_share * trainer.recipe.epochs) if refit else 0
            epochs = trainer.recipe.epochs - kept_for_refit
            best = best_epoch(run(stages[-1], len(stages) - 1, epochs))
            fitted.weights.append(weights())
            if last := validations[-1]:
                answers.append(trainer.predict(fitted.weights[-1], last.questions))
            if refit and kept_for_refit:
                # A network that peaked early gets fewer epochs more.
                run(refit, len(stages), math.ceil(kept_for_refit * best / epochs))
                fitted.weights[-1] = weights()
        if last := validations[-1]:
            fitted.validation_probabilities = vote(answers)
            if recipe.threshold == "tuned":
                fitted.threshold = estimate_threshold(
                    last.gold, fitted.validation_probabilities, fitted.threshold
                )
        return fitted

    def learn_fields(self, fields: Sequence[Field], stages: Sequence[Stage]) -> list[Field]:
        texts = np.unique(
            self.encoded.texts[np.concatenate([part for stage in stages for part in stage.parts])]
        )
        return [own.learn([self.values[own.name][text] for text in texts]) for own in fields]

    def expected_threshold(self, stage: Stage) -> float:
        """Return the threshold that holds until validation moves it."""
        if self.recipe.threshold != "tuned":
            return self.recipe.threshold
        if self.start:
            return self.start.threshold
        if self.encoded.taught is not None:
            return 0.5  # the teacher's class weight is in the soft labels
        stretches = cut_stretches(self.encoded.inputs, np.concatenate(stage.parts), self.recipe.piece_length)
        return implied_threshold(metaphor_weight(self.recipe, self.targets, stretches))

    def predict(self, sentences: np.ndarray, fitted: Fitted) -> np.ndarray:
        """Return a probability for each token of the sentences."""
        return self.answer(self.questions(sentences, self.metadata(fitted.fields)), fitted)

    def questions(self, sentences: np.ndarray, metadata: Mapping[str, np.ndarray]) -> Questions:
        return Questions(self.encoded.inputs, sentences, metadata, self.trainers[0].network.windowing)

    def answer(self, questions: Questions, fitted: Fitted) -> np.ndarray:
        members = zip(self.trainers, fitted.weights, strict=True)
        return vote([trainer.predict(weights, questions) for trainer, weights in members])

    def metadata(self, fields: Sequence[Field]) -> dict[str, np.ndarray]:
        return {own.name: own.encode(self.values[own.name])[self.encoded.texts] for own in fields}

    def validation(self, sentences: np.ndarray, metadata: Mapping[str, np.ndarray]) -> Validation | None:
        if not len(sentences):
            return None
        tokens = self.encoded.inputs.tokens(sentences)
        gold = np.where(self.targets.scored[tokens], self.encoded.labels[tokens], UNLABELLED)
        if self.start and self.before is not None:
            # People label a model's mistakes first. Judged by those alone, its opposite would be best.
            unlabelled = self.encoded.labels[tokens] == UNLABELLED
            gold = np.where(unlabelled, self.before[tokens] >= self.start.threshold, gold)
        return Validation(self.questions(sentences, metadata), gold)
