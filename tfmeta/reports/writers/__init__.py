"""The output formats of `tag`. A format's module is imported only when it is used."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, TextIO

from tfmeta.reports.console import WORDS, printable

if TYPE_CHECKING:
    from tfmeta.corpus.tagged import TaggedSentence

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Writer:
    # MODULE:FUNCTION in this package. It takes the sentences and an `Output`, and yields the output in parts.
    function: str
    # The endings of --out that choose this format.
    endings: tuple[str, ...]
    # None if the parts are bytes.
    encoding: str | None = "utf-8"
    has_metadata: bool = False
    # Whether the output itself says which words could be marked. If not, a notice does.
    names_words: bool = False


# To add a format, write a module with its function and list it here.
WRITERS = {
    "text": Writer("text:bracketed", (), names_words=True),
    "marked": Writer("tokenised:marked", ("marked",)),
    "jsonl": Writer("jsonl:json_lines", ("jsonl", "ndjson"), has_metadata=True, names_words=True),
    # Without the byte order mark, spreadsheets read a CSV file in the system's own encoding.
    "csv": Writer("tables:csv_table", ("csv",), "utf-8-sig", has_metadata=True),
    "xlsx": Writer("tables:xlsx_table", ("xlsx",), None, has_metadata=True),
    "conll": Writer("tokenised:conll", ("conll",)),
    "html": Writer("page:shaded_page", ("html", "htm"), names_words=True),
    "answer": Writer("answer:answer_rows", ("answer",), names_words=True),
}


@dataclass(frozen=True)
class Output:
    """What a format may need to know besides the sentences: the arguments of `write_tagged`."""

    words: str
    track: str | None
    fields: Sequence[str]
    terminal: bool


def write_tagged(
    sentences: Iterable["TaggedSentence"],
    format: str,
    stream: TextIO,
    *,
    words: str,
    track: str | None = None,
    fields: Sequence[str] = (),
) -> None:
    """Write sentences as they are tagged.

    Args:
        sentences: What a tagger yields.
        format: A key of `WRITERS`.
        stream: Where to write. A format of bytes goes to its `buffer`.
        words: Which words could be marked, "content" or "all".
        track: The token list that the format "answer" answers.
        fields: The metadata fields that get a column in a table.

    Example:
        >>> import sys
        >>> from tfmeta.corpus import Sentence
        >>> from tfmeta.corpus.tagged import TaggedSentence
        >>> tagged = TaggedSentence("a", Sentence("1", ("Hope", "faded"), (0, 1)), [0.1, 0.9], [False, True])
        >>> write_tagged([tagged], "marked", sys.stdout, words="all")
        Hope M_faded
    """
    writer, output = WRITERS[format], Output(words, track, fields, stream.isatty())
    if not writer.names_words:
        logger.info("Marking %s.", WORDS[words])
    # The text format spells out control characters itself, and adds colours.
    escape = output.terminal and format != "text"
    for part in resolve_name(f"{__name__}.{writer.function}")(sentences, output):
        if isinstance(part, bytes):
            stream.buffer.write(part)
        else:
            stream.write(printable(part, keep="\t\n") if escape else part)
        stream.flush()
