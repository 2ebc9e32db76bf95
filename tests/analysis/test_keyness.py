import numpy as np
import pytest
from scipy.sparse import csr_array

from tfmeta.analysis.keyness import compare_parts, compare_texts

GROUP = np.repeat([[1.0, 0.0]], [10, 20], axis=1)


def bursty_counts(rng, words, items=25):
    """Each text has its own liking for each item, as real texts have."""
    return rng.poisson(
        np.outer(words, np.geomspace(1e-3, 1e-2, items)) * rng.gamma(2, 0.5, (len(words), items))
    )


def test_the_log_ratio_is_that_of_the_pooled_rates_and_absence_counts_as_a_half():
    counts, words = csr_array([[6.0, 3], [10, 5], [2, 0], [2, 0]]), np.array([100, 300, 150, 250])
    (found,) = compare_texts(counts, words, np.array([[1.0, 1, 0, 0]]))
    assert found.log_ratio == pytest.approx([2, 4], abs=1e-5)
    assert (found.low < found.log_ratio).all() and (found.log_ratio < found.high).all()


def test_a_trend_is_the_ratio_between_the_ends_of_the_scale():
    counts = csr_array(10.0 * 2 ** np.arange(11)[:, None])
    (found,) = compare_texts(counts, np.full(11, 10**6), np.linspace(0, 1, 11)[None])
    assert found.log_ratio == pytest.approx([10], abs=1e-4) and found.p < 0.01


@pytest.mark.parametrize("lengths", [(2000, 2000), (4000, 1000), (1000, 4000)])
def test_groups_that_differ_by_chance_or_in_length_seldom_have_a_key_item(lengths):
    rng, words = np.random.default_rng(0), np.repeat(lengths, [10, 20])
    runs = (compare_texts(csr_array(bursty_counts(rng, words) * 1.0), words, GROUP) for _ in range(100))
    assert sum(found.p.min() < 0.05 for (found,) in runs) <= 10


def test_a_groups_habit_is_key_and_one_texts_obsession_is_not():
    words = np.full(30, 2000)
    counts = bursty_counts(np.random.default_rng(1), words) * 1.0
    counts[:10, 0] += 12
    counts[3, 1] += 120
    (found,) = compare_texts(csr_array(counts), words, GROUP)
    assert np.flatnonzero(found.p < 0.05).tolist() == [0] and found.low[0] > 0


@pytest.mark.parametrize("whole_texts", [False, True])
def test_a_topics_domain_is_found_within_texts_and_between_them(whole_texts):
    rng = np.random.default_rng(2)
    inside = np.repeat([1000, 0], 30) if whole_texts else np.full(60, 300)
    counts = [bursty_counts(rng, words) * 1.0 for words in (inside, 1000 - inside)]
    counts[0][inside > 0, 0] += 3
    found = compare_parts(list(map(csr_array, counts)), [inside, 1000 - inside])
    assert np.flatnonzero(found.p < 0.05).tolist() == [0]
