"""Markdown: the file at its own length, with all but the prose blanked out, so that offsets still hold."""

import html
import re
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING

from tfmeta.texts.characters import OMITTED, PARAGRAPH_END
from tfmeta.texts.files import read_markup
from tfmeta.texts.isolation import parse_markup
from tfmeta.texts.kinds.html import html_prose

if TYPE_CHECKING:
    from markdown_it.token import Token

FRONT_MATTER = re.compile(
    r"(---|\+\+\+)[ \t]*\r?\n(?=\w+ ?[:=]).*?\n(?:\1|\.\.\.)[ \t]*(?![^\r\n])", re.DOTALL
)
LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|\Z)")
# Extensions that the parser leaves in the text: a footnote's mark or label, a task's box, a bare address.
NOT_PROSE = re.compile(r"\[\^[^\]\s]{1,40}\]:?|^\[[ xX]\] |(?<!\S)https?://\S+")
LINE_END = re.compile(r"\r\n?|\n")
LINK_END = re.compile(r"\](?:\((?:[^()]|\([^()]*+\))*+\)|\[[^\]]*+\])?")


def read_markdown(path: Path) -> str:
    source = read_markup(path)
    return parse_markup(markdown_prose, source, len(source), path)


def markdown_prose(source: str) -> str:
    from markdown_it import MarkdownIt

    if front := FRONT_MATTER.match(source):
        source = re.sub(r"[^\r\n]", " ", front[0]) + source[front.end() :]
    # Without "text_join", an entity or an escaped sign stays a piece of its own.
    parser = MarkdownIt().enable(["table", "strikethrough"]).disable("text_join")
    starts = [0, *accumulate(map(len, LINE.findall(source)))]
    prose = Prose(source)
    # A stand-in for its bracket keeps a footnote from being taken for the address of a link.
    for token in parser.parse(source.replace("[^", "\ue000^")):
        if token.map and token.type in ("inline", "html_block"):
            prose.start_block(*(starts[min(line, len(starts) - 1)] for line in token.map))
            for written, read in pieces(token):
                prose.add(written, read)
    return "".join(prose.parts).ljust(len(source))


def pieces(block: "Token") -> Iterator[tuple[str | re.Pattern[str], str]]:
    """Yield each piece of a block as the file has it, and what is read in its place."""
    if block.type == "html_block":
        for paragraph in html_prose(block.content).split("\n\n"):
            for word in paragraph.split():
                yield (word, word) if word in block.content else (html.escape(word, quote=False), word)
                yield "", " "
            yield "", PARAGRAPH_END
    automatic = False
    # A line that starts in lower case shows wrapping. Other lines are judged as in plain text.
    wrapped = any(line.lstrip(" *_[")[:1].islower() for line in block.content.split("\n")[1:])
    for token in block.children or ():
        if token.type in ("link_open", "link_close") and token.markup == "autolink":
            automatic = token.type == "link_open"
        elif token.type == "text":
            text = token.content.replace("\ue000^", "[^")
            yield text, "" if automatic else NOT_PROSE.sub(lambda match: OMITTED * len(match[0]), text)
        elif token.type == "text_special":
            yield token.markup, token.content
        elif token.type in ("softbreak", "hardbreak"):
            yield LINE_END, " " if wrapped and token.type == "softbreak" else "\n"
        elif token.type in ("link_close", "image"):
            yield LINK_END, ""
        elif token.type == "html_inline" and token.content.lower().startswith("<br"):
            yield token.content, "\n"
        else:  # emphasis, code or a tag
            yield token.content.partition("\n")[0] or token.markup, ""


class Prose:
    """Lays the parser's pieces out at their places in the source, which the parser does not give."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.parts: list[str] = []
        self.length = self.position = self.end = 0  # of the parts; of the next search; of the block
        self.separator = ""

    def start_block(self, start: int, end: int) -> None:
        self.position, self.end, self.separator = max(self.position, start), end, PARAGRAPH_END

    def add(self, written: str | re.Pattern[str], read: str) -> None:
        if written == "":
            self.separator = read or self.separator
            return
        pattern = written if isinstance(written, re.Pattern) else None
        if pattern and (match := pattern.search(self.source, self.position, self.end)):
            start, self.position = match.span()
            read = match[0] if read == "\n" else read
        elif isinstance(written, str) and (start := self.source.find(written, self.position, self.end)) >= 0:
            self.position = start + len(written)
        else:  # the parser respelled it, as it does an escaped bar in a table, so its words are placed singly
            for word in re.findall(r"[^\s|]+", read) if read == written and len(read.split()) > 1 else ():
                self.add(word, word)
                self.add("", " ")
            return
        if read:
            gap = self.source[self.length : start]
            if gap.strip() or (self.separator == PARAGRAPH_END and gap.count("\n") < 2):
                gap = self.separator[: len(gap)].ljust(len(gap), OMITTED)
            self.parts += gap, read.ljust(self.position - start, OMITTED)
            self.length, self.separator = self.position, ""
