"""An open table, which reads from its file only the rows that it is asked for."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass, field
from io import FileIO
from itertools import pairwise
from pathlib import Path

import numpy as np

from tfmeta.errors import TfmetaError
from tfmeta.storage import cache_folder, file_stamp
from tfmeta.vectors import quantised
from tfmeta.vectors.index import FLOAT, BadTable, Index, Subwords, shown

_ROWS_AT_ONCE = 16_384


def cache_entry(table: Path, kind: str) -> Path:
    """Name an entry after the table's place, so that a changed table replaces its old entry."""
    return cache_folder("tables") / f"{hashlib.sha256(os.fsencode(table.resolve())).hexdigest()[:24]}.{kind}"


@dataclass(frozen=True)
class VectorTable:
    """A matrix with a row per word and then, for fastText, a row per subword bucket."""

    # The file as the user has it.
    path: Path
    # Identifies the content, wherever it lies and whether or not it is compressed.
    digest: str
    # The file that rows are read from: `path`, or its unpacked copy.
    unpacked: Path
    stamp: tuple[int, ...] = field(repr=False)
    index: Index = field(repr=False, compare=False)

    @property
    def size(self) -> int:
        """The number of dimensions."""
        return self.index.size

    @property
    def subwords(self) -> Subwords | None:
        return Subwords(*self.index.subwords.tolist()) if len(self.index.subwords) else None

    @property
    def word_count(self) -> int:
        return len(self.index.bounds) - 1

    @property
    def row_count(self) -> int:
        return self.word_count + (self.subwords.buckets if self.subwords else 0)

    @property
    def has_changed(self) -> bool:
        return not self.unpacked.exists() or file_stamp(self.unpacked)[:2] != self.stamp[:2]

    def words(self, start: int, stop: int) -> list[bytes]:
        """Return the words of these rows, as the file spells them."""
        spellings = self.index.spellings.data
        return [bytes(spellings[a:b]) for a, b in pairwise(self.index.bounds[start : stop + 1].tolist())]

    def matrix(self) -> np.ndarray:
        """Return every row: float32[row_count, size]."""
        matrix = np.empty((self.row_count, self.size), np.float32)
        for start in range(0, self.row_count, _ROWS_AT_ONCE):
            stop = min(start + _ROWS_AT_ONCE, self.row_count)
            matrix[start:stop] = self.read_rows(np.arange(start, stop))
        return matrix

    def read_rows(self, rows: np.ndarray) -> np.ndarray:
        """Return float32[len(rows), size]."""
        rows = np.asarray(rows, np.int64)
        # Plain reads: a memory map would keep every page around a row resident.
        with FileIO(self.unpacked) as file:
            if self.has_changed:
                raise TfmetaError(f"{self.path} changed while it was in use.\nRun the command again.")
            vectors = self._parse(file, rows) if self.index.format == "text" else self._read(file, rows)
        sound = np.isfinite(vectors).all(axis=1)
        if not sound.all():
            row = int(rows[sound.argmin()])
            owner = f"the word {shown(self.words(row, row + 1)[0])}" if row < self.word_count else "a subword"
            raise BadTable(
                f"{self.path} is damaged: the vector of {owner} is not {self.size} finite numbers.\n"
                "Look for NaN, infinity or decimal commas in it, or copy, download or train the table again."
            )
        return vectors

    def _read(self, file: FileIO, rows: np.ndarray) -> np.ndarray:
        starts, is_quantised = self.index.starts, self.index.format == "quantised"
        width = quantised.row_bytes(self.size) if is_quantised else self.size * FLOAT.itemsize
        offsets = starts[0] + rows * width if self.index.format == "fasttext" else starts[rows]
        vectors = np.empty((len(rows), width), np.uint8)
        for vector, offset in zip(vectors, offsets.tolist(), strict=True):
            file.seek(offset)
            file.readinto(vector.data)
        return quantised.unpack(vectors, self.size) if is_quantised else vectors.view(FLOAT)

    def _parse(self, file: FileIO, rows: np.ndarray) -> np.ndarray:
        """A row that is not `size` numbers stays NaN."""
        vectors = np.full((len(rows), self.size), np.nan, np.float32)
        places = zip(self.index.starts[rows].tolist(), self.index.lengths[rows].tolist(), strict=True)
        for vector, (start, length) in zip(vectors, places, strict=True):
            file.seek(start)
            with suppress(ValueError), np.errstate(over="ignore"):
                vector[:] = np.array(file.read(length).split(), np.float32).reshape(self.size)
        return vectors
