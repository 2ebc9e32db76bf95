import numpy as np
import pytest
from scipy.special import expit, logit

from tfmeta.scoring.metrics import score
from tfmeta.scoring.thresholds import best_f1, estimate_threshold, implied_threshold


def sample(size, seed, mean=0.0, bias=0.0):
    """Labels, and a model's probabilities whose logits are `bias` too high."""
    rng = np.random.default_rng(seed)
    logits = rng.normal(mean, 2, size)
    return (rng.random(size) < expit(logits)).astype(int), expit(logits + bias)


def test_best_f1_is_that_of_the_best_threshold_and_ignores_unlabelled_words():
    gold, probabilities = sample(200, 0)
    gold[::7], probabilities = -1, probabilities.round(1)
    assert best_f1(gold, probabilities) == max(score(gold, probabilities >= cut).f1 for cut in probabilities)


def test_sixty_words_hardly_move_the_threshold():
    thresholds = [estimate_threshold(*sample(60, seed, bias=np.log(2)), 0.5) for seed in range(100)]
    assert np.std(thresholds) < 0.04 and np.mean(thresholds) == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize(("mean", "bias"), [(-5, 0), (-2, 2), (-2, -1.5)])
def test_many_words_move_it_to_the_best(mean, bias):
    gold, probabilities = sample(50_000, 0, mean, bias)
    half_f1 = best_f1(gold, probabilities) / 2
    assert estimate_threshold(gold, probabilities, 0.5) == pytest.approx(
        expit(logit(half_f1) + bias), abs=0.02
    )


def test_without_a_metaphor_it_stays():
    assert estimate_threshold(np.array([0, 0, -1]), np.array([0.0, 0.6, 1.0]), 0.4) == 0.4


def test_a_class_weight_multiplies_the_odds():
    assert [implied_threshold(weight) for weight in (1, 2, 6)] == pytest.approx([1 / 3, 0.5, 0.75])
