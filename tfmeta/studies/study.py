"""What a study asks: which recipes to train on which corpora, with which folds and seeds."""

from collections.abc import Mapping
from dataclasses import dataclass

from tfmeta.recipes import Recipe
from tfmeta.tagger.contents import Contents


@dataclass(frozen=True)
class Condition:
    name: str
    recipe: Recipe
    train: tuple[
        str, ...
    ]  # corpus names, in training order; with none, the starting model is tested as it is
    seeds: tuple[int, ...]
    # The condition that this one repeats on other seeds, to show the noise between runs.
    repeats: str | None = None


@dataclass(frozen=True)
class Study:
    """Every condition is tested on the held-out folds of every corpus."""

    title: str
    recipe: Recipe  # its seed decides the folds
    conditions: tuple[Condition, ...]
    bases: Mapping[str, str]  # for each corpus, the condition that the others are compared with
    folds: int
    test_folds: int  # only this many folds take a turn as the test set
    split: str
    caveats: tuple[str, ...] = ()
    start: Contents | None = None  # the model that every condition fine-tunes
