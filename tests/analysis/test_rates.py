import numpy as np
import pytest
from scipy import stats

from tfmeta.analysis.rates import RateCorrection, pooled_rate, rate_differences

FIRST, SECOND = np.array([10, 45, 22, 80, 31]), np.array([90, 60, 150, 120, 75, 99])


def rate(counts):
    return pooled_rate(counts, np.full(len(counts), 1000))


def test_for_texts_of_one_length_the_interval_is_students_and_the_test_is_welchs():
    interval = rate(FIRST).interval()
    expected = stats.ttest_1samp(FIRST / 10, 0).confidence_interval()
    assert (interval["low"], interval["high"]) == pytest.approx(tuple(expected))
    (difference,) = rate_differences({"a": rate(FIRST), "b": rate(SECOND)})
    assert difference["p"] == pytest.approx(stats.ttest_ind(FIRST, SECOND, equal_var=False).pvalue)


def test_one_text_has_no_interval_and_equal_texts_have_one():
    assert rate(np.array([30])).interval() == {"estimate": 3, "low": None, "high": None}
    assert rate(np.array([30, 30])).interval()["high"] > 4


@pytest.mark.parametrize("is_informative", [True, False])
def test_corrected_intervals_cover_the_truth_whatever_the_model(is_informative):
    rng = np.random.default_rng(0)
    words = rng.integers(5, 30, 3000)
    truth = rng.binomial(words, 0.1)
    expected = 1.3 * truth + rng.random(3000) if is_informative else 5 * rng.random(3000)
    true_rate, everything, covered, widths = 100 * truth.sum() / words.sum(), np.ones(3000, bool), [], []
    for _ in range(600):
        sample = rng.choice(3000, 200, replace=False)
        corrected, alone = (
            RateCorrection(model, words, sample, truth[sample]).rate(everything).interval()
            for model in (expected, np.zeros(3000))
        )
        covered.append(corrected["low"] <= true_rate <= corrected["high"])
        widths.append((corrected["high"] - corrected["low"]) / (alone["high"] - alone["low"]))
    assert 0.92 < np.mean(covered) < 0.98
    assert np.mean(widths) < (0.4 if is_informative else 1.01)


def test_a_full_review_gives_its_own_rate_and_a_tiny_one_gives_none():
    correction = RateCorrection(np.arange(40.0) % 3, np.full(40, 10), np.arange(40), np.arange(40.0) % 2)
    assert list(correction.rate(np.ones(40, bool)).interval().values()) == pytest.approx([5, 5, 5])
    assert correction.rate(np.arange(40) < 10) is None
