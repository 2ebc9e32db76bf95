"""Finding and reading files."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from tfmeta.errors import TfmetaError, suggest
from tfmeta.limits import MAX_MARKUP_BYTES, check_file_size
from tfmeta.texts.decoding import BLOCK_BYTES, codec_name, decode_blocks

GIVEN_ENCODING: ContextVar[str | None] = ContextVar("encoding", default=None)


@contextmanager
def using_encoding(encoding: str | None) -> Iterator[None]:
    """Apply --encoding to every file that is opened in the block. None changes nothing."""
    token = GIVEN_ENCODING.set(codec_name(encoding) if encoding else GIVEN_ENCODING.get())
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


def read_blocks(path: Path, notice: bool = True) -> Iterator[str]:
    """Return a file's text in pieces. The file is opened when the first piece is asked for."""
    encoding = GIVEN_ENCODING.get()

    def blocks() -> Iterator[str]:
        check_file(path)
        with path.open("rb") as stream:
            yield from decode_blocks(stream, path, encoding, notice)

    return blocks()


def in_blocks(text: str) -> Iterator[str]:
    return (text[at : at + BLOCK_BYTES] for at in range(0, len(text), BLOCK_BYTES))


def plain_line_ends(text: str) -> str:
    # Python's csv module, misused on Windows, ends lines with \r\r\n.
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def read_start(path: Path) -> str:
    """Return enough of a file to tell its format."""
    return plain_line_ends(next(read_blocks(path, notice=False), ""))


def read_text(path: Path) -> str:
    """Return a whole file, its lines ended by line feeds."""
    return plain_line_ends("".join(read_blocks(path, notice=False)))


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


def read_markup(path: Path) -> str:
    """Return a file that is parsed whole, with its own line endings."""
    check_file_size(path.stat().st_size, path, MAX_MARKUP_BYTES)
    return "".join(read_blocks(path))
