"""Bytes to text."""

import codecs
import json
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any

import charset_normalizer

from tfmeta.errors import TfmetaError, suggest
from tfmeta.limits import check_file_size

ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # the first that fits is right
BLOCK_BYTES = 2**16
SAMPLE_BYTES = 2**20
NOT_TEXT = "is not text in UTF-8, UTF-16 or Windows-1252. If it is meant to be text, save it as UTF-8."

GIVEN_ENCODING: ContextVar[str | None] = ContextVar("encoding", default=None)


@contextmanager
def using_encoding(encoding: str | None) -> Iterator[None]:
    """Apply --encoding to every file that is opened in the block. None changes nothing."""
    token = GIVEN_ENCODING.set(encoding or GIVEN_ENCODING.get())
    try:
        yield
    finally:
        GIVEN_ENCODING.reset(token)


def check_file(path: Path) -> None:
    if not path.exists():
        names = [sibling.name for sibling in path.parent.glob("*")]
        raise TfmetaError(f"{path} does not exist.{suggest(path.name, names)}")
    if not path.is_file():
        raise TfmetaError(f"{path} is not an ordinary file. Give the path of a file.")
    check_file_size(path.stat().st_size, path)


def files_in(folder: Path) -> list[Path]:
    """List a folder's files, without hidden ones and the lock files of office programs."""
    return sorted(
        path for path in folder.iterdir() if path.is_file() and not path.name.startswith((".", "~$"))
    )


def decode_blocks(stream: IO[bytes], name: object, sample_bytes: int = SAMPLE_BYTES) -> Iterator[str]:
    """Yield a stream's text piece by piece, with its own line endings and no byte-order mark."""
    block = stream.read(sample_bytes)
    end = len(block)
    while len(block) == sample_bytes and end and block[end - 1] >= 0x80:  # do not judge half a character
        end -= 2
    matches = charset_normalizer.from_bytes(
        block[:end], cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    if not matches:
        raise TfmetaError(f"{name} {NOT_TEXT}")
    encoding = min((match.encoding for match in matches), key=ENCODINGS.index)
    decoder = codecs.getincrementaldecoder(encoding.replace("utf_8", "utf_8_sig"))()
    try:
        while block:
            text = decoder.decode(block)
            if "\0" in text:
                raise TfmetaError(f"{name} holds NUL bytes, so it {NOT_TEXT}")
            yield text
            block = stream.read(BLOCK_BYTES)
        yield decoder.decode(b"", final=True)
    except UnicodeError:
        raise TfmetaError(f"Part of {name} {NOT_TEXT}") from None


def read_blocks(path: Path, sample_bytes: int = SAMPLE_BYTES) -> Iterator[str]:
    check_file(path)
    with path.open("rb") as stream:
        yield from decode_blocks(stream, path, sample_bytes)


def in_blocks(text: str) -> Iterator[str]:
    return (text[at : at + BLOCK_BYTES] for at in range(0, len(text), BLOCK_BYTES))


def plain_line_ends(text: str) -> str:
    # Python's csv module, misused on Windows, ends lines with \r\r\n.
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def read_start(path: Path) -> str:
    """Return enough of a file to tell its format."""
    return plain_line_ends(next(read_blocks(path, BLOCK_BYTES)))


def read_text(path: Path) -> str:
    """Return a whole file, its lines ended by line feeds."""
    check_file(path)
    return plain_line_ends("".join(read_blocks(path, path.stat().st_size + 1)))


def lines_of(text: str) -> Iterator[str]:
    """Unlike `str.splitlines`, this is lazy and ends a line at a line feed only."""
    return map(re.Match.group, re.finditer(r".*\n|.+", text))


def read_json_lines(path: Path) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines_of(read_text(path)), 1):
        if line.strip():
            try:
                yield number, json.loads(line)
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", "a value is too large")
                raise TfmetaError(
                    f"{path}, line {number} is not JSON ({cause}). Each line must be one whole object."
                ) from None
