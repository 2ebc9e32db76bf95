"""A study's results on stdout."""

from collections.abc import Iterable

from tfmeta.reports.console import print_table, printable
from tfmeta.reports.study.findings import findings
from tfmeta.reports.study.tables import (
    COMPARISON_HEADERS,
    SCORE_HEADERS,
    comparison_cells,
    design,
    score_cells,
    study_tables,
)
from tfmeta.studies.analysis import Analysis
from tfmeta.studies.cross_validation import CrossValidation


def print_cross_validation(validation: CrossValidation) -> None:
    record, analysis = validation.results.record, validation.analysis
    rows = [
        (row.track, row.name, *score_cells(row.scores), f"{score.tokens:,}", f"{score.positives:,}")
        for row in analysis.rows
        for score in row.scores.pooled
    ]
    headers = ("Track", "Model", *SCORE_HEADERS[:-1], "SD", "Tokens", "Metaphors")
    print_table(headers, rows, title=record.title, labels=2)
    if compared := [(row.track, *comparison_cells(row)) for row in analysis.rows if row.comparison]:
        title = "F1 of " + " minus ".join(f'"{condition.name}"' for condition in record.conditions)
        print_table(("Track", *COMPARISON_HEADERS), compared, title=title)
        _print_lines(findings(analysis))
    _print_lines([design(validation.results), *record.caveats])


def print_experiment(analysis: Analysis) -> None:
    record = analysis.results.record
    _print_lines([record.title, design(analysis.results), ""])
    for table in study_tables(analysis):
        print_table(table.headers, table.cells, title=table.title)
    _print_lines([*findings(analysis), *record.caveats])


def _print_lines(lines: Iterable[str]) -> None:
    print("\n".join(map(printable, lines)))
