"""Tables with a text in each row: finds the column of texts and the column of ids."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from tfmeta.errors import TfmetaError, some
from tfmeta.limits import check_cells
from tfmeta.texts.sheets import SAMPLE_ROWS, TABLE_KINDS, Sheet, is_text_header
from tfmeta.texts.tables import column_name, no_column

logger = logging.getLogger(__name__)

TEXT, TEXT_ID = "text", "text_id"  # what --column calls the two columns
ID_HEADER = re.compile(r"(\w+_)?id|id_\w+|participant|respondent|file_?(name)?|doc(ument)?|no|nr")
WORD = re.compile(r"(?<!\S)[\"“‘(]?[^\W\d_]")
MIN_PROSE_WORDS = 2.5  # in the average cell: more than a name or a date has
MIN_NAMED_WORDS = 1.5  # under a header such as `answer`: more than an id or a yes has


@dataclass(frozen=True)
class TextTable:
    source: str
    header: list[str]
    ids: list[str]
    texts: list[str]
    fields: dict[str, list[str]]  # each field's value for every text
    has_ids: bool  # or else the texts are numbered
    unused: dict[str, str]  # the part of --column that names no column here


def read_text_table(path: Path, columns: Mapping[str, str]) -> TextTable:
    """Read the texts, and the other columns as fields. `columns` maps fields to headers, as --column does."""
    columns = {column_name(field): header for field, header in columns.items()}
    sheet = choose_sheet(path, TABLE_KINDS[path.suffix.lower()](path, columns.get(TEXT, "")), columns)
    names = column_names(sheet)
    chosen = {
        field: names.index(column_name(header))
        for field, header in columns.items()
        if column_name(header) in names
    }
    if TEXT in columns and TEXT not in chosen:
        raise TfmetaError(no_column(sheet.source, sheet.header, columns[TEXT]))
    unused = {field: header for field, header in columns.items() if field not in chosen}
    text_column = chosen.pop(TEXT) if TEXT in chosen else find_text_column(sheet, names)
    texts = sheet.column(text_column)
    kept = [number for number, text in enumerate(texts) if text.strip()]
    if not kept:
        raise TfmetaError(f'{sheet.source} has no text in the column "{sheet.header[text_column]}".')
    if empty := [line for (line, _), text in zip(sheet.rows, texts, strict=True) if not text.strip()]:
        logger.warning(f"{sheet.source} has no text in row {some(empty)}. Such rows are left out.")
    sheet = Sheet(sheet.source, sheet.header, [sheet.rows[number] for number in kept])
    id_column = chosen.pop(TEXT_ID) if TEXT_ID in chosen else find_id_column(sheet, names, text_column)
    ids = [str(number + 1) for number in kept] if id_column is None else checked_ids(sheet, id_column)
    if TEXT not in columns:
        source = "their rows' order" if id_column is None else f'"{sheet.header[id_column].strip()}"'
        logger.info(
            f'{sheet.source}: the texts are in "{sheet.header[text_column].strip()}", with ids from {source}.'
        )
    taken = {text_column, id_column, *chosen.values()}
    # A column that is called text_id but repeats its values is a field like any other.
    others = {
        f"given_{name}" if name == TEXT_ID else name: number
        for number, name in enumerate(names)
        if name and number not in taken
    }
    fields = {name: sheet.column(number) for name, number in (others | chosen).items()}
    return TextTable(
        sheet.source,
        sheet.header,
        ids,
        [texts[number] for number in kept],
        fields,
        id_column is not None,
        unused,
    )


def choose_sheet(path: Path, sheets: list[Sheet], columns: Mapping[str, str]) -> Sheet:
    sheets = [sheet for sheet in sheets if sheet.rows]
    if not sheets:
        raise TfmetaError(f"{path} has no rows below a header. Check that it was saved in full.")
    wanted = columns.get(TEXT, "")
    named = [sheet for sheet in sheets if any(is_text_header(cell, wanted) for cell in sheet.header)]
    found = named or [sheet for sheet in sheets if prose_columns(sheet) and not wanted] or sheets[:1]
    if len(found) > 1:
        raise TfmetaError(
            f"{path} has texts on each of {len(found)} sheets. Save each as its own file, "
            "or choose with --column text=HEADER a column that only one of them has."
        )
    return found[0]


def column_names(sheet: Sheet) -> list[str]:
    names = list(map(column_name, sheet.header))
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise TfmetaError(f'{sheet.source} has more than one column "{repeated[0]}". Rename or remove one.')
    check_cells(len(names) * len(sheet.rows), sheet.source)
    for line, cells in sheet.rows:
        if len(cells) > len(names) and "".join(cells[len(names) :]).strip():
            raise TfmetaError(
                f"{sheet.source}, row {line} has more cells than the header. "
                "Put quotation marks around a text that holds the separator."
            )
    return names


def prose_columns(sheet: Sheet) -> dict[int, float]:
    """Return the average number of words in each column that holds sentences, most of them different."""
    found = {}
    for number in range(len(sheet.header)):
        if cells := [cell for cell in sheet.column(number, SAMPLE_ROWS) if cell.strip()]:
            words = fmean(len(WORD.findall(cell[:2000])) for cell in cells)
            enough = MIN_NAMED_WORDS if is_text_header(sheet.header[number], "") else MIN_PROSE_WORDS
            # A prompt or a category repeats itself.
            if words >= enough and (2 * len(set(cells)) > len(cells) or len(set(cells)) > 30):
                found[number] = words
    return found


def find_text_column(sheet: Sheet, names: list[str]) -> int:
    prose = prose_columns(sheet)
    named = [number for number, cell in enumerate(sheet.header) if is_text_header(cell, "")]
    if TEXT in names and (names.index(TEXT) in prose or not prose):
        return names.index(TEXT)
    found = list(prose) or named
    # A usual name decides only for the column that also holds the most text.
    if prose and (longest := [max(prose, key=prose.__getitem__)]) == [
        each for each in named if each in prose
    ]:
        found = longest
    if len(found) == 1:
        check_header(sheet, found[0])
        return found[0]
    if found:
        raise TfmetaError(
            f"In {sheet.source}, the columns {headers(sheet, found)} could each hold the texts. "
            "Choose one with --column text=HEADER."
        )
    raise TfmetaError(
        f"{sheet.source} is neither a labelled corpus nor a table with a column of texts. Its columns are "
        f"{headers(sheet, range(len(names)))}. If one holds texts, name it with --column text=HEADER."
    )


def check_header(sheet: Sheet, text_column: int) -> None:
    """A first row that is a text like the others would be lost as a header. A question is a header."""
    cell = sheet.header[text_column].strip()
    others = [each.strip() for number, each in enumerate(sheet.header) if number != text_column]
    if len(cell.split()) > 2 and "?" not in cell:
        values = {each.strip() for _, cells in sheet.rows[:SAMPLE_ROWS] for each in cells}
        if not any(each and each not in values and not re.search(r"\d", each) for each in others):
            raise TfmetaError(
                f"{sheet.source} seems to have no header: its first row holds {cell[:40]!r}. Add a row that "
                "names the columns, such as id,text. If that is the header, give --column text=HEADER."
            )


def find_id_column(sheet: Sheet, names: list[str], text_column: int) -> int | None:
    """Return the column that is named like an id and tells all rows apart, if there is one."""
    spelled = (column_name(re.sub(r"(?<=[a-z])(?=I[Dd]\b)", "_", cell)) for cell in sheet.header)
    found = [
        number
        for number, name in enumerate(spelled)
        if number != text_column
        and ID_HEADER.fullmatch(name)
        and len({*map(str.strip, sheet.column(number))} - {""}) == len(sheet.rows)
    ]
    for best in (TEXT_ID, "id", f"{names[text_column]}_id"):
        if best in names and names.index(best) in found:
            return names.index(best)
    if len(found) > 1:
        raise TfmetaError(
            f"In {sheet.source}, the columns {headers(sheet, found)} could each hold the text ids. "
            "Choose one with --column text_id=HEADER."
        )
    return found[0] if found else None


def checked_ids(sheet: Sheet, id_column: int) -> list[str]:
    lines: dict[str, int] = {}
    for (line, _), text_id in zip(sheet.rows, map(str.strip, sheet.column(id_column)), strict=True):
        if not text_id or lines.setdefault(text_id, line) != line:
            fault = f"repeats the id {text_id!r} of row {lines[text_id]}" if text_id else "has no id"
            raise TfmetaError(f"{sheet.source}, row {line} {fault}. Give each text an id of its own.")
    return list(lines)


def headers(sheet: Sheet, numbers: Iterable[int]) -> str:
    return some((repr(sheet.header[number].strip()[:60]) for number in numbers), 30)
