"""A study as one HTML page that needs no other file."""

import base64

from tfmeta.reports.pages import page_template
from tfmeta.reports.study.findings import findings
from tfmeta.reports.study.mistakes import commonest_mistakes
from tfmeta.reports.study.plots import curves_plot, scores_plot
from tfmeta.reports.study.tables import design, study_tables
from tfmeta.studies.analysis import Analysis
from tfmeta.studies.study import StudyRecord


def study_page(analysis: Analysis) -> str:
    results = analysis.results
    return page_template("study.html").render(
        record=results.record,
        design=design(results),
        findings=findings(analysis),
        failures=results.failures,
        tables=[(table, _image(scores_plot(table.rows))) for table in study_tables(analysis)],
        compared=any(row.comparison for row in analysis.rows),
        curves=_image(curves_plot(results)),
        mistakes=[(one, commonest_mistakes(results, one.name, one.base)) for one in results.record.corpora],
        changes=_changes(results.record),
    )


def _image(svg: str) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


def _changes(record: StudyRecord) -> list[dict[str, object]]:
    """Return where each condition's recipe differs from the first one's."""
    first = record.conditions[0].recipe
    return [
        {key: value for key, value in one.recipe.items() if value != first[key]} for one in record.conditions
    ]
