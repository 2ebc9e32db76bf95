"""The probability from which a word is marked."""

import numpy as np

from tfmeta.corpus.model import UNLABELLED

# How firmly the calibration holds to the expected threshold: about as much as 80 uncertain words would.
PRIOR_PRECISION = 20
MIN_SLOPE = 0.1
# With fewer labels the slope is a guess as well, and the move shrinks in proportion.
MIN_WORDS_FOR_FULL_MOVE = 150
MIN_THRESHOLD, MAX_THRESHOLD = 0.02, 0.98


def implied_threshold(metaphor_weight: float) -> float:
    """Return the threshold that a class weight implies.

    A calibrated probability is best cut at half the F1, so at 1/3 for a usual model. The weight multiplies
    the odds.
    """
    return metaphor_weight / (metaphor_weight + 2)


def best_f1(gold: np.ndarray, probabilities: np.ndarray) -> float:
    """Return the highest F1 that any threshold gives."""
    labelled = gold != UNLABELLED
    rank = np.unique(probabilities[labelled], return_inverse=True)[1]
    marked, hits = (np.bincount(rank, weights)[::-1].cumsum() for weights in (None, gold[labelled] == 1))
    return float((2 * hits / (marked + hits[-1])).max())


def estimate_threshold(gold: np.ndarray, probabilities: np.ndarray, expected: float) -> float:
    """Move the `expected` threshold only as far as the labels justify.

    The threshold with the best F1 hangs on a few words. Instead, a logistic curve is fitted to all of them,
    and cut where it reaches half the best F1. Its prior is a curve that does so at `expected`.
    """
    from scipy.optimize import minimize
    from scipy.special import expit, logit

    labels = gold[gold != UNLABELLED]
    if not labels.any():
        return expected
    cut = logit(best_f1(gold, probabilities) / 2)
    margins = logit(probabilities[gold != UNLABELLED].astype(float).clip(1e-6, 1 - 1e-6)) - logit(expected)
    inputs, prior = np.stack([margins, np.ones_like(margins)], axis=1), np.array([1.0, 0.0])

    def loss_and_gradient(curve: np.ndarray) -> tuple[float, np.ndarray]:
        logits, change = cut + inputs @ curve, curve - prior
        loss = (np.logaddexp(0, logits) - labels * logits).sum() + PRIOR_PRECISION * (change @ change) / 2
        return loss, (expit(logits) - labels) @ inputs + PRIOR_PRECISION * change

    slope, shift = minimize(loss_and_gradient, prior, jac=True, bounds=[(MIN_SLOPE, None), (None, None)]).x
    move = -shift / slope * min(1, len(labels) / MIN_WORDS_FOR_FULL_MOVE)
    return float(np.clip(expit(logit(expected) + move), MIN_THRESHOLD, MAX_THRESHOLD))
