"""Sizes past which input is refused. All lie far above real use, and keep memory and time bounded."""

from collections.abc import Sequence

from tfmeta.errors import TfmetaError

MAX_FILE_BYTES = 256 * 2**20
MAX_SENTENCE_WORDS = 10_000
MAX_WORD_CHARACTERS = 2_000
MAX_FIELD_VALUES = 100_000

TOO_MANY_WORDS = MAX_SENTENCE_WORDS + 1  # where a reader can stop splitting a sentence


def check_file_size(size: int, name: object) -> None:
    if size > MAX_FILE_BYTES:
        raise TfmetaError(
            f"{name} holds {size:,} bytes; the limit on file size is {MAX_FILE_BYTES // 2**20} MiB. "
            "Split it into smaller files."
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
