"""A recipe fitted to chosen sentences of encoded corpora: validation, corpus order and ensembles."""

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
from tfmeta.texts.tables import column_name
from tfmeta.training.ensembles import member_recipes
from tfmeta.training.prediction import Questions, on_device, vote
from tfmeta.training.quantising import Restored, quantised
from tfmeta.training.stages import hold_out_each, make_stages
from tfmeta.training.targets import make_targets
from tfmeta.training.trainer import Record, Trainer, Validation, threshold_for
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
                Field(name, is_numeric(name, values, recipe.categories))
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
        self.targets = make_targets(recipe, encoded)
        members = member_recipes(recipe)
        distinct = {
            own: Trainer(own, sizes, self.used, self.arrays, self.targets) for own in dict.fromkeys(members)
        }
        self.trainers = [distinct[member] for member in members]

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
        texts = np.unique(encoded.texts[np.concatenate([part for stage in stages for part in stage.parts])])
        if unlabelled is not None:
            stages = [stage.beside(unlabelled, recipe.labelled_repeats) for stage in stages]
        fields = [own.learn([self.values[own.name][text] for text in texts]) for own in self.fields]
        metadata = self.metadata(fields)
        validations = [self.validation(stage.validation, metadata) for stage in stages]

        untuned = self.start.threshold if self.start else 0.5
        fitted = Fitted([], fields, untuned if recipe.threshold == "tuned" else recipe.threshold)
        for member, trainer in enumerate(self.trainers):
            rng = np.random.default_rng([seed, member])
            trainer.reset(int(rng.integers(2**31)))
            start = self.start.weights[member] if self.start else None
            if start:
                trainer.network.set_weights(self.used.narrowed(start))
            elif encoded.pretrained:
                trainer.network.set_pretrained(encoded.pretrained.weights)
            trainer.network.set_scales(fields)
            for number, stage in enumerate(stages):
                path = checkpoints / f"{member}-{number}.npz" if checkpoints else None
                for record in trainer.train(stage.parts, metadata, validations[number], rng, path):
                    fitted.history.append({"member": member, "stage": number} | record)
                    on_epoch(fitted.history[-1])
            weights = trainer.held = self.used.widened(trainer.network.get_weights(), start)
            fitted.weights.append(Restored(quantised(weights)) if recipe.weight_bits == 8 else weights)
        if last := validations[-1]:
            fitted.threshold = threshold_for(self.recipe, last.gold, self.answer(last.questions, fitted))
            fitted.validation = stages[-1].validation
        return fitted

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
        return Validation(self.questions(sentences, metadata), gold)
