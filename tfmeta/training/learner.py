"""A recipe fitted to chosen sentences of encoded corpora: validation, corpus order and ensembles."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tfmeta.corpus.metadata import is_numeric
from tfmeta.corpus.model import UNLABELLED
from tfmeta.corpus.tables import column_name
from tfmeta.errors import TfmetaError
from tfmeta.features.encoded import Encoded
from tfmeta.features.fields import Field, plain
from tfmeta.network.builder import InputSizes
from tfmeta.recipes import Recipe
from tfmeta.scoring.folds import hold_out
from tfmeta.training.ensembles import member_recipes
from tfmeta.training.prediction import Questions, on_device, vote
from tfmeta.training.targets import make_targets
from tfmeta.training.trainer import Stage, Trainer, Validation, threshold_for

Record = dict[str, Any]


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
        sizes = InputSizes(encoded.inputs.widths, room)
        self.loaded: Fitted | None = None
        self.arrays = on_device(encoded.inputs)
        self.targets = make_targets(recipe, encoded)
        self.trainers = [
            Trainer(member, sizes, encoded.inputs, self.arrays, self.targets)
            for member in member_recipes(recipe)
        ]

    def fit(
        self,
        train: Sequence[np.ndarray],
        *,
        seed: int,
        split: str = "text",
        valid: np.ndarray | None = None,
        on_epoch: Callable[[Record], None] = lambda record: None,
    ) -> Fitted:
        """`train` lists sentences for each corpus. Without `valid`, some of each are held out to validate."""
        pairs = [self.divide(part, seed, split) if valid is None else (part, valid) for part in train]
        pairs = [(kept[self.targets.useful[kept]], held) for kept, held in pairs]
        if not (pairs := [(kept, held) for kept, held in pairs if len(kept)]):
            raise TfmetaError("None of the training sentences has a labelled word to learn from.")
        texts = np.unique(self.encoded.texts[np.concatenate([kept for kept, _ in pairs])])
        fields = [own.learn([self.values[own.name][text] for text in texts]) for own in self.fields]
        metadata = self.metadata(fields)

        stages = []
        for group in [[pair] for pair in pairs] if self.recipe.order == "sequential" else [pairs]:
            parts, held = [kept for kept, _ in group], np.unique(np.concatenate([held for _, held in group]))
            parts = [np.concatenate(parts)] if self.recipe.order == "shuffled" else parts
            stages.append(Stage(parts, self.validation(held, metadata), metadata))

        fitted = Fitted([], fields, 0.5 if self.recipe.threshold == "tuned" else self.recipe.threshold)
        for member, trainer in enumerate(self.trainers):
            rng = np.random.default_rng([seed, member])
            trainer.reset(int(rng.integers(2**31)))
            if self.start:
                trainer.network.set_weights(self.start.weights[member])
            trainer.network.set_scales(fields)
            for number, stage in enumerate(stages):
                for record in trainer.train(stage, rng):
                    fitted.history.append({"member": member, "stage": number} | record)
                    on_epoch(fitted.history[-1])
            fitted.weights.append(trainer.network.get_weights())
        self.loaded = fitted
        if last := stages[-1].validation:
            fitted.threshold = threshold_for(self.recipe, last.gold, self.answer(last.questions))
            fitted.validation = held
        return fitted

    def predict(self, sentences: np.ndarray, fitted: Fitted) -> np.ndarray:
        """Return a probability for each token of the sentences."""
        if fitted is not self.loaded:
            for trainer, weights in zip(self.trainers, fitted.weights, strict=True):
                trainer.network.set_weights(weights)
            self.loaded = fitted
        return self.answer(Questions(self.encoded.inputs, sentences, self.metadata(fitted.fields)))

    def answer(self, questions: Questions) -> np.ndarray:
        return vote([trainer.predictor(self.arrays, questions) for trainer in self.trainers])

    def metadata(self, fields: Sequence[Field]) -> dict[str, np.ndarray]:
        return {own.name: own.encode(self.values[own.name])[self.encoded.texts] for own in fields}

    def divide(self, sentences: np.ndarray, seed: int, split: str) -> tuple[np.ndarray, np.ndarray]:
        groups = self.encoded.groups[sentences] if split == "text" else sentences
        held = hold_out(groups, self.encoded.inputs.lengths[sentences], self.recipe.validation_share, seed)
        return sentences[~held], sentences[held]

    def validation(self, sentences: np.ndarray, metadata: Mapping[str, np.ndarray]) -> Validation | None:
        """Sentences with no metaphor among them can choose neither an epoch nor a threshold."""
        tokens = self.encoded.inputs.tokens(sentences)
        gold = np.where(self.targets.scored[tokens], self.encoded.labels[tokens], UNLABELLED)
        return (
            Validation(Questions(self.encoded.inputs, sentences, metadata), gold)
            if (gold == 1).any()
            else None
        )
