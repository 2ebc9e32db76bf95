"""A word and its label on each line, and an empty line after each sentence. Labels are 0 and 1, or BIO."""

import re
from collections import Counter
from itertools import groupby, islice
from pathlib import Path

from tfmeta.corpus.building import CorpusBuilder
from tfmeta.corpus.labels import LABELS, parse_label
from tfmeta.corpus.token_lists import is_token_id
from tfmeta.errors import TfmetaError
from tfmeta.texts.files import lines_of, read_start, read_text
from tfmeta.texts.tables import column_name, is_workbook, split_rows

LINE = re.compile(r' *(\S+?) *?([\t,;|]| (?![ \t]))[ "]*([\w.-]+)[\s",;|]*')
LABEL_HEADERS = ("label", "tag", "metaphor", "bio")
DOCUMENT_START = re.compile(r'^[ "]*(?:-DOCSTART-|# newdoc\b)', re.MULTILINE)
EMPTY_WORD = "_"  # CoNLL's sign for an empty cell; published files have labels without a word


def find_separator(start: str) -> str | None:
    """Return what stands between word and label, if most of a file's first lines are such pairs."""
    lines = list(islice((line for line in lines_of(start) if line.strip(" \t\n,;|")), 50))
    pairs = [match for line in lines if len(line) < 200 and (match := LINE.fullmatch(line))]
    separators = Counter(pair[2] for pair in pairs if is_labelled_word(*pair.groups()))
    for separator, count in separators.most_common(1):
        if 2 * count >= len(lines) and (separator == "\t" or count > 2):  # "Chapter 1" is prose
            return separator
    return None


def is_labelled_word(word: str, separator: str, label: str) -> bool:
    """A row of a wider table, or of a token list, may also end in a label."""
    one_cell = separator not in word or (word[0] == word[-1] == '"' and word.count('"') == 2)
    return one_cell and label.lower() in LABELS and not is_token_id(word)


def recognises(path: Path) -> bool:
    return not is_workbook(path) and bool(find_separator(read_start(path)))


def read_bio(path: Path, builder: CorpusBuilder) -> None:
    name, separator = str(path), find_separator(read_start(path)) or "\t"
    text = read_text(path)
    # A single mark often just opens the file.
    has_documents, document = len(DOCUMENT_START.findall(text)) > 1, 0
    for filled, rows in groupby(split_rows(text, separator, path), lambda row: any(row[1])):
        words: list[str] = []
        labels, first = [], 0
        for line, cells in rows if filled else ():
            first = first or line
            label = cells[1] if len(cells) > 1 else ""
            if cells[0][:1] in "-#" and DOCUMENT_START.match(" ".join(cells)):
                document += 1
                continue
            if cells[0].startswith("# ") and not label:
                continue
            if not (words or builder.texts) and column_name(label) in LABEL_HEADERS:
                continue
            if not label or any(cells[2:]) or len(cells[0].split()) > 1:
                raise TfmetaError(
                    f"{path}, line {line} should hold one word and its label, and nothing else."
                )
            words.append(cells[0] or EMPTY_WORD)
            labels.append(parse_label(label, f"{name}, line {line}"))
        ids = str(document), str(len(builder.texts.get(str(document), ())) + 1)
        builder.add(f"{name}, line {first}", ids if has_documents else None, words, labels)
