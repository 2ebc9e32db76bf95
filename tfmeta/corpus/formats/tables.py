"""Finds the header and the columns of a corpus in a CSV, XLSX or JSONL file."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from pathlib import Path

from tfmeta.errors import TfmetaError, some
from tfmeta.texts.files import read_json_lines
from tfmeta.texts.tables import Row, column_name, read_sheets

# Where a row is, and its cells: by a reader's key for the columns that it asked for, and else by their names.
RowValues = tuple[str, dict[str, str]]

MAX_TITLE_ROWS = 10
SAMPLE_ROWS = 20
# In a file that could also be prose: a line of short names between separators, one of them a corpus's.
HEADER_LINE = re.compile(
    r"^(?=.{0,300}?(?<![a-z])(?:label|tag|sentence|word|token)s?(?![a-z]))"
    r'(?:[\w "#:.-]{0,30}+[,;|\t]){1,99}+[\w "#:.-]{0,30}$',
    re.MULTILINE | re.IGNORECASE,
)
JSON_START = re.compile(r'\s*\{\s*"')


@dataclass(frozen=True)
class Column:
    # Patterns for its name, the likeliest first.
    names: tuple[str, ...]
    # A test that the first cells must pass, where the name alone could mean something else.
    holds: Callable[[list[str]], bool] | None = None
    optional: bool = False


def exactly(*names: str) -> dict[str, Column]:
    return {name: Column((name,)) for name in names}


TEXT_ID = Column(("text_idx?|txt_id", "(doc|document|essay|file|fragment)(_?(id|name|no))?"), optional=True)
SENTENCE_ID = Column(("(sentence|sent|sen)_?(id|idx|ix|no|nr|num|number)",), optional=True)
SENTENCE_NAMES = ("sentence", "text|sent|context|sentence_te?xt")
WORD_NAMES = ("token|word|form", "tokens|words|(original|surface)_(word|form)|word_?form|lexical_unit")
LABEL_NAMES = (
    "labels?",
    r"(?!.*pred)(\w+_)?(metaphor(s|ical)?|met|mrw)(_\w+)?",
    r"(?!.*pred|[ux]?pos_|chunk_|dep_)(\w+_)?(labels?|gold)(_\w+)?",
    r"(?!.*pred|[ux]?pos_|chunk_|dep_)((\w+_)?(tags?|bio|iob|annotations?)(_\w+)?|y|targets|class(es)?|ner)",
)


class CorpusSheet:
    """A sheet's rows, read only as far as its header could be."""

    def __init__(self, path: Path, rows: Iterator[Row], could_be_prose: bool = False) -> None:
        self.path, self.rest, self.could_be_prose = path, rows, could_be_prose
        self.seen: list[Row] = []
        self.top: list[Row] = []  # the first rows that are not empty
        self.headers: list[Row] = []
        self.damage: TfmetaError | None = None  # raised only if the file turns out to be this table
        try:
            self._find_headers()
        except TfmetaError as error:
            self.damage = error

    def _find_headers(self) -> None:
        for row in self.rest:
            self.seen.append(row)
            if any(row[1]):
                self.top.append(row)
                if len(self.top) <= MAX_TITLE_ROWS or is_sorted_header(row[1]):
                    self.headers.append(row)
            if len(self.top) == MAX_TITLE_ROWS + SAMPLE_ROWS:
                break
        is_narrow = all(len(cells) < 3 for _, cells in self.top)
        if is_narrow or self.could_be_prose or any(is_names(cells) for _, cells in self.headers):
            return
        for row in self.rest:
            self.seen.append(row)
            if is_sorted_header(row[1]):
                self.headers.append(row)
                return

    def tables(self, columns: Mapping[str, Column]) -> Iterator["CorpusTable"]:
        """Yield the table under each row that names the columns."""
        for header in self.headers:
            table = CorpusTable(self, header)
            if table.has(columns):
                yield table


def is_names(cells: list[str]) -> bool:
    """Unlike a header, each row of a corpus has a number or a list."""
    return sum(map(bool, cells)) > 2 and not any(cell[:1].isdigit() or cell[:1] == "[" for cell in cells)


def is_sorted_header(cells: list[str]) -> bool:
    """Sorting a file can put its header on any line."""
    return any(cell[:5].lower() in ("label", "sente") and len(cell) < 20 for cell in cells) and is_names(
        cells
    )


