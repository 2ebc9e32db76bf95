import numpy as np
import pytest
from scipy import stats

from tfmeta.analysis.group_tests import NoTest, compare_groups, compare_pairs


def sample(size, mean, deviation):
    return mean + deviation * stats.zscore(np.arange(size), ddof=1)


def test_students_t_on_the_papers_summary_figures():
    found = compare_groups({"high": sample(95, 13.98, 8.23), "medium": sample(85, 9.55, 5.96)}, True)
    assert found.statistic == pytest.approx(4.1, abs=0.02)
    assert found.df == [178]
    assert found.effect == pytest.approx(found.statistic * np.sqrt(1 / 95 + 1 / 85))


@pytest.mark.parametrize("equal_variances", [True, False])
def test_t_tests_equal_scipy(equal_variances):
    samples = {"a": sample(9, 5, 3), "b": sample(20, 7, 1)}
    found = compare_groups(samples, equal_variances)
    expected = stats.ttest_ind(*samples.values(), equal_var=equal_variances)
    assert (found.statistic, found.p, *found.df) == pytest.approx((*expected, expected.df))


@pytest.mark.parametrize("equal_variances", [True, False])
def test_anova_reports_the_degrees_of_freedom_behind_its_p(equal_variances):
    samples = {"a": sample(9, 5, 3), "b": sample(20, 7, 1), "c": sample(6, 6, 2), "alone": np.array([99])}
    found = compare_groups(samples, equal_variances)
    assert found.groups == ["a", "b", "c"]
    assert stats.f.sf(found.statistic, *found.df) == pytest.approx(found.p)
    classic = stats.f_oneway(*(samples[name] for name in found.groups)).statistic
    assert found.effect == pytest.approx(2 * classic / (2 * classic + 32))


@pytest.mark.parametrize(
    "samples", [{"a": [1, 2], "b": [3]}, {"a": [1, 1], "b": [2, 2]}, {"a": [1, 1], "b": [1, 2], "c": [2, 4]}]
)
def test_an_undefined_test_gives_a_reason_and_no_number(samples):
    assert isinstance(compare_groups({name: np.array(values) for name, values in samples.items()}), NoTest)


def test_pairs_are_t_tests_corrected_by_holms_method():
    samples = {"a": sample(9, 5, 3), "b": sample(20, 9, 1), "c": sample(6, 6, 2), "alone": np.array([99])}
    pairs = compare_pairs(samples)
    assert [pair["groups"] for pair in pairs] == [["a", "b"], ["a", "c"], ["b", "c"]]
    plain = [stats.ttest_ind(*map(samples.get, pair["groups"]), equal_var=False).pvalue for pair in pairs]
    assert [pair["p"] for pair in pairs] == pytest.approx([3 * plain[0], plain[1], 2 * plain[2]])
