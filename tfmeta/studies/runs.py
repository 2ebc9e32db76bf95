"""The unit of work, one model trained and tested, and what comes of it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tfmeta.recipes import Recipe
from tfmeta.tagger.contents import Contents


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
    start: Contents | None = None


@dataclass(frozen=True, eq=False)
class RunResult:
    probabilities: np.ndarray  # per token of the test sentences
    threshold: float
    history: list[dict[str, Any]]
    seconds: float


# A string is the cause of a failure.
Outcome = tuple[Run, RunResult | str]
