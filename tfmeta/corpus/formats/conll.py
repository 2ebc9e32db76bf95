"""CoNLL: a word, its label and any further columns on each line, and an empty line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import dropwhile, groupby, islice, pairwise
from pathlib import Path

from tfmeta.corpus.building import CorpusBuilder
from tfmeta.corpus.formats.reader import CorpusFile, Reader
from tfmeta.corpus.formats.tables import LABEL_NAMES, MAX_TITLE_ROWS, WORD_NAMES, has_predictions, name_of
from tfmeta.corpus.labels import BLANK, are_labels, label_of, label_table, parse_label
from tfmeta.corpus.pos import PENN_TAGS
from tfmeta.corpus.token_lists import is_token_id
from tfmeta.errors import TfmetaError, some
from tfmeta.texts.files import lines_of, read_text
from tfmeta.texts.tables import Row, split_rows

ENDINGS = (".conll", ".conllu", ".bio", ".iob")
SEPARATORS = "\t,;| "
SAMPLE_LINES = 200
DOCUMENT_START = re.compile(r'^[ "]*(?:-DOCSTART-|# newdoc\b)', re.MULTILINE)
COMMENT = re.compile(r"#(?: \S|\w+ ?=)")
EMPTY_WORD = "_"  # CoNLL's sign for an empty cell; published files have labels without a word
NUMBER = re.compile(r"[0-9]+(?:[-.][0-9]+)?")
POS_TAGS = {
    *filter(str.isalpha, PENN_TAGS),
    "NOUN",
    "PROPN",
    "VERB",
    "AUX",
    "ADJ",
    "ADV",
    "ADP",
    "DET",
    "PRON",
    "PUNCT",
}
SPEAKER = re.compile(r"\w+:")
CONLLU_COLUMNS, HEAD, MISC = 10, 6, 9
CONLLU_LABEL = re.compile(r"(?:^|\|)(?:metaphor|met|mrw)=([^|]*)", re.IGNORECASE)


class Layout:
    """The shape that most of a file's first lines have, when they are cut at one separator."""

    def __init__(self, lines: list[str], separator: str, path: Path) -> None:
        self.separator, self.path = separator, path
        rows: list[list[str]] = []
        with suppress(TfmetaError):  # a damaged line is reported when the file is read
            rows.extend(trimmed(cells) for _, cells in split_rows("".join(lines), separator, path))
        rows = [cells for cells in rows if cells and not DOCUMENT_START.match(" ".join(cells))]
        widths = Counter(len(cells) for cells in rows if not COMMENT.match(" ".join(cells)))
        self.width = max(widths, key=lambda width: (widths[width], width), default=0)
        rows = [cells for cells in rows if not self.is_comment(cells)]
        self.header: list[str] = []
        for number, cells in enumerate(rows[:MAX_TITLE_ROWS]):
            if self.is_header(cells):
                self.header, rows = cells, rows[number + 1 :]
            if len(cells) == self.width:
                break
        self.lines = len(rows)
        self.rows = [cells for cells in rows if len(cells) == self.width]
        self.is_conllu = (
            self.width >= CONLLU_COLUMNS and separator == "\t" and not self.header and self.is_number(0)
        )

    def is_comment(self, cells: list[str]) -> bool:
        if not (cells[0][:1] == "#" and COMMENT.match(" ".join(cells))):
            return False
        # `# O` is a word with its label.
        return len(cells) != self.width or all(label_of(cell) is None for cell in cells)

    def is_header(self, cells: list[str]) -> bool:
        names = [cells[place] for place in named(cells, LABEL_NAMES)] if len(cells) == self.width else []
        if named(cells, WORD_NAMES):  # "metaphor" is a label, but also the name of a column
            return any(label_of(name) is None or name.isalpha() for name in names)
        return self.width == 2 and cells[-1] in names and label_of(cells[-1]) is None

    def is_number(self, column: int) -> bool:
        return 10 * sum(bool(NUMBER.fullmatch(cells[column])) for cells in self.rows) > 9 * len(self.rows)

    def is_bio(self, column: int) -> bool:
        cells = [row[column] for row in self.rows]
        return are_labels(cells) and any(cell.startswith("B-") for cell in cells)

    @cached_property
    def word_column(self) -> int:
        """Without a header, it is the first that holds no numbers, tags, labels or document names."""
        if places := named(self.header, WORD_NAMES):
            return places[0]
        first = int(self.is_bio(0) and not self.is_bio(1))
        for column in range(first, self.width - 1 + first):
            repeats = sum(above[column] == cells[column] for above, cells in pairwise(self.rows))
            tags = sum(cells[column] in POS_TAGS for cells in self.rows)
            if not self.is_number(column) and 2 * max(repeats, tags) <= len(self.rows):
                return column
        return first + (self.width > 2 + first and self.is_number(first))

    def label_columns(self, rows: list[list[str]]) -> list[int]:
        """Return the columns that are likeliest to hold the labels: some metaphors, and little else."""
        if places := named(self.header, LABEL_NAMES):
            return places
        if self.width == 2:
            return [1 - self.word_column]
        ranks = {}
        for column in range(self.width):
            cells = [row[column] for row in rows]
            if (column > self.word_column or self.is_bio(column)) and are_labels(cells):
                counts = Counter(label_of(cell) for cell in cells if cell not in BLANK)
                ranks[column] = not counts[1], counts[None]
        return [column for column, rank in ranks.items() if rank == min(ranks.values())]

    def fits(self) -> bool:
        if self.width < 2 or not self.rows or 2 * len(self.rows) < self.lines or has_predictions(self.header):
            return False
        words = [cells[self.word_column] for cells in self.rows]
        if 2 * sum(len(word.split()) != 1 or is_token_id(word) for word in words) >= len(words):
            return False
        if self.is_conllu:
            return True
        columns = self.label_columns(self.rows)
        labels = [cells[columns[0]] for cells in self.rows] if columns else []
        if not are_labels(labels):
            return False
        if named(self.header, WORD_NAMES) or self.path.suffix.lower() in ENDINGS:
            return True
        if self.width > 2 and label_of(labels[0]) is None and labels[0] not in BLANK:
            return False  # the first line is the header of another kind of table
        # "Chapter 1", "I said no" and a transcript's "Jo:<TAB>yes" are prose.
        if 2 * sum(bool(SPEAKER.fullmatch(word)) for word in words) > len(words):
            return False
        has_tags = any(re.fullmatch("[O0]|[BI]-.+", label) for label in labels)
        if not has_tags and (self.separator == " " or None in map(label_of, set(labels) - set(BLANK))):
            return False
        return self.separator == "\t" or len(labels) > 2


