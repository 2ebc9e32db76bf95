"""Rows of cells from delimited text and workbooks."""

import csv
import math
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tfmeta.errors import TfmetaError, some, suggest
from tfmeta.limits import MAX_FILE_BYTES, check_cells, check_file_size
from tfmeta.texts.files import check_file, read_text
from tfmeta.texts.isolation import run_isolated

Row = tuple[int, list[str]]  # the line on which it starts, and its trimmed cells

DELIMITERS = [",", ";", "\t", "|"]
QUOTED_CELL = re.compile(r'(?<![^\t\r\n ])"(?:[^"\t]|"")++"(?![^\t\r\n ])')
SPACES_AFTER_QUOTE = re.compile(r'" ++(?![^\r\n])')
LINE = re.compile(r"[^\r\n]*+(?:\r{0,2}\n|\r)|[^\r\n]++")


def column_name(header: str) -> str:
    """Spell a header as a field: `Native Language` is `native_language`."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", header).casefold()).strip("_")


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def read_sheets(path: Path) -> list[Iterator[Row]]:
    """Return each sheet's rows, empty ones included. Delimited text has one sheet."""
    if is_workbook(path):
        return [enumerate((list(map(str.strip, row)) for row in rows), 1) for rows in read_workbook(path)]
    text = read_text(path)
    return [split_rows(text, find_delimiter(text), path)]


def find_delimiter(text: str) -> str:
    from clevercsv import Detector

    sample = "".join(text[:20_000].splitlines(keepends=True)[:30])
    dialect = Detector().detect(sample, delimiters=DELIMITERS)
    return dialect.delimiter if dialect and dialect.delimiter else ","


def split_rows(text: str, delimiter: str, path: Path, trim: bool = True) -> Iterator[Row]:
    csv.field_size_limit(MAX_FILE_BYTES)  # a cell may hold a whole book
    text = SPACES_AFTER_QUOTE.sub('"', text)
    # In tab-separated corpora a quotation mark is part of a word, unless a spreadsheet has quoted them all.
    quoted = not delimiter.isspace() or '"' not in QUOTED_CELL.sub("", text)
    reader = csv.reader(
        map(re.Match.group, LINE.finditer(text)),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    line = 1
    try:
        for cells in reader:
            yield line, list(map(str.strip, cells)) if trim else cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise TfmetaError(
            f"{path}, line {line} cannot be read as a row ({error}). Look for an unclosed quotation mark."
        ) from None


@contextmanager
def office_file(path: Path, damage: type[Exception]) -> Iterator[zipfile.ZipFile]:
    """Open a .xlsx or .docx. The size limit applies to its unpacked contents."""
    check_file(path)
    errors = (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        LookupError,
        RuntimeError,
        ValueError,
        OSError,
        damage,
    )
    try:
        with zipfile.ZipFile(path) as archive:
            check_file_size(sum(part.file_size for part in archive.infolist()), f"{path}, unpacked,")
            yield archive
    except errors:
        raise TfmetaError(
            f"{path} is damaged, has a password, or is not a {path.suffix} file. Open it and save it again."
        ) from None


def read_workbook(path: Path) -> list[list[list[str]]]:
    """Return each sheet's rows. The parser is isolated, since one far cell makes it fill a whole grid."""
    check_file(path)
    return run_isolated(parse_workbook, path, path)


def parse_workbook(path: Path) -> list[list[list[str]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    sheets = []
    with office_file(path, CalamineError), CalamineWorkbook.from_path(path) as book:
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
            check_cells(math.prod(sheet.end or (0,)), path)
            rows = [list(map(cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]
            for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
                for row in rows[top + 1 : bottom + 1]:  # a merged cell holds its value for each of its rows
                    row[left : left + 1] = rows[top][left : left + 1]
            sheets.append(rows)
    return sheets


def cell_text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def no_column(source: str, header: list[str], wanted: str) -> str:
    return (
        f'{source} has no column "{wanted}".\nIts columns are: {some(filter(None, header), 30)}.'
        + suggest(column_name(wanted), map(column_name, header))
    )
