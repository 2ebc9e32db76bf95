"""The report on the metaphors of a corpus: `tfmeta report`."""

from tfmeta.reports.corpus.building import report
from tfmeta.reports.corpus.files import Report

__all__ = ["Report", "report"]
