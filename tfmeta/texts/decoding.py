"""Bytes to text. chardet names the encoding, and ftfy mends UTF-8 that a stray byte has spoilt."""

import codecs
import logging
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import IO

from tfmeta.errors import TfmetaError, some

logger = logging.getLogger(__name__)

BLOCK_BYTES = 2**16
SAMPLE_BYTES = 2**18
UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
WESTERN = "cp1252"
MIXED = "sloppy-windows-1252"  # ftfy's name for Windows-1252 with no gaps, from which UTF-8 can be restored
# Given all of its encodings to choose from, chardet misreads real corpora.
CANDIDATES = (*UNICODE, WESTERN, "mac-roman", "cp1250", "cp1251", "gb18030", "big5", "cp932", "cp949")
DECLARED = 0.95  # chardet's confidence in an encoding that a web page or an XML file states
NEAR_TIE = 0.9  # of the best guess's confidence. Windows-1252 is far commoner, and so wins a tie.
DOUBTFUL_WORD = re.compile(r"(?<!\S)\S{0,40}?(?![£€][0-9])[^\x00-\x7f\s‘’“”–—…•]\S{0,40}")


def codec_name(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise TfmetaError(
            f'There is no encoding "{encoding}". Usual ones are utf-8, cp1252, cp1250, macroman and gbk.'
        ) from None
    return codecs.lookup(encoding).name


def decode_blocks(
    stream: IO[bytes], name: object, given: str | None = None, notice: bool = True
) -> Iterator[str]:
    """Yield a stream's text piece by piece, with its own line endings and no byte-order mark.

    `given` is the encoding of a stream that is not Unicode. With `notice`, a guess is logged.
    """
    line = 1
    while (block := stream.read(BLOCK_BYTES)) and block.isascii() and b"\0" not in block:
        yield block.decode()
        line += block.count(b"\n")
    if not block:
        return
    block += stream.read(SAMPLE_BYTES) + stream.readline(BLOCK_BYTES)
    encoding = choose_encoding(block, name, line, given)
    decoder = codecs.getincrementaldecoder(encoding)("replace" if given == "utf-8" else "strict")
    while True:
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeError as error:
            fault = "is not" if block else "ends the file in the middle of a character of"
            raise TfmetaError(
                f"{place(error, name, line)} {fault} {encoding.removesuffix('-sig').upper()}. Mend that "
                "place, give the right --encoding, or give --encoding utf-8 to read a stray byte as �."
            ) from None
        if "\0" in text:
            raise not_text(name)
        if encoding in (WESTERN, MIXED) and not given:
            text = mend_utf8(text)
            if notice and (words := [word[0] for word in islice(DOUBTFUL_WORD.finditer(text), 3)]):
                notice = False
                warn_once(
                    f"{name} is not all UTF-8. Read as Windows-1252, it has {some(map(repr, words))}. "
                    "If that is wrong, name its encoding with --encoding."
                )
        yield text
        if not block:
            return
        line += text.count("\n")
        block = stream.read(BLOCK_BYTES) + stream.readline(BLOCK_BYTES)


def choose_encoding(sample: bytes, name: object, line: int, given: str | None) -> str:
    import chardet

    guess, *others = chardet.detect_all(
        sample, ignore_threshold=True, max_bytes=len(sample), include_encodings=CANDIDATES, compat_names=False
    )
    best = guess["encoding"]
    if best in UNICODE:
        return best
    if given:
        return given
    if best is None:
        raise not_text(name)
    if guess["confidence"] >= DECLARED:
        return best
    tied = [other["encoding"] for other in others if other["confidence"] >= NEAR_TIE * guess["confidence"]]
    if WESTERN in tied or sample.decode(best, "ignore") == sample.decode(WESTERN, "replace"):
        return WESTERN
    # Mending makes a character of every two or three bytes, so it shortens a text that is mostly UTF-8.
    if len(sample) - len(mend_utf8(sample)) > len(sample.translate(None, bytes(range(128)))) / 3:
        return MIXED
    try:
        sample.decode()
    except UnicodeError as error:
        name = place(error, name, line)
    raise TfmetaError(
        f"{name} is not UTF-8. The encoding may be {best}: if so, give --encoding {best}. "
        "Otherwise give the right one, such as cp1252, or save the file as UTF-8."
    )


@lru_cache(maxsize=2**16)
def warn_once(message: str) -> None:
    """A file may be opened twice: to tell its kind, and to read it."""
    logger.warning(message)


def mend_utf8(content: str | bytes) -> str:
    import ftfy.bad_codecs

    text = content.decode(MIXED) if isinstance(content, bytes) else content
    return ftfy.fix_encoding(text, restore_byte_a0=False, replace_lossy_sequences=False)


def place(error: UnicodeError, name: object, first_line: int) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return str(name)
    before = error.object[: error.start]
    line = first_line + before.count(b"\n")
    words = before[-30:].rpartition(b"\n")[2].decode(errors="ignore")
    return f"{name}, line {line:,}: the byte {error.object[error.start]:#04x}" + f" after {words!r}" * bool(
        words
    )


def not_text(name: object) -> TfmetaError:
    return TfmetaError(
        f"{name} is not text: it holds NUL bytes or other binary data. "
        "If it is meant to be text, save it as UTF-8."
    )
