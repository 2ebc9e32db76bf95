"""Indexes of the two binary formats: word2vec's and fastText's."""

import dataclasses
import os
import re
import struct
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from tfmeta.vectors import quantised
from tfmeta.vectors.index import (
    FLOAT,
    FOREIGN,
    MAX_DIMENSIONS,
    MAX_ROW_BYTES,
    TRUNCATED,
    BadTable,
    Index,
    Subwords,
    is_utf8,
    shown,
)

_MAGIC = struct.pack("<i", 793712314)
_NEWEST_VERSION = 12
# Size, window, epochs, least count, negatives, word n-grams, loss, model, buckets, shortest, longest,
# two settings of the optimiser, then the dictionary's entries, words, labels and tokens.
_SETTINGS = struct.Struct("<12id3iq")
_MAX_NGRAM = 64
_DICTIONARY_ENTRY = re.compile(rb"([^\0]*)\0.{9}", re.DOTALL)


def index_word2vec(file: BinaryIO, count: int, size: int, format: str = "word2vec") -> Index:
    """Index the rows that follow the header."""
    width = quantised.row_bytes(size) if format == "quantised" else size * FLOAT.itemsize
    record = re.compile(rb"\n?([^ ]*) .{%d}" % width, re.DOTALL)

    def rows() -> Iterator[tuple[bytes, int, int]]:
        previous = b""
        for word, end in _records(file, record, count):
            # The format has no other sign of having lost its place.
            if b"\0" in word or b"\n" in word or not is_utf8(word):
                raise BadTable(
                    f"cannot be read past the word {shown(previous)}: what follows is not a word in UTF-8.\n"
                    "If the file is damaged, copy it again. If its words contain spaces, save it as text."
                )
            yield word, end - width, width
            previous = word

    index = Index.collect(format, size, rows())
    if file.read(MAX_ROW_BYTES).strip():
        raise BadTable(f"goes on after the {count:,} words that its header promises.\nCorrect the header.")
    return index


def is_fasttext(head: bytes) -> bool:
    """Files from before 2017 have no magic number, and are known by settings that make sense."""
    return head.startswith(_MAGIC) or (
        len(head) >= _SETTINGS.size and _plausible(_SETTINGS.unpack_from(head))
    )


def index_fasttext(file: BinaryIO) -> Index:
    """Read the dictionary and check the length of the matrices, without reading them."""
    versioned = file.read(len(_MAGIC)) == _MAGIC
    if not versioned:
        file.seek(0)
    elif (version := _unpack(file, "<i")[0]) > _NEWEST_VERSION:
        raise BadTable(FOREIGN.format(f"its fastText format, {version}, is newer than {_NEWEST_VERSION}"))
    settings = _unpack(file, _SETTINGS.format)
    if not _plausible(settings):
        raise BadTable(FOREIGN.format("its fastText header is damaged"))
    size, *_, buckets, shortest, longest, _, _, _, words, labels, _ = settings
    if versioned and _unpack(file, "<q")[0] >= 0:
        raise _quantised()

    entries = _records(file, _DICTIONARY_ENTRY, words)
    index = Index.collect("fasttext", size, ((word, 0, 0) for word, _ in entries))
    for _ in _records(file, _DICTIONARY_ENTRY, labels):
        pass
    start, shape = _skip_matrix(file, versioned)
    if shape != (words + buckets, size):
        raise BadTable(FOREIGN.format("its fastText matrix does not match its header"))
    _skip_matrix(file, versioned)

    has_subwords = buckets > 0 and longest >= max(shortest, 1)
    subwords = Subwords(buckets, shortest, longest, first_row=words) if has_subwords else ()
    return dataclasses.replace(index, starts=np.array([start]), subwords=np.array(subwords))


def _plausible(settings: tuple[int, ...]) -> bool:
    size, *_, loss, model, buckets, shortest, longest, _, _, entries, words, labels, _ = settings
    return (
        0 < size <= MAX_DIMENSIONS
        and 1 <= loss <= 4
        and 1 <= model <= 3
        and min(buckets, shortest, longest, words, labels) >= 0
        and longest <= _MAX_NGRAM
        and entries == words + labels
    )


def _skip_matrix(file: BinaryIO, versioned: bool) -> tuple[int, tuple[int, int]]:
    """Return the offset and the shape of the next matrix."""
    if versioned and _unpack(file, "?")[0]:
        raise _quantised()
    rows, columns = _unpack(file, "<2q")
    start, length = file.tell(), os.fstat(file.fileno()).st_size
    end = start + abs(rows * columns) * FLOAT.itemsize
    if end > length:
        raise BadTable(TRUNCATED.format(f"it has {length:,} bytes and needs at least {end:,}"))
    file.seek(end)
    return start, (rows, columns)


def _quantised() -> BadTable:
    return BadTable("is a quantised fastText model (.ftz).\nGive the .bin file that it was made from.")


def _unpack(file: BinaryIO, layout: str) -> tuple[int, ...]:
    try:
        return struct.unpack(layout, file.read(struct.calcsize(layout)))
    except struct.error:
        raise BadTable(TRUNCATED.format("it ends inside a header")) from None


def _records(file: BinaryIO, record: re.Pattern[bytes], count: int) -> Iterator[tuple[bytes, int]]:
    """Yield the word and the end offset of each of the next `count` records, and leave `file` after them."""
    offset, block, position = file.tell(), b"", 0
    for number in range(count):
        match = record.match(block, position)
        if match is None:
            offset = file.seek(offset + position)
            block = file.read(MAX_ROW_BYTES)
            match = record.match(block)
            if match is None:
                raise BadTable(TRUNCATED.format(f"it ends after {number:,} of its {count:,} words"))
        position = match.end()
        yield match[1], offset + position
    file.seek(offset + position)
