"""Which lemmas and domains some texts use more than others do. The unit of every test is the text.

`counts` is always a sparse matrix with a row per text and a column per item, and `words` each text's length.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import rel_entr, softmax, stdtr, stdtrit

PERMUTATIONS = 1999
MAX_BATCH_CELLS = 2_000_000
# A scale is fitted in this many steps, and a ratio is sought within this natural logarithm.
SCALE_STEPS, MAX_LOG = 500, 20


class Contrast(NamedTuple):
    """For each item: the binary logarithm of a ratio of rates, its 95% interval, and p."""

    log_ratio: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p: np.ndarray


def count_items(texts: np.ndarray, items: Sequence[str | None], size: int) -> tuple[list[str], csr_array]:
    """Count the items of `size` texts, given the text of each occurrence. None is no item."""
    names = sorted({item for item in items if item})
    numbers = {name: number for number, name in enumerate(names)}
    columns = np.array([numbers.get(item or "", -1) for item in items], np.int64)
    places = texts[columns >= 0], columns[columns >= 0]
    return names, csr_array((np.ones(len(places[0])), places), shape=(size, len(names)))


def compare_texts(counts: csr_array, words: np.ndarray, predictors: np.ndarray) -> list[Contrast]:
    """Compare each item's rate where a predictor is 1 with its rate where that is 0.

    A predictor is a row with a value per text: whether it is in a group, or its place on a scale from 0 to 1.
    Whole texts are shuffled, and each item is held against the strongest one of each shuffle (Westfall and
    Young's method). So p is corrected for all the items and all the predictors.
    """
    totals, rates = counts.sum(0), counts.sum(0) / words.sum()
    pearson = counts.power(2).T @ (1 / words) / rates - totals
    dispersions = np.maximum(pearson / (len(words) - 1), 1)

    def scores(x: np.ndarray) -> np.ndarray:
        """Return each item's log-likelihood ratio over its dispersion, for each row of x.

        Unlike a squared difference, it is not huge when a rare item falls into a few short texts.
        """
        mean, shares = (x @ words / words.sum())[:, None], np.clip(x @ counts / totals, 0, 1)
        divergence = rel_entr(shares, mean) + rel_entr(1 - shares, 1 - mean)
        # This is 1 for a group. It allows for the values between the ends of a scale.
        scaling = mean * (1 - mean) / ((x - mean) ** 2 @ words / words.sum())[:, None]
        return totals * divergence * scaling / dispersions

    # Two groups that share all texts between them are one comparison.
    distinct = predictors[:1] if len(predictors) == 2 and (predictors.sum(0) == 1).all() else predictors

    def strongest(rng: np.random.Generator, size: int) -> np.ndarray:
        shuffles = rng.permuted(np.tile(np.arange(len(words)), (size, 1)), axis=1)
        return np.max([scores(x[shuffles]).max(1) for x in distinct], axis=0)

    corrected = _share_exceeding(scores(predictors), strongest, max(counts.shape))
    return [_fit(counts, words, x, p) for x, p in zip(predictors, corrected, strict=True)]


def compare_parts(counts: Sequence[csr_array], words: Sequence[np.ndarray]) -> Contrast:
    """Test which items are commoner in the first of two parts of the same texts than in the second.

    Each text's evidence has its sign flipped at random, which also corrects p for the number of items.
    """
    share = words[0].sum() / (words[0] + words[1]).sum()
    rates = (counts[0] + counts[1]).sum(0) / (words[0] + words[1]).sum()
    excess = [part.toarray() - np.outer(length, rates) for part, length in zip(counts, words, strict=True)]
    evidence = (1 - share) * excess[0] - share * excess[1]
    evidence /= np.maximum(np.linalg.norm(evidence, axis=0), 1e-9)

    def strongest(rng: np.random.Generator, size: int) -> np.ndarray:
        return (rng.choice([-1.0, 1.0], (size, len(evidence))) @ evidence).max(1)

    corrected = _share_exceeding(evidence.sum(0), strongest, max(evidence.shape))
    lengths, is_first = np.concatenate(words), np.repeat([1.0, 0.0], len(evidence))
    rows = np.flatnonzero(lengths)
    return _fit(vstack(counts, format="csr")[rows], lengths[rows], is_first[rows], corrected)


def _share_exceeding(
    observed: np.ndarray, draw: Callable[[np.random.Generator, int], np.ndarray], width: int
) -> np.ndarray:
    """Return the share of random statistics, and the observed one, that are at least as large."""
    rng = np.random.default_rng(0)
    draws = np.sort(np.concatenate([draw(rng, size) for size in _batch_sizes(width)]))
    return 1 - np.searchsorted(draws, observed - 1e-9) / (PERMUTATIONS + 1)


def _batch_sizes(width: int) -> Iterator[int]:
    size = max(MAX_BATCH_CELLS // width, 1)
    return (min(size, PERMUTATIONS - done) for done in range(0, PERMUTATIONS, size))


def _fit(counts: csr_array, words: np.ndarray, x: np.ndarray, corrected: np.ndarray) -> Contrast:
    """Fit each item's quasi-Poisson regression on x, with a score interval."""
    values, steps = np.unique(np.round(x * SCALE_STEPS) / SCALE_STEPS, return_inverse=True)
    exposure, totals = np.bincount(steps, words)[:, None], counts.sum(0)
    # An item that is absent on one side gets half an occurrence there, so that its ratio is finite.
    sides = (values[steps] @ counts, (1 - values[steps]) @ counts)
    above, below = (np.where(side > 0, side, 0.5) for side in sides)

    def shares(slopes: np.ndarray) -> np.ndarray:
        return softmax(np.log(exposure) + np.outer(values, slopes), axis=0)

    def score(slopes: np.ndarray) -> np.ndarray:
        fitted = shares(slopes)
        mean = values @ fitted
        variance = ((values[:, None] - mean) ** 2 * fitted).sum(0)
        return (above - (above + below) * mean) / np.sqrt((above + below) * variance)

    def slopes_at(target: np.ndarray | float) -> np.ndarray:
        """The score falls as the slope rises, so bisection finds where it reaches the target."""
        slopes = np.zeros(len(totals))
        for step in MAX_LOG / 2.0 ** np.arange(1, 28):
            slopes += step * np.sign(score(slopes) - target)
        return slopes

    slopes, cells, df = slopes_at(0), counts.tocoo(), max(len(words) - 2, 1)
    expected = (shares(slopes) * totals / exposure)[steps[cells.row], cells.col] * words[cells.row]
    pearson = np.bincount(cells.col, cells.data**2 / expected, len(totals)) - totals
    spread = np.sqrt(np.maximum(pearson / df, 1))
    margin = stdtrit(df, 0.975) * spread
    # No item is key while its own interval includes a ratio of 1.
    p = np.maximum(corrected, 2 * stdtr(df, -np.abs(score(np.zeros(len(totals)))) / spread))
    return Contrast(slopes / np.log(2), slopes_at(margin) / np.log(2), slopes_at(-margin) / np.log(2), p)
