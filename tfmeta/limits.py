"""Sizes past which input is refused. All lie far above real use, and keep memory and time bounded."""

from collections.abc import Sequence

from tfmeta.errors import TfmetaError

MAX_FILE_BYTES = 256 * 2**20
MAX_MARKUP_BYTES = 32 * 2**20  # HTML, Markdown and subtitles, which are parsed whole
MAX_PDF_PAGES = 10_000
MAX_TABLE_CELLS = 20_000_000  # in a sheet, or a table of texts
MAX_SENTENCE_WORDS = 10_000
MAX_WORD_CHARACTERS = 2_000
MAX_FIELD_VALUES = 100_000
# What a parser may spend on one file. The CPU time grows with the file's size.
MAX_PARSER_BYTES = 2 * 2**30
MAX_PARSER_SECONDS = 20
MAX_PARSER_SECONDS_PER_MIB = 10

TOO_MANY_WORDS = MAX_SENTENCE_WORDS + 1  # where a reader can stop splitting a sentence


def check_file_size(size: int, name: object, limit: int = MAX_FILE_BYTES) -> None:
    if size > limit:
        raise TfmetaError(
            f"{name} holds {size:,} bytes; the limit on file size is {limit // 2**20} MiB. "
            "Split it into smaller files."
        )


def check_cells(count: int, name: object) -> None:
    if count > MAX_TABLE_CELLS:
        raise TfmetaError(
            f"{name} has {count:,} cells; the limit on a table's cells is {MAX_TABLE_CELLS:,}. "
            "Split it, or remove columns."
        )


def check_sentence(words: Sequence[str], where: str) -> None:
    if len(words) > MAX_SENTENCE_WORDS:
        raise TfmetaError(
            f"{where}: a sentence is over the limit on sentence length, {MAX_SENTENCE_WORDS:,} words. "
            "Check that the ends of sentences are marked."
        )
    if max(map(len, words), default=0) > MAX_WORD_CHARACTERS:
        raise TfmetaError(
            f"{where}: the word that starts {max(words, key=len)[:20]!r} is over the limit on word length, "
            f"{MAX_WORD_CHARACTERS:,} characters. Remove it, or put spaces in it."
        )


def check_field_values(count: int, field: str) -> None:
    if count > MAX_FIELD_VALUES:
        raise TfmetaError(
            f'The field "{field}" has {count:,} different values; the limit on metadata values is '
            f"{MAX_FIELD_VALUES:,}. Use a coarser field."
        )
