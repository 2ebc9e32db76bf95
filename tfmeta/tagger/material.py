"""The corpora of one training, each with its use."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from tfmeta.corpus import Corpus, as_corpus, for_learning
from tfmeta.corpus.learning import require_metaphors
from tfmeta.errors import TfmetaError

Data = Corpus | str | Path
TRAINING, VALIDATION, DISTILLATION = "training", "validation", "distillation"


@dataclass(frozen=True)
class Material:
    corpora: tuple[Corpus, ...]
    uses: tuple[str, ...]

    def plus(self, corpus: Corpus | None, use: str) -> "Material":
        return Material((*self.corpora, corpus), (*self.uses, use)) if corpus else self

    @cached_property
    def parts(self) -> list[np.ndarray]:
        """Each corpus's sentences, numbered through all of them."""
        ends = np.cumsum([len(corpus.sentences) for corpus in self.corpora])
        return np.split(np.arange(ends[-1]), ends[:-1])

    def parts_for(self, use: str) -> list[np.ndarray]:
        return [part for part, own in zip(self.parts, self.uses, strict=True) if own == use]

    def part_for(self, use: str) -> np.ndarray | None:
        return next(iter(self.parts_for(use)), None)


def read_material(
    data: Data | Sequence[Data] | None, valid: Data | None, keep_unannotated: bool, fine_tuning: bool
) -> Material:
    def labelled(source: Data | None) -> Corpus:
        return for_learning(as_corpus(source), keep_unannotated, fine_tuning)

    sources: list[Data | None] = [data] if data is None or isinstance(data, Data) else [*data]
    if not sources:
        raise TfmetaError("The list of corpora to train on is empty.")
    training = Material(tuple(map(labelled, sources)), (TRAINING,) * len(sources))
    require_metaphors(training.corpora, fine_tuning)
    return training if valid is None else training.plus(labelled(valid), VALIDATION)
