"""Cuts running text into sentences, and those into words as VUA does: `ca n't`, `it 's`, `well-known`."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import regex
import sentencex

from tfmeta.corpus.model import UNLABELLED, Sentence
from tfmeta.limits import check_sentence
from tfmeta.texts.files import BLOCK_BYTES, in_blocks

BULLETS = "•‣⁃⁌⁍■-◿★☆➢-➤"
ITEM = r"[ \t]*+ (?: [-*+] | [0-9]{1,2}[.)] ) [ \t]++ \S"
PARAGRAPH_END = regex.compile(
    rf"""
      (?> \r{{0,2}}\n | \r )
      (?: [^\S\r\n]*+ (?: [\r\n] | (?=[{BULLETS}]) )
        # Wrapped prose too can have a line that starts like a typed list's item, so it needs company.
        | (?= {ITEM} ) (?: (?= [^\r\n]*+ [\r\n]++ {ITEM} )
                         | (?<= (?: [.:!?] | (?<![^\r\n]) {ITEM} [^\r\n]* ) [\r\n]+ ) )
      )
    | \u2029
    """,
    regex.VERBOSE,
)
NUMBERED = re.compile(r"\s*+[0-9]{1,2}\.[ \t]")
# sentencex ends a sentence at a line break, and never inside quotation marks, brackets or a list item.
# So it sees none of them.
HIDDEN = re.compile(rf"""[{BULLETS}\s"“”„‘«»()\[\]{{}}*_`\ud800-\udfff]|(?<!\w)['’]|['’](?!\w)""")
CONTINUES = re.compile(r"""[,;:]|(?:(?<=[^.!?] )|(?<=\.\. ))[a-z]""")  # as in: "Stop!" she said.
OPENERS = "\"“„‘«'([{*_`"
# After a full stop between two lower-case words, unless they are an address or a file's name.
ENDINGS = "com|org|net|edu|gov|info|txt|pdf|docx?|csv|html?|jpg|png"
FORGOTTEN_SPACE = rf"(?<=\p{{Ll}}{{2}}\.) (?!(?:{ENDINGS})\b) \p{{Ll}}{{3,}}+ (?![\w@/]|\.\w)"
TOKEN = regex.compile(
    r"""(
      [A-Za-z]++ (?=[ ])                                           # most words, quickly
    | (?:https?://|www\.) [^\s\x1c-\x1f<>"]* [\w/]                 # an address
    | (?:M_)? ['’](?i:s|re|ve|ll|d|m)\b (?!['’])                   # a clitic that already stands apart
    | (?:M_)? [£$€]? [\p{L}\p{N}] [^\W_]*+
      (?: (?: [-‐‑_/&@'’´`\xad\u200b\u2060] | (?<=\d)[,:–](?=\d) | \. (?! FORGOTTEN_SPACE ) )
          [\p{L}\p{N}] [^\W_]*+ )*+
      (?: \. (?= [,;:] | \s++ [(‘“"]*+ \w ) )?                 # an abbreviation's full stop
    | \.{2,} | -{2,}
    | [^\s\x1c-\x1f] (?: [\p{M}\p{Emoji_Modifier}] | \u200d\p{Extended_Pictographic} )*+
    )""".replace("FORGOTTEN_SPACE", FORGOTTEN_SPACE),
    regex.VERBOSE,
)
CLITIC = re.compile(
    r"(?<=\w)(?:n['’´`]t|['’´`](?:s|re|ve|ll|d|m))$|(?<=^can)not$|(?<=^[gw][oa]n)na$|(?<=^got)ta$",
    re.IGNORECASE,
)
MOST_CLITICS = 3


class Words(NamedTuple):
    words: tuple[str, ...]
    spans: tuple[tuple[int, int], ...]


def split_text(text: str, name: object = "The text") -> Iterator[Sentence]:
    """Yield a text's sentences, numbered from 1. For each span, `text[start:end]` is the word."""
    return split_blocks(in_blocks(text), name)


def split_blocks(blocks: Iterable[str], name: object) -> Iterator[Sentence]:
    """Like `split_text` for text that arrives in pieces. Only the last few sentences are held in memory."""
    for number, (words, spans) in enumerate(settled_sentences(blocks, name), 1):
        yield Sentence(str(number), words, (UNLABELLED,) * len(words), spans=spans)


def settled_sentences(blocks: Iterable[str], name: object) -> Iterator[Words]:
    text, offset, held = "", 0, 0
    for block in blocks:
        text += block
        if len(text) > max(2 * held, BLOCK_BYTES):  # doubling keeps the work linear
            sentences = list(sentence_words(text, offset, name))
            # What follows can still change the last two.
            yield from sentences[:-2]
            keep = sentences[-2:][0].spans[0][0] if sentences else offset + len(text)
            text, offset = text[keep - offset :], keep
            held = len(text)
    yield from sentence_words(text, offset, name)


def sentence_words(text: str, offset: int, name: object) -> Iterator[Words]:
    for start, end in pairwise([*sentence_starts(text), len(text)]):
        # White space and words take turns.
        parts = tuple(chain.from_iterable(map(clitics_apart, TOKEN.split(text[start:end]))))
        if words := parts[1::2]:
            edges = list(accumulate(map(len, parts), initial=offset + start))
            check_sentence(words, f"{name}, character {edges[1]:,}")
            yield Words(words, tuple(zip(edges[1:-1:2], edges[2::2], strict=True)))


def sentence_starts(text: str) -> Iterator[int]:
    for start, end in pairwise([0, *(match.end() for match in PARAGRAPH_END.finditer(text)), len(text)]):
        yield start
        if number := NUMBERED.match(text, start, end):  # its full stop ends nothing
            start = number.end()
        paragraph = text[start:end]
        for found in sentencex.get_sentence_boundaries("en", HIDDEN.sub(" ", paragraph))[1:]:
            at = found["start_index"] + len(found["text"]) - len(found["text"].lstrip())
            before = paragraph[max(at - 20, 0) : at]
            gap = before.rstrip(OPENERS)
            if gap[-1:].isspace():
                shown = f"{before.rstrip()} "
                if gap != before or not CONTINUES.match(shown + paragraph[at : at + 1], len(shown)):
                    yield start + at - (len(before) - len(gap))
            elif before[-2:-1].islower() and paragraph[at : at + 2].istitle():  # a space was forgotten
                yield start + at


@lru_cache(maxsize=2**16)
def clitics_apart(word: str) -> tuple[str, ...]:
    """Return the word's stem and clitics, with an empty gap between each two."""
    clitics: tuple[str, ...] = ()
    while len(clitics) < 2 * MOST_CLITICS and (clitic := CLITIC.search(word, max(len(word) - 3, 0))):
        word, clitics = word[: clitic.start()], ("", clitic[0], *clitics)
    return word, *clitics
