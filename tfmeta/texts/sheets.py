"""A table of texts as a header and rows, whichever kind of file holds it."""

import json
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tfmeta.errors import TfmetaError
from tfmeta.limits import check_cells
from tfmeta.texts.files import read_blocks, read_json_lines
from tfmeta.texts.tables import Row, column_name, find_delimiter, read_workbook, split_rows

TEXT_HEADER = re.compile(
    r"(\w+_)?(te?xt|essay|answer|response|content|body|tweet|post|message|comment|review|sentence|utterance"
    r"|transcript|abstract|speech|story|paragraph|passage)s?(_?[0-9]+)?"
)
HALF_CHARACTER = re.compile("[\ud800-\udfff]")  # JSON can spell one, as in a tweet that was cut short
MAX_TITLE_ROWS = 20
SAMPLE_ROWS = 1000


@dataclass(frozen=True)
class Sheet:
    source: str
    header: list[str]
    rows: list[Row]

    def column(self, number: int, most: int | None = None) -> list[str]:
        return [cells[number] if number < len(cells) else "" for _, cells in self.rows[:most]]


def delimited_sheets(path: Path, wanted: str) -> list[Sheet]:
    text = "".join(read_blocks(path))
    rows = list(split_rows(text, find_delimiter(text), path, trim=False))
    top = [cells for _, cells in rows[:MAX_TITLE_ROWS] if any(cells)]
    if top and len(top[0]) == 1 and is_text_header(top[0][0], wanted):
        # A lone column has no separator, so the commas of its texts need no quotation marks.
        rows = list(split_rows(text, "\0", path, trim=False))
    return [with_header(str(path), rows, wanted)]


def workbook_sheets(path: Path, wanted: str) -> list[Sheet]:
    sheets = read_workbook(path)
    return [
        with_header(
            f"{path}, sheet {number}" if len(sheets) > 1 else str(path), list(enumerate(rows, 1)), wanted
        )
        for number, rows in enumerate(sheets, 1)
    ]


def json_sheets(path: Path, wanted: str) -> list[Sheet]:
    records = [(line, flat_record(value, path, line)) for line, value in read_json_lines(path)]
    header = list(dict.fromkeys(key for _, record in records for key in record))
    check_cells(len(header) * len(records), path)
    return [
        Sheet(str(path), header, [(line, [each.get(key, "") for key in header]) for line, each in records])
    ]


TABLE_KINDS: dict[str, Callable[[Path, str], list[Sheet]]] = {
    ".csv": delimited_sheets,
    ".tsv": delimited_sheets,
    ".xlsx": workbook_sheets,
    ".jsonl": json_sheets,
    ".ndjson": json_sheets,
}


def flat_record(record: Any, path: Path, line: int) -> dict[str, str]:
    """Write each value as a cell. The keys of an inner object become columns such as `user.name`."""
    if not isinstance(record, dict):
        raise TfmetaError(
            f'{path}, line {line} is not an object such as {{"id": "a", "text": "Time flies."}}.'
        )
    cells = {}
    for key, value in record.items():
        prefix = "" if key in ("meta", "metadata") else f"{key}."
        pairs = (
            [(prefix + name, each) for name, each in value.items()]
            if isinstance(value, dict)
            else [(key, value)]
        )
        for name, each in pairs:
            cell = (
                each
                if isinstance(each, str)
                else ""
                if each is None
                else json.dumps(each, ensure_ascii=False)
            )
            cells[name] = cell if cell.isascii() else HALF_CHARACTER.sub("�", cell)
    return cells


def is_text_header(cell: str, wanted: str) -> bool:
    name = column_name(cell)
    return name == column_name(wanted) if wanted else len(name) < 25 and bool(TEXT_HEADER.fullmatch(name))


def with_header(source: str, rows: list[Row], wanted: str) -> Sheet:
    """Titles above the header fill fewer cells than the table's rows do."""
    rows = [row for row in rows if "".join(row[1]).strip()]
    if not rows:
        return Sheet(source, [], [])
    widths = [sum(map(bool, map(str.strip, cells))) for _, cells in rows[:SAMPLE_ROWS]]
    usual = max(Counter(widths).items(), key=lambda pair: pair[::-1])[0]
    top = range(min(len(rows), MAX_TITLE_ROWS))
    wide = [number for number in top if widths[number] >= min(usual, max(2, usual - 1))] or [0]
    named = [number for number in wide if any(is_text_header(cell, wanted) for cell in rows[number][1])]
    # A lone column's titles are as wide as its header, which only its name gives away.
    first = named[0] if named and (wanted or usual == 1 or named[0] == wide[0]) else wide[0]
    header = rows[first][1]
    return Sheet(source, header, [row for row in rows[first + 1 :] if row[1] != header])
