"""Tables of results: a list of cells for each column, which `pandas.DataFrame` takes as it is."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import compress
from typing import Any

from tfmeta.corpus.metadata import field_names
from tfmeta.corpus.model import Corpus

Columns = dict[str, list[Any]]


def make_table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> Columns:
    cells = list(zip(*rows, strict=True)) or [()] * len(columns)
    return {name: list(column) for name, column in zip(columns, cells, strict=True)}


def table_rows(table: Columns) -> Iterator[Sequence[Any]]:
    """Yield the header, and then each row."""
    yield list(table)
    yield from zip(*table.values(), strict=True)


def select_rows(table: Columns, kept: Iterable[bool]) -> Columns:
    kept = list(kept)
    return {name: list(compress(column, kept)) for name, column in table.items()}


def table_records(table: Columns) -> list[dict[str, Any]]:
    return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]


def metadata_columns(corpus: Corpus, texts: Sequence[int], taken: Collection[str]) -> Columns:
    """Return each field's value for each of the texts. A field whose name is `taken` gets a prefix."""
    return {
        f"metadata_{field}" if field in taken else field: [
            corpus.texts[text].metadata.get(field, "") for text in texts
        ]
        for field in field_names(corpus)
    }
