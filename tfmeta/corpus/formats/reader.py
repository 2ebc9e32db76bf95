"""What the reader of a corpus format is given, and what it provides."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tfmeta.corpus.building import CorpusBuilder
from tfmeta.corpus.formats.tables import Column, CorpusSheet, CorpusTable, RowValues, open_sheets
from tfmeta.errors import TfmetaError, some
from tfmeta.texts.files import read_start
from tfmeta.texts.tables import column_name, is_workbook


class CorpusFile:
    """A file of unknown format. What one reader looks at is kept for the next."""

    def __init__(self, path: Path) -> None:
        self.path, self.ending = path, path.suffix.lower()

    @cached_property
    def start(self) -> str:
        return "" if is_workbook(self.path) else read_start(self.path)

    @cached_property
    def sheets(self) -> list[CorpusSheet]:
        return open_sheets(self.path, self.start)


@dataclass(frozen=True)
class Reader:
    recognises: Callable[[CorpusFile], bool]
    read: Callable[[CorpusFile, CorpusBuilder], None]
    # File endings of its own, besides those of text, tables and JSON lines.
    endings: tuple[str, ...] = ()
    # The columns that a table needs, for the message about a file that lacks some.
    columns: Mapping[str, Column] = field(default_factory=dict)
    # Whether the shared task's token lists count its words.
    has_token_lists: bool = False
    # Whether its sentences may be as they were written, with the punctuation still on the words.
    may_be_prose: bool = False
    # Whether it marks only the metaphors, so that a file without a mark is unlabelled.
    marks_only: bool = False


def table_reader(
    columns: Mapping[str, Column],
    read: Callable[[Iterable[RowValues], CorpusBuilder], None],
    fits: Callable[[CorpusTable], bool] = lambda table: True,
    **properties: bool,
) -> Reader:
    """Make the reader of a CSV, XLSX or JSONL file that is known by its columns.

    Args:
        columns: The columns, by the key that each gets in a record.
        read: Adds the records' sentences to the builder.
        fits: A further test of a table that has the columns.
        properties: Further fields of the `Reader`.
    """

    def tables(file: CorpusFile) -> list[CorpusTable]:
        found = (next(filter(fits, sheet.tables(columns)), None) for sheet in file.sheets)
        return [table for table in found if table]

    def read_file(file: CorpusFile, builder: CorpusBuilder) -> None:
        table, *others = tables(file)
        if others:
            raise TfmetaError(
                f"{file.path} has a corpus on each of {len(others) + 1} sheets. Save each as its own file."
            )
        read(table.records(), builder)

    return Reader(lambda file: bool(tables(file)), read_file, (), columns, **properties)


def unknown_format(file: CorpusFile, readers: Iterable[Reader]) -> TfmetaError:
    """Say why no reader recognises a file."""
    top = [cells for sheet in file.sheets for _, cells in sheet.top]
    if damage := next((sheet.damage for sheet in file.sheets if sheet.damage), None):
        return damage
    if not (top or file.start.strip()):
        return TfmetaError(f"{file.path} is empty. Check that it was saved in full.")
    layouts = [[key for key, column in reader.columns.items() if not column.optional] for reader in readers]
    pairs = [(keys, {*map(column_name, cells)}) for cells in top for keys in layouts]
    near = [(keys, names) for keys, names in pairs if 1 < len(names.intersection(keys)) < len(keys)]
    if near:
        keys, names = max(near, key=lambda pair: len(pair[1].intersection(pair[0])) / len(pair[0]))
        return TfmetaError(
            f"{file.path} has no column {some(key for key in keys if key not in names)}. "
            f"The nearest corpus format has the columns {', '.join(keys)}."
        )
    first = top[0] if top else [file.start.lstrip().partition("\n")[0]]
    return TfmetaError(
        f"{file.path} is not a corpus in a format that tfmeta reads: it starts with "
        f"{some(repr(cell[:30]) for cell in first)}. A corpus has a label for each word, 1 for a metaphor "
        "and 0 otherwise: a word and its label on each line, say, or lists in the columns tokens and labels."
    )
