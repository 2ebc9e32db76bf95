"""Which sentences each stage of training learns from, and which validate it."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tfmeta.errors import TfmetaError
from tfmeta.features.arrays import EncodedCorpus
from tfmeta.recipes import Recipe
from tfmeta.scoring.folds import Familiarity, hold_out, without_copies
from tfmeta.training.targets import Targets

log = logging.getLogger(__name__)

# With fewer metaphors or literal words than this, the best validation F1 is luck.
MIN_OF_EACH_LABEL = 10


class Stage(NamedTuple):
    """Training that runs to its own end. Each epoch goes through `parts`, lists of sentences, in turn."""

    parts: list[np.ndarray]
    validation: np.ndarray

    def beside(self, unlabelled: np.ndarray, repeats: int) -> "Stage":
        """Share out unlabelled sentences among the parts, whose own then come `repeats` times an epoch."""
        pairs = zip(self.parts, np.array_split(unlabelled, len(self.parts)), strict=True)
        return Stage([np.concatenate([*[own] * repeats, more]) for own, more in pairs], self.validation)

    def with_held_out(self, targets: Targets) -> "Stage":
        """The held-out sentences come twice an epoch, as they have missed the earlier epochs."""
        held = self.validation[targets.useful[self.validation]]
        return Stage([*self.parts[:-1], np.concatenate([self.parts[-1], held, held])], held[:0])


def hold_out_each(
    encoded: EncodedCorpus,
    train: Sequence[np.ndarray],
    share: float,
    seed: int,
    split: str,
    known: np.ndarray | None,
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return each corpus's kept and held-out sentences. `known` is each sentence's `Familiarity`."""

    def held_out(part: np.ndarray) -> np.ndarray:
        again = part[:0]
        if share and known is not None and (known[part] == Familiarity.LEARNED).any():
            # The earlier model's split stands, and only new texts are drawn.
            again, part = (part[known[part] == kind] for kind in (Familiarity.VALIDATED, Familiarity.NEW))
        return np.union1d(again, part[hold_out(groups[part], encoded.inputs.lengths[part], share, seed)])

    groups = encoded.groups if split == "text" else np.arange(len(encoded.groups))
    held = list(map(held_out, train))
    pairs = []
    for index, part in enumerate(train):
        elsewhere = np.concatenate([part[:0], *held[:index], *held[index + 1 :]])
        kept = without_copies(part[~np.isin(part, held[index])], elsewhere, groups)
        pairs.append((without_copies(kept, elsewhere, encoded.wordings), held[index]))
    return pairs


def make_stages(
    recipe: Recipe,
    encoded: EncodedCorpus,
    targets: Targets,
    train: Sequence[np.ndarray],
    pairs: Sequence[tuple[np.ndarray, np.ndarray]],
) -> list[Stage]:
    """`pairs` divides each corpus of `train`. Sentences too few to validate are trained on after all."""
    corpora = range(len(train))
    stages = []
    for group in [[index] for index in corpora] if recipe.order == "sequential" else [corpora]:
        parts, held = [pairs[i][0] for i in group], np.unique(np.concatenate([pairs[i][1] for i in group]))
        tokens = encoded.inputs.tokens(held)
        if np.bincount(encoded.labels[tokens[targets.scored[tokens]]], minlength=2).min() < MIN_OF_EACH_LABEL:
            if recipe.validation_share or len(held):
                log.warning(
                    f"fewer than {MIN_OF_EACH_LABEL} new metaphors or literal words are there to "
                    "validate on, so the last epoch is kept and the threshold is not tuned."
                )
            parts, held = [train[i] for i in group], held[:0]
        if parts := [useful for part in parts if len(useful := part[targets.useful[part]])]:
            stages.append(Stage([np.concatenate(parts)] if recipe.order == "shuffled" else parts, held))
    if not stages:
        raise TfmetaError("None of the training sentences has a labelled word to learn from.")
    return stages
