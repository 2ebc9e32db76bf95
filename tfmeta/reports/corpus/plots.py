"""The figures of a report's plots. The page draws them itself, so that every bar and point is a link."""

import math
from collections.abc import Sequence

import numpy as np

from tfmeta.analysis.comparisons import ComparisonRow

MAX_PLOTTED_GROUPS, MAX_PLOTTED_DOMAINS, MAX_TREND_PLOTS = 24, 12, 6


def largest_groups(groups: dict[str, ComparisonRow]) -> dict[str, ComparisonRow]:
    kept = set(sorted(groups, key=lambda value: -groups[value]["word_count"])[:MAX_PLOTTED_GROUPS])
    return {value: group for value, group in groups.items() if value in kept}


def axis(largest: float) -> list[float]:
    """Return round ticks from 0 to at least `largest`."""
    largest = largest or 1
    unit = 10 ** math.floor(math.log10(largest / 5))
    step = next(factor * unit for factor in (1, 2, 5, 10) if 5 * factor * unit >= largest)
    return [round(step * tick, 6) for tick in range(math.ceil(largest / step) + 1)]


def rate_axis(groups: dict[str, ComparisonRow]) -> list[float]:
    return axis(max(figure or 0 for group in groups.values() for figure in group["rate"].values()))


def plotted_domains(domains: Sequence[str], key_items: list[ComparisonRow], most: int) -> list[str]:
    """Return the key domains, and then the commonest."""
    return list(dict.fromkeys([*(row["item"] for row in key_items if row["kind"] == "domain"), *domains]))[
        :most
    ]


def domain_bars(
    groups: dict[str, ComparisonRow], domains: Sequence[str], key_items: list[ComparisonRow]
) -> ComparisonRow:
    """Return each domain's rate per 10,000 words in each group, and whether it is key there."""
    key = {(row["item"], row["group"]) for row in key_items if row["kind"] == "domain"}
    rows = {
        domain: {
            value: (10_000 * group["domains"].get(domain, 0) / group["word_count"], (domain, value) in key)
            for value, group in groups.items()
        }
        for domain in plotted_domains(domains, key_items, MAX_PLOTTED_DOMAINS)
    }
    return {
        "rows": rows,
        "largest": max((rate for row in rows.values() for rate, _ in row.values()), default=0),
    }


def trend_plot(trend: ComparisonRow, fit: ComparisonRow, domain: str | None = None) -> ComparisonRow:
    """Return the points and the fitted curve of all metaphors or a domain, in percent of the plot."""
    points, per = trend["points"].values(), 10_000 if domain else 100
    x, words = (np.array([point[key] for point in points], float) for key in ("position", "word_count"))
    counts = np.array([point["domains"].get(domain, 0) if domain else point["metaphors"] for point in points])
    rates, steps = per * counts / words, np.linspace(0, 1, 21)
    curve = per * counts.sum() / (words @ 2 ** (fit["log_ratio"] * x)) * 2 ** (fit["log_ratio"] * steps)
    top = axis(rates.max())[-1]
    return {
        "domain": domain,
        "per": per,
        "top": top,
        "p": fit["p"],
        "points": list(zip(trend["points"], 100 * x, 100 * rates / top, rates, strict=True)),
        "curve": " ".join(
            f"{100 * at:.0f},{100 - 100 * rate / top:.1f}" for at, rate in zip(steps, curve, strict=True)
        ),
    }


def trend_plots(
    trend: ComparisonRow, domains: Sequence[str], rows: list[ComparisonRow]
) -> list[ComparisonRow]:
    """Plot all metaphors, and some of the domains that `rows` has a fit for."""
    fits = {row["item"]: row for row in rows if row["kind"] == "domain"}
    fitted, key_items = [name for name in domains if name in fits], [row for row in rows if row["key"]]
    shown = plotted_domains(fitted, key_items, MAX_TREND_PLOTS - 1)
    return [trend_plot(trend, trend), *(trend_plot(trend, fits[name], name) for name in shown)]
