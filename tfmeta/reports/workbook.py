"""Excel workbooks in which text stays text: no cell becomes a formula, a date or a link."""

import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from tfmeta.errors import TfmetaError

# Excel's own limits.
MAX_ROWS = 2**20
MAX_COLUMNS = 2**14
MAX_CELL_CHARACTERS = 2**15 - 1

Rows = Iterable[Sequence[object]]


def write_workbook(file: Path | IO[bytes], sheets: Mapping[str, Rows]) -> None:
    """Write a workbook. A string becomes a text cell, a number a numeric one, and None an empty one.

    Args:
        file: A path, or a stream that is open for writing bytes.
        sheets: The rows of each sheet, by its name. The first row is the header. Rows are not held in memory.

    Example:
        >>> import io
        >>> write_workbook(io.BytesIO(), {"texts": [["id", "words"], ["007", 250]]})
    """
    import xlsxwriter

    with tempfile.TemporaryDirectory() as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "nan_inf_to_errors": True, "use_zip64": True}
        try:
            with xlsxwriter.Workbook(file, options) as book:
                for name, rows in sheets.items():
                    _write_sheet(book, name, rows)
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None  # the OSError that it wraps


def _write_sheet(book: Any, name: str, rows: Rows) -> None:
    sheet = book.add_worksheet(name)
    sheet.freeze_panes(1, 0)
    # The format "@" keeps a cell text when someone edits it.
    header, text = book.add_format({"num_format": "@", "bold": True}), book.add_format({"num_format": "@"})
    for row, cells in enumerate(rows):
        if row >= MAX_ROWS or len(cells) > MAX_COLUMNS:
            raise TfmetaError(
                f"A sheet of a workbook holds at most {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns, "
                f'and "{name}" needs more. Write CSV, or split the input.'
            )
        style = text if row else header
        for column, cell in enumerate(cells):
            if not row:
                sheet.set_column(column, column, max(len(str(cell)) + 3, 12))
            if not isinstance(cell, str):
                if cell is not None:
                    sheet.write_number(row, column, cell + 0)  # type: ignore[operator]  # True is written as 1
            elif len(cell) > MAX_CELL_CHARACTERS:
                raise TfmetaError(
                    f"A cell of a workbook holds at most {MAX_CELL_CHARACTERS:,} characters, and the one "
                    f"that starts {cell[:30]!r} has {len(cell):,}. Write CSV, or shorten it."
                )
            elif cell.startswith("<r>") and cell.endswith("</r>"):  # XlsxWriter would copy it in as XML
                sheet.write_rich_string(row, column, cell[0], cell[1], cell[2:], style)
            elif cell:
                sheet.write_string(row, column, cell, style)
