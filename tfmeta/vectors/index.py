"""What one pass over a vector file learns: its words, and where their rows lie."""

import codecs
from array import array
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from tfmeta.cache import Arrays
from tfmeta.errors import TfmetaError

FLOAT = np.dtype("<f4")
MAX_DIMENSIONS = 100_000
# Room for the widest row as text, and a bound on the search for a word's end in a damaged file.
MAX_ROW_BYTES = 2**22

TRUNCATED = "is truncated: {}.\nCopy or download it again."
FOREIGN = (
    "is not a table of word vectors: {}.\n"
    "The formats are fastText .bin, word2vec binary or text, and GloVe text, each plain, gzipped or zipped."
)


class BadTable(TfmetaError):
    """The file itself is at fault. Readers give the words that follow its name, which they do not know."""


class Subwords(NamedTuple):
    """How fastText hashes character n-grams, and the row of its first bucket."""

    buckets: int
    shortest: int
    longest: int
    first_row: int


@dataclass(frozen=True)
class Index:
    format: str
    size: int
    # Word i is spellings[bounds[i]:bounds[i + 1]]. Millions of Python strings would take ten times the room.
    spellings: np.ndarray
    bounds: np.ndarray
    # The offset of each row in the file. fastText's rows follow one another, so it gives only the first.
    starts: np.ndarray
    # The length in bytes of each row of a text file.
    lengths: np.ndarray
    # The values of `Subwords`, where the table has them.
    subwords: np.ndarray

    @classmethod
    def collect(cls, format: str, size: int, rows: Iterable[tuple[bytes, int, int]]) -> "Index":
        """Build an index from each row's word, offset and length."""
        spellings, bounds, starts, lengths = bytearray(), array("q", [0]), array("q"), array("i")
        for word, start, length in rows:
            spellings += word
            bounds.append(len(spellings))
            starts.append(start)
            lengths.append(length)
        if not starts:
            raise BadTable(FOREIGN.format("it holds no words"))
        columns = map(np.asarray, (spellings, bounds, starts, lengths if format == "text" else []))
        return cls(format, size, *columns, subwords=np.empty(0))  # type: ignore[misc]

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Index":
        rest = (arrays[field.name] for field in fields(cls)[2:])
        return cls(arrays["format"].item(), arrays["size"].item(), *rest)

    def as_arrays(self) -> Arrays:
        return {name: np.asarray(value) for name, value in vars(self).items()}


def is_utf8(word: bytes) -> bool:
    """A last character may be incomplete, since word2vec cuts long words at a byte."""
    try:
        codecs.utf_8_decode(word, "strict", len(word) < 50)
    except UnicodeDecodeError:
        return False
    return True


def shown(word: bytes) -> str:
    """Quote a word from a file so that it is safe and short in a message."""
    return repr(word.decode(errors="replace")[:40])
