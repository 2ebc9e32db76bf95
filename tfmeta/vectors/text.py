"""The index of a text table: word2vec's and fastText's .vec, with a header, or GloVe's, with none."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from typing import BinaryIO

from tfmeta.vectors.index import FOREIGN, MAX_ROW_BYTES, TRUNCATED, BadTable, Index, is_utf8, shown

_DECIMAL = re.compile(rb"[-+]?\d*\.\d+([eE][-+]?\d+)?")
_LINES_TO_MEASURE = 100


def count_numbers(line: bytes) -> int:
    """Return how many numbers end the line, leaving it a word, which may look like a number too."""
    return sum(1 for _ in takewhile(_is_number, reversed(line.split()[1:])))


def measure_rows(head: bytes) -> int:
    """Return the size of the vectors in a file with no header: that of most of its first lines."""
    lines = [line for line in head.split(b"\n", _LINES_TO_MEASURE)[:_LINES_TO_MEASURE] if line.strip()]
    sizes = Counter(map(count_numbers, lines))
    # One number after each word is a frequency list or a labelled corpus.
    if not sizes or (size := sizes.most_common(1)[0][0]) < 2:
        raise BadTable(FOREIGN.format("its lines are not a word and then numbers, separated by spaces"))
    if all(_DECIMAL.fullmatch(line.split()[0]) for line in lines):
        raise BadTable(FOREIGN.format("its lines have numbers but no words"))
    return size


def index_text(file: BinaryIO, first_line: int, count: int | None, size: int) -> Index:
    """Index the lines from the file's position on. Numbers are parsed only when their row is needed."""
    index = Index.collect("text", size, _rows(file, first_line, size))
    found = len(index.starts)
    if count is not None and found < count:
        raise BadTable(TRUNCATED.format(f"it ends after {found:,} of the {count:,} words in its header"))
    if count is not None and found > count:
        raise BadTable(
            f"has {found:,} words, but its header promises {count:,}.\nCorrect or delete the header."
        )
    return index


def _rows(file: BinaryIO, first_line: int, size: int) -> Iterator[tuple[bytes, int, int]]:
    offset = file.tell()
    utf8_words, other_lines = 0, []
    for number, raw in enumerate(iter(lambda: file.readline(MAX_ROW_BYTES), b""), first_line):
        if line := raw.rstrip():
            word = line[: line.find(b" ")]
            start = len(word)
            if not word or line.count(b" ") != size or b"\t" in line:
                word, start = _split_row(line, size, number, is_last=not raw.endswith(b"\n"))
            if not word.isascii():
                if is_utf8(word):
                    utf8_words += 1
                else:
                    other_lines.append(number)
            yield word, offset + start, len(line) - start
        offset += len(raw)
    # Tables made from web text hold a few broken words; a table in another encoding has no sound ones.
    if len(other_lines) > utf8_words:
        raise BadTable(f"is not in UTF-8: see the word on line {other_lines[0]:,}.\nSave it as UTF-8.")


def _split_row(line: bytes, size: int, number: int, is_last: bool) -> tuple[bytes, int]:
    """Return the word, which may contain spaces, and where its numbers start."""
    parts = line.rsplit(None, size)
    if len(parts) == size and line[:1].isspace() and _is_number(parts[0]):
        return b"", 0  # the word was itself white space
    if len(parts) <= size:
        problem = f"line {number:,} has {len(parts) - 1} numbers after its word instead of {size}"
        raise BadTable(
            TRUNCATED.format(problem) if is_last else f"is damaged: {problem}.\nMend or delete the line."
        )
    word = parts[0].strip()
    *others, last = word.split()
    if others and _DECIMAL.fullmatch(last):
        raise BadTable(
            f"is ambiguous: line {number:,} has more than {size} numbers, unless {shown(word)} is one word.\n"
            "Mend or delete the line."
        )
    return word, len(parts[0])


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True
