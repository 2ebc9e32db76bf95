"""Metadata values to a network's inputs, with vocabularies and scales from training texts alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tfmeta.corpus.metadata import NO_NUMBER, NUMBER
from tfmeta.errors import TfmetaError

UNKNOWN = 0


def plain(value: str) -> str:
    return value.strip().lower()


@dataclass(frozen=True)
class Field:
    """A number, or a category whose codes count from 1 in the order of `values`."""

    name: str
    numeric: bool
    values: tuple[str, ...] = ()
    mean: float = 0.0
    deviation: float = 0.0

    @cached_property
    def codes(self) -> dict[str, int]:
        return {value: code for code, value in enumerate(self.values, 1)}

    def learn(self, values: Sequence[str]) -> "Field":
        """Take in the training texts' values. Codes and a scale that were learned before stay as they are."""
        if not self.numeric:
            new = sorted({plain(value) for value in values} - {"", *self.values})
            return replace(self, values=(*self.values, *new))
        numbers = self.encode(values)
        numbers = numbers[~np.isnan(numbers)]
        if self.deviation or not len(numbers):
            return self
        return replace(self, mean=float(numbers.mean(dtype=float)), deviation=float(numbers.std(dtype=float)))

    def encode(self, values: Sequence[str]) -> np.ndarray:
        """Return int32 codes, `UNKNOWN` for a missing or unseen value, or float32 numbers, NaN if missing."""
        if not self.numeric:
            return np.array([self.codes.get(plain(value), UNKNOWN) for value in values], np.int32)
        values = ["" if plain(value) in NO_NUMBER else value for value in values]
        for value in values:
            if value and not NUMBER.fullmatch(value):
                raise TfmetaError(f'The model takes "{self.name}" as a number, such as 12.5, not "{value}".')
        return np.array([value or "nan" for value in values], np.float32)
