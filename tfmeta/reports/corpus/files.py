"""A finished report, and the files that it writes."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from tfmeta.analysis.divisions import Division
from tfmeta.analysis.domains import DomainLexicon
from tfmeta.analysis.marks import MarkedCorpus
from tfmeta.analysis.results import CorpusReport
from tfmeta.analysis.samples import random_order
from tfmeta.analysis.tables import Columns, table_rows
from tfmeta.corpus.model import UNLABELLED
from tfmeta.corpus.tagged import TaggedSentence
from tfmeta.errors import TfmetaError
from tfmeta.reports.corpus.findings import findings
from tfmeta.reports.corpus.page import render_page
from tfmeta.reports.statistics import write_csv
from tfmeta.reports.workbook import MAX_ROWS, Rows, write_workbook
from tfmeta.reports.writers import Output
from tfmeta.reports.writers.tables import csv_table, xlsx_table
from tfmeta.storage import atomic_file

PAGE, WORKBOOK = "report.html", "report.xlsx"
FILES = (PAGE, WORKBOOK, "metaphors.csv", "lemmas.csv", "domains.csv", "keyness.csv", "texts.csv")
SAMPLE_FILES = ("sample.csv", "sample.xlsx")


class Report:
    """What `tfmeta.report` returns.

    Attributes:
        summary: What `tfmeta report --json` prints.
        tables: `metaphors`, `lemmas`, `domains`, `keyness` and `texts`. Each maps a column to its cells.
        findings: The findings, as sentences.

    Example:
        >>> import tfmeta
        >>> tfmeta.report(tfmeta.read_corpus()).summary["texts"]
        54
    """

    def __init__(
        self,
        marked: MarkedCorpus,
        results: CorpusReport,
        divisions: Sequence[Division],
        lexicon: DomainLexicon,
        marker: str,
    ) -> None:
        self._marked, self._results, self._divisions = marked, results, divisions
        self._lexicon, self._marker = lexicon, marker
        self.summary, self.tables = results.summary, results.tables
        self.findings = [str(finding) for finding in findings(results)]

    def save(self, folder: Path | str, overwrite: bool = False, sample: int = 0) -> Path:
        """Write the page, the workbook and the CSV files, and return the page's path.

        Args:
            folder: Where to write them. Its other files are left alone.
            overwrite: Whether to replace the files of an earlier report.
            sample: How many random sentences to write to `sample.csv` and `sample.xlsx`, for review.
        """
        folder = Path(folder).expanduser()
        check_sample_files(folder, sample)
        if not overwrite and (taken := [name for name in FILES if (folder / name).exists()]):
            raise TfmetaError(f"{folder / taken[0]} exists. Pass overwrite=True to replace it.")
        # No file replaces an older one until all are written.
        with ExitStack() as stack:
            drafts = {name: stack.enter_context(atomic_file(folder / name, overwrite)) for name in FILES}
            page = render_page(
                self._marked.corpus, self._results, self._divisions, self._lexicon, self._marker
            )
            drafts[PAGE].write_text(page, encoding="utf-8")
            write_workbook(drafts[WORKBOOK], {name: _sheet(name, each) for name, each in self.tables.items()})
            for name, cells in self.tables.items():
                write_csv(drafts[f"{name}.csv"], cells)
            if sample:
                table, book = (
                    stack.enter_context(atomic_file(folder / name, False)) for name in SAMPLE_FILES
                )
                sentences, output = list(self._sample(sample)), Output(self.summary["words"], None, (), False)
                table.write_bytes("".join(csv_table(sentences, output)).encode("utf-8-sig"))
                book.write_bytes(b"".join(xlsx_table(sentences, output)))
        return folder / PAGE

    def _sample(self, size: int) -> Iterator[TaggedSentence]:
        marked, corpus = self._marked, self._marked.corpus
        marks = corpus.labels == 1 if marked.predicted is None else marked.predicted
        probabilities = marks if marked.probabilities is None else marked.probabilities
        for index in random_order(corpus, self._results.sentences)[:size]:
            sentence, text = corpus.sentences[index], corpus.texts[corpus.text_of_sentence[index]]
            tokens = slice(corpus.starts[index], corpus.starts[index] + len(sentence.words))
            blank = replace(sentence, labels=(UNLABELLED,) * len(sentence.words))
            yield TaggedSentence(text.id, blank, probabilities[tokens].tolist(), marks[tokens].tolist())


def _sheet(name: str, table: Columns) -> Rows:
    if max(map(len, table.values())) < MAX_ROWS:
        return table_rows(table)
    return [[f"This table has more rows than a sheet holds. It is in {name}.csv."]]


def check_sample_files(folder: Path, sample: int) -> None:
    for path in (folder / name for name in SAMPLE_FILES if sample):
        if path.exists():
            raise TfmetaError(
                f"{path} may hold your corrections, so it is never replaced. Move it, or leave out --sample."
            )
