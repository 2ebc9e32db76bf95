"""From a name or a path to a checked table: recognise the format, index the file, cache the index."""

import codecs
import hashlib
import logging
import re
from pathlib import Path

import numpy as np

from tfmeta.cache import Arrays, cached_arrays
from tfmeta.downloads import TABLE_NAMES, resolve
from tfmeta.errors import TfmetaError, suggest
from tfmeta.recipes.recipe import BUNDLED_VECTORS
from tfmeta.storage import file_stamp
from tfmeta.vectors import archives, binary, quantised, text
from tfmeta.vectors.index import FOREIGN, MAX_DIMENSIONS, MAX_ROW_BYTES, BadTable, Index
from tfmeta.vectors.table import VectorTable, cache_entry

# Raise the number when an index comes to mean something else.
_INDEX_ENTRY = "index-1.npz"
_BUNDLED_FILE = Path(__file__).parents[1] / "assets" / "vectors" / "english.bin"
_HEADER = re.compile(rb"(\s*)(\d{1,12})[ \t]+(\d{1,12})[ \t\r]*(?:\n|\Z)")
_CONTROL_BYTE = re.compile(rb"[\0-\x08\x0e-\x1f]")
_ROWS_TO_TRY = 256
_DIGEST_BLOCKS, _DIGEST_BLOCK_BYTES = 512, 2**18
_SLOW_TO_INDEX = 2**28

log = logging.getLogger(__name__)


def open_table(name_or_path: str | Path) -> VectorTable:
    """Open a vector file, a download or the bundled table. The first time, check and index it."""
    path = _BUNDLED_FILE if name_or_path == BUNDLED_VECTORS else resolve(name_or_path)
    if not path.is_file():
        problem = "is not a file" if path.exists() else "does not exist"
        raise TfmetaError(
            f"{path} {problem}.\n--vectors takes a file of word vectors, or one of: {', '.join(TABLE_NAMES)}."
            + suggest(str(name_or_path), TABLE_NAMES)
        )
    path = path.absolute()
    try:
        unpacked = cache_entry(path, "unpacked") if archives.is_archive(path) else path
        arrays = cached_arrays(
            cache_entry(path, _INDEX_ENTRY),
            build=lambda: _build(path, unpacked),
            is_current=lambda stored: np.array_equal(
                stored["stamps"], [file_stamp(path), file_stamp(unpacked)]
            ),
        )
    except BadTable as error:
        raise BadTable(f"{path} {error}") from None
    except OSError as error:
        raise TfmetaError(f"{path} cannot be read ({error.strerror}).") from None
    stamp = tuple(arrays["stamps"][1].tolist())
    table = VectorTable(path, arrays["digest"].item(), unpacked, stamp, Index.from_arrays(arrays))
    # Training that diverged leaves NaN nearly everywhere, so a few rows reveal it before any work is done.
    table.read_rows(np.unique(np.linspace(0, table.row_count - 1, _ROWS_TO_TRY, dtype=np.int64)))
    return table


def refreshed(table: VectorTable) -> VectorTable:
    """Open a table again if its file was replaced by an equal one, as when a model is saved over itself."""
    again = open_table(table.path) if table.has_changed else table
    return again if again.digest == table.digest else table


def _build(path: Path, unpacked: Path) -> Arrays:
    stamps = [file_stamp(path)]
    if unpacked != path:
        archives.unpack(path, unpacked)
    stamps.append(file_stamp(unpacked))
    if unpacked.stat().st_size > _SLOW_TO_INDEX:
        log.info(f"indexing {path.name}, once.")
    try:
        index = _index(unpacked)
    except BadTable:
        if unpacked != path:
            unpacked.unlink()
        raise
    return index.as_arrays() | {"stamps": np.array(stamps), "digest": np.array(_digest(unpacked, index))}


def _index(path: Path) -> Index:
    with path.open("rb", buffering=2**20) as file:
        head = file.read(MAX_ROW_BYTES)
        if binary.is_fasttext(head):
            file.seek(0)
            return binary.index_fasttext(file)
        if head.startswith(quantised.MAGIC) and (header := _HEADER.match(head, len(quantised.MAGIC))):
            file.seek(header.end())
            return binary.index_word2vec(file, int(header[2]), int(header[3]), "quantised")
        if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise BadTable("is in UTF-16.\nSave it as UTF-8.")
        if b"\r" in head.rstrip() and b"\n" not in head and not _CONTROL_BYTE.search(head):
            raise BadTable("ends its lines with CR alone.\nSave it with LF or CRLF.")

        start = file.seek(len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0)
        header = _HEADER.match(head, start)
        if header is None:
            return text.index_text(file, 1, None, text.measure_rows(head[start:]))
        count, size = int(header[2]), int(header[3])
        if not 0 < size <= MAX_DIMENSIONS:
            raise BadTable(
                FOREIGN.format(f"its header gives {size:,} dimensions, not 1 to {MAX_DIMENSIONS:,}")
            )
        body = head[file.seek(header.end()) :]
        if text.count_numbers(body.lstrip().partition(b"\n")[0]) < size and _CONTROL_BYTE.search(body):
            return binary.index_word2vec(file, count, size)
        return text.index_text(file, header[1].count(b"\n") + 2, count, size)


def _digest(path: Path, index: Index) -> str:
    """Hash the length, every word, and evenly spread blocks, which cover all of a file up to 128 MiB."""
    length = path.stat().st_size
    digest = hashlib.sha256(b"%d " % length)
    digest.update(index.spellings.data)
    step = max(_DIGEST_BLOCK_BYTES, -(-length // _DIGEST_BLOCKS))
    with path.open("rb") as file:
        for offset in range(0, length, step):
            file.seek(offset)
            digest.update(file.read(_DIGEST_BLOCK_BYTES))
    return digest.hexdigest()
