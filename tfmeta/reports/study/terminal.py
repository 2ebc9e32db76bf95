"""A study's results on stdout."""

from collections.abc import Iterable

from tfmeta.reports.console import print_table, printable
from tfmeta.reports.study.findings import findings
from tfmeta.reports.study.tables import SCORE_HEADERS, design, score_cells, study_tables
from tfmeta.studies.analysis import BASELINE, Analysis
from tfmeta.studies.cross_validation import CrossValidation


def print_cross_validation(validation: CrossValidation) -> None:
    record = validation.results.record
    recipe = record.conditions[0]
    model = " + ".join([recipe.name, *recipe.recipe["metadata"]])
    rows = [
        (track, name, *score_cells(scores), f"{scores.pooled[0].tokens:,}", f"{scores.pooled[0].positives:,}")
        for track in validation.tracks
        for name, scores in ((model, validation.tracks[track]), (BASELINE, validation.baseline[track]))
    ]
    headers = ("Track", "Model", *SCORE_HEADERS[:-1], "SD", "Tokens", "Metaphors")
    print_table(headers, rows, title=record.title, labels=2)
    _print_lines([design(validation.results), *record.caveats])


def print_experiment(analysis: Analysis) -> None:
    record = analysis.results.record
    _print_lines([record.title, design(analysis.results), ""])
    for table in study_tables(analysis):
        print_table(table.headers, table.cells, title=table.title)
    _print_lines([*findings(analysis), *record.caveats])


def _print_lines(lines: Iterable[str]) -> None:
    print("\n".join(map(printable, lines)))
