"""The reports that a study's folder holds."""

import csv
import io
import json
import logging
from typing import Any

from tfmeta.corpus.cells import guard
from tfmeta.reports.study.findings import findings
from tfmeta.reports.study.latex import study_latex
from tfmeta.reports.study.page import study_page
from tfmeta.studies.analysis import Analysis
from tfmeta.studies.run_folder import saving

logger = logging.getLogger(__name__)

CSV_COLUMNS = (
    *("corpus", "track", "condition", "role", "precision", "recall", "f1", "f1_mean", "f1_sd"),
    *("tokens", "positives", "difference", "low", "high", "p", "p_holm"),
)


def study_json(analysis: Analysis) -> dict[str, Any]:
    record = analysis.results.record
    return {
        **record.model_dump(mode="json", exclude={"format", "conditions"}),
        "seeds": list(record.conditions[0].runs),
        "findings": findings(analysis),
        "rows": [row.as_json() for row in analysis.rows],
        "failures": dict(analysis.results.failures),
    }


def study_csv(analysis: Analysis) -> str:
    lines = io.StringIO()
    writer = csv.DictWriter(lines, CSV_COLUMNS, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    for row in analysis.rows:
        values = row.as_json()
        names = {key: guard(values[key]) for key in ("corpus", "track", "condition")}
        writer.writerow(values | names | (values["comparison"] or {}))
    return lines.getvalue()


def write_reports(analysis: Analysis) -> None:
    folder = analysis.results.folder
    assert folder is not None
    for name, text in {
        "results.json": json.dumps(study_json(analysis), indent=2) + "\n",
        "results.csv": "\ufeff" + study_csv(analysis),  # the mark tells spreadsheets that it is UTF-8
        "results.tex": study_latex(analysis),
        "report.html": study_page(analysis),
    }.items():
        with saving(folder / name) as draft:
            draft.write_text(text, encoding="utf-8")
    logger.info("The report is %s, beside the tables as CSV, JSON and LaTeX.", folder / "report.html")
