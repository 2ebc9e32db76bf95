"""Metaphors per 100 words, with intervals, and corrected for a model's errors."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
from scipy.special import stdtr, stdtrit

from tfmeta.analysis.group_tests import MAX_PAIRED_GROUPS
from tfmeta.scoring.comparison import holm

# With fewer reviewed sentences, the spread of the model's errors cannot be estimated.
MIN_REVIEWED = 20


@dataclass(frozen=True)
class Estimate:
    """A figure whose error follows Student's t. Without degrees of freedom it has no interval."""

    value: float
    variance: float = 0.0
    df: float = 0.0

    def minus(self, other: Self) -> "Estimate":
        """Subtract an independent estimate. The degrees of freedom are Welch and Satterthwaite's."""
        variance = self.variance + other.variance
        spread = self.variance**2 / self.df + other.variance**2 / other.df
        return Estimate(self.value - other.value, variance, variance**2 / spread)

    def p(self) -> float:
        return float(2 * stdtr(self.df, -abs(self.value) / math.sqrt(self.variance)))

    def interval(self, floor: float = -math.inf) -> dict[str, float | None]:
        """Return the estimate and the ends of its 95% interval, none of them below `floor`."""
        if not self.df:
            return {"estimate": self.value, "low": None, "high": None}
        margin = float(stdtrit(self.df, 0.975)) * math.sqrt(self.variance)
        figures = {"estimate": self.value, "low": self.value - margin, "high": self.value + margin}
        return {name: max(figure, floor) for name, figure in figures.items()}


def pooled_rate(metaphors: np.ndarray, words: np.ndarray) -> Estimate:
    """Estimate a rate from the counts of texts. Its error is that of having these texts and not others."""
    total = words.sum()
    rate, shares = metaphors.sum() / total, words / total
    if len(words) < 2:
        return Estimate(float(100 * rate))
    spread = ((metaphors - rate * words) ** 2 / (1 - shares)).sum()
    # A few texts can agree by chance, but never prove less noise than that of counting.
    spread = max(spread, metaphors.sum() * (1 - rate), 1)
    # One long text among short ones counts for little more than one text.
    df = max(1 / (shares**2).sum() - 1, 1)
    return Estimate(float(100 * rate), float(spread * (100 / total) ** 2), float(df))


class RateCorrection:
    """Prediction-powered inference: the model's rate, corrected by its error on a random sample.

    Args:
        expected: For each sentence, the sum of the model's probabilities.
        words: For each sentence, its number of words.
        sample: The indexes of the reviewed sentences.
        reviewed: The number of metaphors that the reviewer found in each of them.

    Example:
        >>> twice_too_many = RateCorrection(np.full(90, 2.0), np.full(90, 10), np.arange(30), np.ones(30))
        >>> round(twice_too_many.rate(np.ones(90, bool)).value, 6)
        10.0
    """

    def __init__(
        self, expected: np.ndarray, words: np.ndarray, sample: np.ndarray, reviewed: np.ndarray
    ) -> None:
        self.words, self.sample = words, sample
        # The model is trusted as far as it predicts the reviewer better than a sentence's length does.
        weight = np.linalg.lstsq(np.column_stack([expected, words])[sample], reviewed)[0][0]
        self.expected = expected * np.clip(weight, 0, 1)
        self.errors = reviewed - self.expected[sample]

    def rate(self, sentences: np.ndarray) -> Estimate | None:
        """Estimate the reviewer's rate in some sentences (a bool for each), if enough were reviewed."""
        own = sentences[self.sample]
        errors, words, size = self.errors[own], self.words[self.sample[own]], int(own.sum())
        if size < MIN_REVIEWED or not words.any():
            return None
        bias = errors.sum() / words.sum()
        rate = self.expected[sentences].sum() / self.words[sentences].sum() + bias
        # A sample without any error does not show that there is none.
        spread = max(((errors - bias * words) ** 2).sum() * size / (size - 2), 1)
        unreviewed = 1 - size / sentences.sum()
        return Estimate(float(100 * rate), float(unreviewed * spread * (100 / words.sum()) ** 2), size - 2)


def rate_differences(rates: Mapping[str, Estimate]) -> list[dict[str, Any]]:
    """Compare each pair of groups: the first minus the second, with p corrected by Holm's method."""
    pairs = list(combinations(rates if len(rates) <= MAX_PAIRED_GROUPS else (), 2))
    differences = [rates[first].minus(rates[second]) for first, second in pairs]
    corrected = holm([difference.p() for difference in differences])
    return [
        {"groups": list(pair), **difference.interval(), "p": p}
        for pair, difference, p in zip(pairs, differences, corrected, strict=True)
    ]
