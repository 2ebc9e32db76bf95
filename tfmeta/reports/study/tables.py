"""The cells of a study's tables, shared by the terminal, LaTeX and HTML."""

from dataclasses import dataclass

from tfmeta.reports.console import counted, format_p, percent
from tfmeta.studies.analysis import Analysis, ScoreRow
from tfmeta.studies.results import Results, TrackScores

SCORE_HEADERS = ("Precision", "Recall", "F1", "SD of runs")
COMPARISON_HEADERS = ("Difference", "95% interval", "p (Holm)")


@dataclass(frozen=True)
class ScoreTable:
    corpus: str
    track: str
    place: str
    title: str
    headers: tuple[str, ...]
    rows: list[ScoreRow]
    cells: list[tuple[str, ...]]


def points(difference: float) -> str:
    return f"{100 * difference:+z.1f}"


def score_cells(scores: TrackScores) -> tuple[str, ...]:
    summary = scores.as_json()
    spread = percent(summary["f1_sd"]) if len(scores.folds) > 1 else ""
    return *(percent(summary[name]) for name in ("precision", "recall", "f1")), spread


def design(results: Results) -> str:
    """Say in a sentence how the scores came about."""
    record = results.record
    folds = f"{record.folds} folds"
    if record.test_folds < record.folds:
        folds = f"{record.test_folds} of {folds}"
    seeds = counted(len(record.conditions[0].runs), "seed")
    return f"Tested on {folds}, split by {record.split}, with {seeds}. Scores are percent and pool the folds."


def study_tables(analysis: Analysis) -> list[ScoreTable]:
    folded = analysis.results.folded
    compared = any(row.comparison for row in analysis.rows)
    headers = ("Condition", *SCORE_HEADERS, *COMPARISON_HEADERS * compared)
    tables = []
    for (corpus, track), rows in analysis.tables.items():
        named = folded[corpus].corpus.name
        place = f"{corpus}, {track}" if len(folded) > 1 else track
        score = rows[0].scores.pooled[0]
        title = f"{place} ({named}): {counted(score.tokens, 'token')}, {counted(score.positives, 'metaphor')}"
        cells = [(row.name, *score_cells(row.scores), *comparison_cells(row))[: len(headers)] for row in rows]
        tables.append(ScoreTable(corpus, track, place, title, headers, rows, cells))
    return tables


def comparison_cells(row: ScoreRow) -> tuple[str, str, str]:
    if row.comparison is None:
        return "base" if row.role == "base" else "", "", ""
    interval = f"{points(row.comparison.low)} to {points(row.comparison.high)}"
    return (
        points(row.comparison.difference),
        interval,
        "noise" if row.p_holm is None else format_p(row.p_holm),
    )
