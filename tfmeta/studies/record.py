"""All that is kept of a study: enough to score it again without its corpora or recipes."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import BaseModel

from tfmeta.corpus import Corpus

FORMAT = 1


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
