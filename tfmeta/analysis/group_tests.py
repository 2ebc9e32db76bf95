"""Do groups of texts differ? A t-test for two groups, a one-way ANOVA for more."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import combinations
from typing import Any

import numpy as np

from tfmeta.scoring.comparison import holm

# Beyond this, pairs are too many to read.
MAX_PAIRED_GROUPS = 20


@dataclass(frozen=True)
class GroupTest:
    name: str
    groups: list[str]
    # t, with the sign of the first group's mean minus the second's, or F.
    statistic: float
    df: list[float]
    p: float
    effect_name: str
    effect: float


@dataclass(frozen=True)
class NoTest:
    reason: str


def compare_groups(samples: Mapping[str, np.ndarray], equal_variances: bool = False) -> GroupTest | NoTest:
    """Test the groups that have a spread to estimate: those of two texts or more."""
    samples = {name: sample for name, sample in samples.items() if len(sample) > 1}
    if len(samples) < 2:
        return NoTest("it needs two groups of at least two texts")
    constant = [name for name, sample in samples.items() if np.ptp(sample) == 0]
    if len(constant) == len(samples):
        return NoTest("the texts within each group all have the same figure")
    if len(samples) == 2:
        return _t_test(samples, equal_variances)
    if constant and not equal_variances:
        return NoTest(
            f'the texts of "{constant[0]}" all have the same figure, which only --test student can take'
        )
    return _anova(samples, equal_variances)


def compare_pairs(samples: Mapping[str, np.ndarray], equal_variances: bool = False) -> list[dict[str, Any]]:
    """Return the t-test of each pair of groups that has one, with p corrected by Holm's method."""
    names = [name for name, sample in samples.items() if len(sample) > 1]
    pairs = combinations(names if len(names) <= MAX_PAIRED_GROUPS else (), 2)
    results = (compare_groups({name: samples[name] for name in pair}, equal_variances) for pair in pairs)
    tests = [test for test in results if isinstance(test, GroupTest)]
    return [asdict(test) | {"p": p} for test, p in zip(tests, holm([test.p for test in tests]), strict=True)]


def _t_test(samples: Mapping[str, np.ndarray], equal_variances: bool) -> GroupTest:
    from scipy import stats

    first, second = samples.values()
    # From summaries, because `ttest_ind` warns of lost precision when one group is constant.
    summaries = [
        figure for group in (first, second) for figure in (group.mean(), group.std(ddof=1), len(group))
    ]
    result = stats.ttest_ind_from_stats(*summaries, equal_var=equal_variances)
    sizes = np.array([len(first), len(second)])
    variances = np.array([first.var(ddof=1), second.var(ddof=1)])
    pooled_df = sizes.sum() - 2
    welch_df = (variances / sizes).sum() ** 2 / ((variances / sizes) ** 2 / (sizes - 1)).sum()
    cohens_d = (first.mean() - second.mean()) / np.sqrt(variances @ (sizes - 1) / pooled_df)
    return GroupTest(
        "Student's t-test" if equal_variances else "Welch's t-test",
        list(samples),
        float(result.statistic),
        [float(pooled_df if equal_variances else welch_df)],
        float(result.pvalue),
        "Cohen's d",
        float(cohens_d),
    )


def _anova(samples: Mapping[str, np.ndarray], equal_variances: bool) -> GroupTest:
    from scipy import stats

    result = stats.f_oneway(*samples.values(), equal_var=equal_variances)
    sizes = np.array([len(sample) for sample in samples.values()])
    variances = np.array([sample.var(ddof=1) for sample in samples.values()])
    if equal_variances:
        df = sizes.sum() - len(sizes)
    else:
        # SciPy does not return the degrees of freedom that a report must state.
        weights = sizes / variances
        df = (len(sizes) ** 2 - 1) / (3 * ((1 - weights / weights.sum()) ** 2 / (sizes - 1)).sum())
    total = np.concatenate(list(samples.values())).var() * sizes.sum()
    return GroupTest(
        "one-way ANOVA" if equal_variances else "Welch's ANOVA",
        list(samples),
        float(result.statistic),
        [len(sizes) - 1.0, float(df)],
        float(result.pvalue),
        "eta squared",
        float(1 - variances @ (sizes - 1) / total),
    )