def named(header: list[str], patterns: tuple[str, ...]) -> list[int]:
    for pattern in patterns:
        if places := [place for place, cell in enumerate(header) if re.fullmatch(pattern, name_of(cell))]:
            return places
    return []


def trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1]:
        cells.pop()
    return cells


def find_layout(file: CorpusFile) -> Layout | None:
    lines = list(islice((line for line in lines_of(file.start) if line.strip()), SAMPLE_LINES))
    if 2 * sum(len(line) > 200 for line in lines) > len(lines):
        return None
    separators = [sign for sign in SEPARATORS if 3 * sum(sign in line for line in lines) >= len(lines)]
    return next(filter(Layout.fits, (Layout(lines, sign, file.path) for sign in separators)), None)


def read_conll(file: CorpusFile, builder: CorpusBuilder) -> None:
    layout, name, text = find_layout(file), str(file.path), read_text(file.path)
    assert layout
    sentences = list(find_sentences(text, layout))
    rows = [cells for _, lines in sentences for _, cells in lines]
    word, candidates = layout.word_column, layout.label_columns(rows)
    # Only CoNLL-U can lack labels. In any other file, the last column's faults are reported.
    label = candidates[0] if candidates else None if layout.is_conllu else layout.width - 1
    rivals = candidates[1:]
    if label is not None and any(label_of(row[label]) != label_of(row[n]) for n in rivals for row in rows):
        raise TfmetaError(
            f"In {name}, the columns {some(column + 1 for column in (label, *rivals))} could each hold the "
            'labels. Add a first line that names all columns, with "token" and "label" for the two to read.'
        )
    known = label_table(() if label is None else (cells[label] for cells in rows))
    # A single mark often just opens the file.
    has_documents = len(DOCUMENT_START.findall(text)) > 1
    for document, lines in sentences:
        words = [cells[word] or EMPTY_WORD for _, cells in lines]
        if len(" ".join(words).split()) > len(words) and not layout.is_conllu:
            raise misshapen(layout, next(line for line, cells in lines if len(cells[word].split()) > 1))
        marks = [(line, "" if label is None else cells[label]) for line, cells in lines]
        labels = [
            known[cell] if cell in known else parse_label(cell, f"{name}, line {line}")
            for line, cell in marks
        ]
        ids = (str(document), builder.next_id(str(document))) if has_documents else None
        builder.add_phrases(f"{name}, line {lines[0][0]}", ids, words, labels)


def find_sentences(text: str, layout: Layout) -> Iterator[tuple[int, list[Row]]]:
    """Yield the number of each sentence's document, and the lines of its words."""
    document, header, body = 0, layout.header, split_rows(text, layout.separator, layout.path)
    if header:  # below any title
        body = dropwhile(lambda row: trimmed(row[1]) != header, body)
    for filled, rows in groupby(body, lambda row: any(row[1])):
        lines = []
        for line, cells in rows if filled else ():
            cells = cells if cells[-1] else trimmed(cells)
            is_special = cells[0][:1] in "-#"
            if is_special and DOCUMENT_START.match(" ".join(cells)):
                document += 1
            elif cells == header or (is_special and layout.is_comment(cells)):
                continue
            elif len(cells) != layout.width:
                raise misshapen(layout, line)
            elif not layout.is_conllu:
                lines.append((line, cells))
            elif cells[0].isdigit():  # 1-2 and 1.1 number no word of their own
                feature = CONLLU_LABEL.search(cells[MISC])
                if feature or "=" in cells[MISC]:
                    cells[MISC] = feature[1] if feature else "_"
                cells[HEAD] = "_"  # its 0 and 1 are no labels
                lines.append((line, cells))
        if lines:
            yield document, lines


def misshapen(layout: Layout, line: int) -> TfmetaError:
    return TfmetaError(
        f"{layout.path}, line {line} should hold one word and its label, "
        f"in {layout.width} columns like the other lines."
    )


CONLL = Reader(lambda file: find_layout(file) is not None, read_conll, ENDINGS)
