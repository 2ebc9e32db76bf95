"""What a study found, in plain words."""

from collections.abc import Iterator

from tfmeta.reports.console import counted, format_p, percent
from tfmeta.reports.study.tables import ScoreTable, points, study_tables
from tfmeta.scoring.comparison import Comparison
from tfmeta.studies.analysis import SIGNIFICANCE, Analysis, Contrast, ScoreRow

UNCORRECTED = (
    '"May be" marks a difference whose interval excludes 0, but whose corrected p is not below 0.05. '
    "Among so many comparisons it can be chance, and more seeds would help to tell."
)


def findings(analysis: Analysis) -> list[str]:
    results = analysis.results
    lines = [
        f"On {table.place}, {line}"
        for table in study_tables(analysis)
        for line in (*_seen_in(table), *_found_in(table), *_contrasted(table))
    ]
    tested: list[ScoreRow | Contrast] = [*analysis.rows, *analysis.contrasts]
    if any(one.p_holm and one.comparison and one.comparison.p < SIGNIFICANCE <= one.p_holm for one in tested):
        lines.append(UNCORRECTED)
    if len(results.record.seeds) == 1 and any(row.comparison for row in analysis.rows):
        lines.append("With one seed, the intervals cover the choice of texts but not the noise between runs.")
    elif single := [f'"{one.name}"' for one in results.complete if one.source and len(one.runs) == 1]:
        lines.append(
            f"The intervals do not cover the noise between runs of {', '.join(single)}: one run is given."
        )
    if unfinished := [one.name for one in results.record.conditions if one not in results.complete]:
        lines.append(f"Left out, as some of their runs did not finish: {', '.join(unfinished)}.")
    return lines


def _seen_in(table: ScoreTable) -> Iterator[str]:
    for row in table.rows:
        if row.has_seen:
            yield f'"{row.name}" has seen some of the tested sentences, so comparisons favour it.'


def _found_in(table: ScoreTable) -> Iterator[str]:
    base, baseline = table.rows[0], table.rows[-1]
    if base.role != "base":
        return
    compared = [(row, row.comparison) for row in table.rows if row.comparison and row.role == "condition"]
    if not compared:
        f1, floor = (percent(row.scores.as_json()["f1"]) for row in (base, baseline))
        yield f'"{base.name}" has an F1 of {f1}, and "{baseline.name}" has {floor}.'
    for row, comparison in compared:
        if comparison.p < SIGNIFICANCE and row.p_holm is not None:
            yield _verdict(row.name, base.name, comparison, row.p_holm)
    if undecided := [comparison for _, comparison in compared if comparison.p >= SIGNIFICANCE]:
        low, high = min(one.low for one in undecided), max(one.high for one in undecided)
        yield (
            f'no {"other " * (len(undecided) < len(compared))}difference from "{base.name}" was detectable. '
            f"Differences from {points(low)} to {points(high)} points of F1 are not ruled out."
        )
    for row in table.rows:
        if row.role == "noise" and row.comparison:
            yield f'new seeds alone changed "{base.name}" by {_difference(row.comparison)}.'


def _contrasted(table: ScoreTable) -> Iterator[str]:
    base = next((row.name for row in table.rows if row.role == "base"), None)
    # A contrast with the base has been reported with the other conditions.
    contrasts = [one for one in table.contrasts if base not in (one.name, one.against)]
    for one in contrasts:
        if one.comparison.p < SIGNIFICANCE:
            yield _verdict(one.name, one.against, one.comparison, one.p_holm)
    if undecided := sum(one.comparison.p >= SIGNIFICANCE for one in contrasts):
        yield f"{undecided} of {counted(len(contrasts), 'further contrast')} showed no detectable difference."


def _verdict(name: str, other: str, comparison: Comparison, p_holm: float) -> str:
    verb = "is" if p_holm < SIGNIFICANCE else "may be"
    return (
        f'"{name}" {verb} {"better" if comparison.difference > 0 else "worse"} than "{other}": '
        f"{_difference(comparison)}, with a corrected p of {format_p(p_holm)}."
    )


def _difference(comparison: Comparison) -> str:
    interval = f"{points(comparison.low)} to {points(comparison.high)}"
    return f"{points(comparison.difference)} points of F1 (95% interval {interval})"
