"""Joins a table with a row per text, as people save it, to a corpus's texts."""

import logging
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from tfmeta.corpus.metadata import NO_NUMBER, NUMBER, TEXT_ID
from tfmeta.errors import ForAnotherCorpus, TfmetaError, some
from tfmeta.texts.files import files_in
from tfmeta.texts.tables import Row, column_name, no_column, read_sheets

logger = logging.getLogger(__name__)

TABLE_NAMES = ("metadata.csv", "metadata.tsv", "metadata.xlsx")
ID_HEADER = re.compile(
    r"((?:\D*|[a-z]\w*(?=_id))_)?(id|text|txt|essay|file|filename|document|doc)(_?(id|name|no|number))?"
)
DECIMAL_COMMA = re.compile(r"[+-]?([0-9]+,([0-9]{1,2}|[0-9]{4,})|0,[0-9]+)")  # 1,234 could be a thousand
WHOLE = re.compile(r"(?<=[0-9])\.0{1,2}$")


@dataclass(frozen=True)
class MetadataTable:
    source: str
    rows: dict[str, dict[str, str]]  # text id to field to value


def find_metadata(
    folders: Collection[Path], text_ids: Collection[str], given: Path | str | None, columns: Mapping[str, str]
) -> MetadataTable:
    """Read the given table, or the one in `folders` that names some of the texts."""
    beside = [path for folder in folders for path in files_in(folder) if path.name.lower() in TABLE_NAMES]
    tables = []
    for path in [Path(given).expanduser()] if given else beside:
        if found := read_metadata(path, text_ids, columns):
            tables += found
        elif given:
            raise ForAnotherCorpus(
                f"No column of {path} holds ids of the texts, which are {some(text_ids, 3)}.", given
            )
        else:
            logger.warning(f"{path} is not used: it names none of the texts ({some(text_ids, 3)}).")
    if columns and not tables:
        raise ForAnotherCorpus("--column needs a metadata table. Give one with --metadata-file.")
    for other in tables[1:]:
        if other.rows != tables[0].rows:
            raise TfmetaError(
                f"{tables[0].source} and {other.source} both describe these texts, and they differ. "
                "Give a file that holds just one table with --metadata-file."
            )
    return tables[0] if tables else MetadataTable("", {})


def loose_id(cell: str) -> str:
    """Reduce an id to what survives a spreadsheet and a typist."""
    name = re.sub(
        r"\.(txt|docx|md|pdf|html?|srt|vtt|0+)$",
        "",
        unicodedata.normalize("NFKC", cell).casefold().strip("' "),
    )
    return name.lstrip("0") or name[:1]


def read_metadata(path: Path, text_ids: Collection[str], columns: Mapping[str, str]) -> list[MetadataTable]:
    """Return a table for each sheet that names some of the texts."""
    spellings = Counter(map(loose_id, text_ids))
    loose = {loose_id(text_id): text_id for text_id in text_ids if spellings[loose_id(text_id)] == 1}
    exact = set(text_ids)
    sheets = read_sheets(path)
    tables = []
    for number, sheet in enumerate(sheets, 1):
        rows = [(line, list(map(plain_cell, cells))) for line, cells in sheet]
        named: dict[int, list[tuple[str, Row]]] = defaultdict(list)  # per column, the rows that name a text
        for row in rows:
            for column, cell in enumerate(row[1]):
                if text_id := cell if cell in exact else loose.get(loose_id(cell)):
                    named[column].append((text_id, row))
        if named:
            source = f"{path}, sheet {number}" if len(sheets) > 1 else str(path)
            tables.append(MetadataTable(source, join(source, rows, named, columns)))
    return tables


def join(
    source: str, rows: list[Row], named: dict[int, list[tuple[str, Row]]], columns: Mapping[str, str]
) -> dict[str, dict[str, str]]:
    coverage = {column: len({text_id for text_id, _ in found}) for column, found in named.items()}
    fullest = max(coverage, key=coverage.__getitem__)
    header = find_header(source, rows, fullest, [row for _, row in named[fullest]], columns)
    fields = find_fields(source, header, columns)
    id_column = fields.pop(TEXT_ID, None)
    if id_column is None:
        id_column = choose_id_column(source, header, named, coverage)
    mapped = set(map(column_name, columns))
    fields = {name: column for name, column in fields.items() if column != id_column or name in mapped}

    own_rows = named[id_column]
    width = max(column for column, name in enumerate(header) if name) + 1
    for _, (line, cells) in own_rows:
        if any(cells[max(width, len(header)) :]):
            raise TfmetaError(
                f"{source}, row {line} has more cells than the header. "
                "Put quotation marks around a value that holds the separator."
            )
        if len(cells) < width:
            raise TfmetaError(
                f"{source}, row {line} has {len(cells)} cells, and the header {width}. Add the rest."
            )
    values = {name: tidy([cells[column] for _, (_, cells) in own_rows]) for name, column in fields.items()}
    joined: dict[str, dict[str, str]] = {}
    lines: dict[str, int] = {}
    for index, (text_id, (line, _)) in enumerate(own_rows):
        record = {name: values[name][index] for name in fields}
        first = joined.setdefault(text_id, record)
        if first != record:
            raise TfmetaError(
                f"{source}, rows {lines[text_id]} and {line} both describe the text {text_id}, and differ in "
                f"{some(name for name in fields if first[name] != record[name])}. Keep one of them."
            )
        lines.setdefault(text_id, line)
    return joined


