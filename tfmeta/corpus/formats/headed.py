"""Tables that are told apart by their header."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from tfmeta.corpus.building import CorpusBuilder
from tfmeta.corpus.formats import reviewed, sentence_rows, target_rows
from tfmeta.corpus.formats.sentence_rows import Record
from tfmeta.errors import TfmetaError, some
from tfmeta.texts.files import read_start
from tfmeta.texts.tables import Row, column_name, read_sheets

TITLE_LINES = 10


@dataclass(frozen=True)
class Layout:
    columns: tuple[str, ...]
    read: Callable[[Iterator[Record], CorpusBuilder], None]


SHARED_TASK = Layout(("txt_id", "sentence_id", "sentence_txt"), sentence_rows.read_shared_task)
LAYOUTS = (
    SHARED_TASK,
    Layout(("txt_id", "sen_ix", "sentence", "label_seq"), sentence_rows.read_gao_sequences),
    Layout(("sentence", "verb_idx", "label"), target_rows.read_verbs),
    Layout(("index", "label", "sentence", "w_index"), target_rows.read_melbert_words),
    Layout(("index", "label", "sentence"), sentence_rows.read_melbert_sequences),
    Layout(("text_id", "sentence_id", "position", "token", "label"), reviewed.read_reviewed_rows),
)


def layout_of(cells: list[str]) -> Layout | None:
    short = [cell for cell in cells if len(cell) < 20]
    names = set(map(column_name, short)) if len(short) > 2 else set()
    return next((layout for layout in LAYOUTS if names.issuperset(layout.columns)), None) if names else None


def recognises(path: Path) -> bool:
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx"):
        return any(layout_of(cells) for rows in read_sheets(path) for _, cells in rows)
    top = read_start(path).split("\n", TITLE_LINES)[:TITLE_LINES]
    # Prose can list a header's words too, but with spaces after its commas.
    return any(layout_of(re.split("[,;\t]", line)) and ", " not in line for line in top)


def read_table(path: Path, builder: CorpusBuilder) -> Layout:
    """Read the sheet that has a known header. Sorting a file can put its header on any line."""
    found, top = [], []
    for rows in read_sheets(path):
        above: list[Row] = []
        for line, cells in rows:
            if layout := layout_of(cells):
                data = [row for row in above if row[0] > TITLE_LINES or sum(map(bool, row[1])) > 2]
                found.append((layout, cells, chain(data, rows)))
                break
            above.append((line, cells))
        top += above[:TITLE_LINES]
    if len(found) > 1:
        raise TfmetaError(f"{path} has a corpus on each of {len(found)} sheets. Save each as its own file.")
    if not found:
        raise unknown_table(path, [cells for _, cells in top if any(cells)])
    layout, header, body = found[0]
    layout.read(records(path, layout, header, body), builder)
    return layout


def records(path: Path, layout: Layout, header: list[str], rows: Iterator[Row]) -> Iterator[Record]:
    names = list(map(column_name, header))
    if repeated := [name for name in layout.columns if names.count(name) > 1]:
        raise TfmetaError(f'{path} has more than one column "{repeated[0]}". Rename or remove one.')
    width, name = max(map(names.index, layout.columns)) + 1, str(path)
    for line, cells in rows:
        if any(cells) and cells != header:
            if len(cells) < width or any(cells[len(names) :]):
                raise TfmetaError(
                    f"{path}, line {line} has {len(cells)} cells, and the header {len(names)}. "
                    "Complete the row, or put quotation marks around a cell that holds the separator."
                )
            cells += [""] * (len(names) - len(cells))
            yield f"{name}, line {line}", dict(zip(names, cells, strict=False))


def unknown_table(path: Path, top: list[list[str]]) -> TfmetaError:
    if not top:
        return TfmetaError(f"{path} is empty. Check that it was saved in full.")
    pairs = [(layout, set(map(column_name, cells))) for cells in top for layout in LAYOUTS]
    nearest, names = max(
        pairs, key=lambda pair: len(pair[1].intersection(pair[0].columns)) / len(pair[0].columns)
    )
    if len(names.intersection(nearest.columns)) > 1:
        return TfmetaError(
            f"{path} has no column {some(name for name in nearest.columns if name not in names)}. "
            f"The nearest corpus format has the columns {', '.join(nearest.columns)}."
        )
    return TfmetaError(
        f"{path} is not a corpus in a format that tfmeta reads: its first row is "
        f"{some(repr(cell[:30]) for cell in top[0])}. A table needs a known header, such as "
        f"{','.join(SHARED_TASK.columns)}, or just a word and its label on each line. "
        "To tag texts that a table holds, save each as its own .txt file."
    )
