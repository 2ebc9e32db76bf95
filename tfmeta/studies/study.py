"""A study as it is asked for, the runs that it consists of, and the record that is kept of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import BaseModel

from tfmeta.corpus import Corpus
from tfmeta.recipes import Recipe
from tfmeta.tagger.folder import ModelState

FORMAT = 1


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
    start: ModelState | None = None  # the model that every condition fine-tunes


@dataclass(frozen=True, eq=False)
class Run:
    key: str  # a hash of everything that decides the result
    label: str
    recipe: Recipe
    inputs: str  # equal for runs that can share one encoding of the corpora
    model: str  # equal for runs that can also share one built model
    seed: int
    split: str
    train: list[np.ndarray]  # sentence indexes, per corpus in training order
    test: np.ndarray
    start: ModelState | None = None


@dataclass(frozen=True, eq=False)
class RunResult:
    probabilities: np.ndarray  # per token of the test sentences
    threshold: float
    history: list[dict[str, Any]]
    seconds: float


# A string is the cause of a failure.
Outcome = tuple[Run, RunResult | str]


class CorpusRecord(BaseModel):
    name: str
    sha256: str
    base: str


class ConditionRecord(BaseModel):
    name: str
    recipe: dict[str, Any]
    inputs: dict[str, str]  # the hashes of its tables and contextual model
    train: tuple[str, ...]
    repeats: str | None
    runs: dict[int, list[str]]  # for each seed, each test fold's key


class StudyRecord(BaseModel):
    format: int = FORMAT
    title: str
    command: str
    folds: int
    test_folds: int
    split: str
    caveats: tuple[str, ...]
    versions: dict[str, str]
    corpora: list[CorpusRecord]
    conditions: list[ConditionRecord]

    @property
    def run_keys(self) -> list[str]:
        keys = (key for condition in self.conditions for folds in condition.runs.values() for key in folds)
        return list(dict.fromkeys(keys))


@dataclass(frozen=True, eq=False)
class FoldedCorpus:
    corpus: Corpus
    fold_of_sentence: np.ndarray
    baseline: np.ndarray  # per token: the majority label of its word form in the other folds

    @cached_property
    def fold_of_token(self) -> np.ndarray:
        return np.repeat(self.fold_of_sentence, self.corpus.lengths)


Folded = Mapping[str, FoldedCorpus]