def find_header(
    source: str, rows: list[Row], id_column: int, own_rows: list[Row], columns: Mapping[str, str]
) -> list[str]:
    """Above the first row of a text lie the header, any titles, and rows of other corpora's texts."""
    values = {(column, cell.casefold()) for _, cells in own_rows for column, cell in enumerate(cells) if cell}
    above = [cells for line, cells in rows if line < own_rows[0][0] and len(cells) > id_column]
    above = [cells for cells in above if sum(map(bool, cells)) > 1]
    given = set(map(column_name, columns.values()))
    for cells in reversed(above):
        if ID_HEADER.fullmatch(column_name(cells[id_column])) or given & {*map(column_name, cells)} - {""}:
            return cells
    headers = [
        cells
        for cells in above
        if not re.search(r"\d", cells[id_column]) and values.isdisjoint(enumerate(map(str.casefold, cells)))
    ]
    if not headers:
        raise TfmetaError(
            f"{source} has no header above row {own_rows[0][0]}. Add a row that names the id column "
            "and at least one field, such as: text_id,prompt,l1"
        )
    # A title is narrower than the header, and other texts' rows follow it. Row numbers may have no name.
    return max(headers, key=lambda cells: sum(map(bool, cells[1:])))


def find_fields(source: str, header: list[str], columns: Mapping[str, str]) -> dict[str, int]:
    names = list(map(column_name, header))
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise TfmetaError(f'{source} has more than one column "{repeated[0]}". Rename or remove one.')
    chosen = {}
    for field, wanted in columns.items():
        if not column_name(wanted) or column_name(wanted) not in names:
            raise ForAnotherCorpus(no_column(source, header, wanted))
        chosen[column_name(field)] = names.index(column_name(wanted))
    # A column that is merely called text_id has to prove itself by its values, like any other.
    kept = {name: column for column, name in enumerate(names) if name not in ("", TEXT_ID)}
    return {name: column for name, column in kept.items() if column not in chosen.values()} | chosen


def choose_id_column(
    source: str, header: list[str], named: dict[int, list[tuple[str, Row]]], coverage: dict[int, int]
) -> int:
    """Row numbers and scores can match numeric ids by chance, so between near rivals the header decides."""
    names = dict(enumerate(header))
    rivals = [column for column, count in coverage.items() if 2 * count >= max(coverage.values())]
    rivals = [
        column for column in rivals if ID_HEADER.fullmatch(column_name(names.get(column, "")))
    ] or rivals
    if any(named[column] != named[rivals[0]] for column in rivals):
        raise TfmetaError(
            f"In {source}, the columns {some(repr(names.get(column, '')) for column in rivals)} could each "
            "hold the text ids. Choose one with --column text_id=HEADER."
        )
    return rivals[0]


def plain_cell(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", cell).split())


def tidy_cells(cells: list[str]) -> list[str]:
    """`tidy` for a column's cells as the file has them."""
    plain = {cell: plain_cell(cell) for cell in set(cells)}
    return tidy([plain[cell] for cell in cells])


def tidy(values: list[str]) -> list[str]:
    """Give each value of a column one spelling: a number's plain one, or else its commonest."""
    counts = Counter(values)
    if not all(NUMBER.fullmatch(as_number(value)) for value in counts if as_number(value)) or not any(
        map(as_number, counts)
    ):
        spellings: dict[str, str] = {}
        commonest_first = sorted(sorted(counts), key=counts.__getitem__, reverse=True)
        tidied = {value: spellings.setdefault(loose_value(value), value) for value in commonest_first}
    else:
        tidied = {value: WHOLE.sub("", as_number(value)) for value in counts}
    return [tidied[value] for value in values]


def as_number(value: str) -> str:
    if value.casefold() in NO_NUMBER:
        return ""
    return value.replace(",", ".") if DECIMAL_COMMA.fullmatch(value) else value.replace("−", "-")


def loose_value(value: str) -> str:
    return unicodedata.normalize("NFKC", value).casefold().rstrip(".") or value