class CorpusTable:
    def __init__(self, sheet: CorpusSheet, header: Row) -> None:
        self.sheet, (self.line, self.header) = sheet, header
        self.names = [name_of(cell) for cell in self.header]
        self.places: dict[str, list[int]] = {}  # for each key, the columns that fit it equally well
        self.required: list[str] = []

    def is_data(self, row: Row) -> bool:
        line, cells = row
        is_title = line < self.line and line <= MAX_TITLE_ROWS and sum(map(bool, cells)) <= 2
        return not is_title and cells != self.header

    def sample(self, place: int) -> list[str]:
        """Return a column's first cells."""
        rows = filter(self.is_data, self.sheet.top)
        return [cells[place] if place < len(cells) else "" for _, cells in rows]

    def has(self, columns: Mapping[str, Column]) -> bool:
        for key, column in columns.items():
            if places := self._find(column):
                self.places[key] = places
                self.required += [key] * (not column.optional)
            elif not column.optional:
                return False
        if self.sheet.could_be_prose:  # which can list a header's words too, but has no ids or labels below
            return any(
                re.match(r"\W*(\d|\w+$|[OBI]\b)", cell) for key in self.required for cell in self.cells(key)
            ) and all(any(self.cells(key)) or key == "label" for key in self.required)
        return True

    def cells(self, key: str) -> list[str]:
        return self.sample(self.places[key][0])

    def _find(self, column: Column) -> list[int]:
        taken = set(chain.from_iterable(self.places.values()))
        for pattern in column.names:
            matches = re.compile(pattern).fullmatch
            places = [place for place, name in enumerate(self.names) if place not in taken and matches(name)]
            if places := [place for place in places if not column.holds or column.holds(self.sample(place))]:
                return places
        return []

    def records(self) -> Iterator[RowValues]:
        """Yield the rows that are not empty."""
        path, keys = self.sheet.path, list(self.names)
        for key, places in self.places.items():
            if len(places) > 1:
                names = some(dict.fromkeys(f'"{self.header[place]}"' for place in places))
                raise TfmetaError(
                    f"{path} has more than one column that could be {key}: {names}. Keep the right one."
                )
            keys = ["" if name == key else name for name in keys]
            keys[places[0]] = key
        if self.sheet.damage:
            raise self.sheet.damage
        width, name = max(self.places[key][0] for key in self.required) + 1, str(path)
        for line, cells in chain(filter(self.is_data, self.sheet.seen), self.sheet.rest):
            if any(cells) and cells != self.header:
                if len(cells) < width or any(cells[len(keys) :]):
                    raise TfmetaError(
                        f"{path}, line {line} has {len(cells)} cells, and the header {len(keys)}. "
                        "Complete the row, or put quotation marks around a cell that holds the separator."
                    )
                cells += [""] * (len(keys) - len(cells))
                yield f"{name}, line {line}", dict(zip(keys, cells, strict=False))


@lru_cache(maxsize=2**12)
def name_of(cell: str) -> str:
    return column_name(cell) if len(cell) < 500 else ""


def has_predictions(header: list[str]) -> bool:
    """In what `tag` writes, the column `metaphor` must not be taken for labels."""
    return "probability" in map(name_of, header)


def open_sheets(path: Path, start: str) -> list[CorpusSheet]:
    ending = path.suffix.lower()
    if ending in (".jsonl", ".ndjson") or JSON_START.match(start):
        return [CorpusSheet(path, json_rows(path))]
    if ending in (".csv", ".tsv", ".xlsx"):
        return [CorpusSheet(path, rows) for rows in read_sheets(path)]
    top = "\n".join(start.split("\n", MAX_TITLE_ROWS)[:MAX_TITLE_ROWS])
    return [CorpusSheet(path, read_sheets(path)[0], could_be_prose=True)] if HEADER_LINE.search(top) else []


def json_rows(path: Path) -> Iterator[Row]:
    """The first line's keys are the header. Lists stay JSON, as in a CSV file."""
    keys: list[str] = []
    for line, record in read_json_lines(path):
        if not isinstance(record, dict):
            raise TfmetaError(f'{path}, line {line} is not a JSON object, such as {{"tokens": [...], ...}}.')
        if not keys:
            keys = list(record)
            yield 0, keys
        yield line, [json_cell(record.get(key), f"{path}, line {line}") for key in keys]


def json_cell(value: object, where: str) -> str:
    try:
        cell = json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else str(value)
        cell.encode()  # JSON can spell half a surrogate pair
    except (UnicodeError, RecursionError):
        raise TfmetaError(f"{where} holds a value that is not text. Correct or remove the line.") from None
    return "" if value is None else cell.strip()


def parse_whole_number(cell: str, what: str, where: str) -> int:
    if not (match := re.fullmatch(r"([0-9]{1,12})(\.0+)?", cell)):
        raise TfmetaError(f"{where}: {what} should be a whole number, not {cell[:40]!r}.")
    return int(match[1])
