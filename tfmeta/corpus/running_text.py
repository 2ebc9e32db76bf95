"""Cuts running text into sentences, and those into words as VUA does: `ca n't`, `it 's`, `well-known`."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise

import regex
import sentencex

from tfmeta.corpus.files import BLOCK_BYTES, in_blocks
from tfmeta.corpus.model import UNLABELLED, Sentence
from tfmeta.limits import check_sentence

Span = tuple[int, int]

BULLETS = "•‣⁃⁌⁍■-◿★☆➢-➤"
PARAGRAPH_END = re.compile(rf"(?>\r{{0,2}}\n|\r)[^\S\r\n]*+(?:[\r\n]|(?=[{BULLETS}]))|\u2029")
# sentencex ends a sentence at a line break, and never inside quotation marks, brackets or a list item.
# So it sees none of them.
HIDDEN = re.compile(rf"""[{BULLETS}\s"“”„‘«»()\[\]{{}}*_`\ud800-\udfff]|(?<!\w)['’]|['’](?!\w)""")
CONTINUES = re.compile(r"""[,;:]|(?:(?<=[^.!?] )|(?<=\.\. ))[a-z]""")  # as in: "Stop!" she said.
OPENERS = "\"“„‘«'([{*_`"
TOKEN = regex.compile(
    r"""
      (?:https?://|www\.) [^\s\x1c-\x1f<>"]* [\w/]                 # an address
    | (?:M_)? ['’](?i:s|re|ve|ll|d|m)\b (?!['’])                   # a clitic that already stands apart
    | (?:M_)? [£$€]? [\p{L}\p{N}] [^\W_]*+
      (?: (?: [-‐‑_/&@'’\xad\u200b\u2060] | (?<=\d)[,:–](?=\d) | \. ) [\p{L}\p{N}] [^\W_]*+ )*+
      (?: \. (?= [,;:] | \s++ [(‘“"]*+ \w ) )?                 # an abbreviation's full stop
    | \.{2,} | -{2,}
    | [^\s\x1c-\x1f] (?: [\p{M}\p{Emoji_Modifier}] | \u200d\p{Extended_Pictographic} )*+
    """,
    regex.VERBOSE,
)
CLITIC = re.compile(
    r"(?<=\w)(?:n['’]t|['’](?:s|re|ve|ll|d|m))$|(?<=^can)not$|(?<=^[gw][oa]n)na$|(?<=^got)ta$", re.IGNORECASE
)


def split_text(text: str, name: object = "The text") -> Iterator[Sentence]:
    """Yield a text's sentences, numbered from 1. For each span, `text[start:end]` is the word."""
    return split_blocks(in_blocks(text), name)


def split_blocks(blocks: Iterable[str], name: object) -> Iterator[Sentence]:
    """Like `split_text` for text that arrives in pieces. Only the last few sentences are held in memory."""
    for number, (text, offset, spans) in enumerate(settled_sentences(blocks, name), 1):
        words = tuple([text[start:end] for start, end in spans])
        places = tuple([(start + offset, end + offset) for start, end in spans])
        yield Sentence(str(number), words, (UNLABELLED,) * len(words), spans=places)


def settled_sentences(blocks: Iterable[str], name: object) -> Iterator[tuple[str, int, list[Span]]]:
    """Yield a window of the text, the window's offset, and the spans in it of one sentence's words."""
    text, offset, held = "", 0, 0
    for block in blocks:
        text += block
        if len(text) > max(2 * held, BLOCK_BYTES):  # doubling keeps the work linear
            sentences = list(sentence_spans(text, offset, name))
            yield from ((text, offset, spans) for spans in sentences[:-2])
            # What follows can still change the last two.
            keep = sentences[-2:][0][0][0] if sentences else len(text)
            text, offset = text[keep:], offset + keep
            held = len(text)
    yield from ((text, offset, spans) for spans in sentence_spans(text, offset, name))


def sentence_spans(text: str, offset: int, name: object) -> Iterator[list[Span]]:
    for start, end in pairwise([*sentence_starts(text), len(text)]):
        if spans := list(word_spans(text, start, end)):
            check_sentence([text[a:b] for a, b in spans], f"{name}, character {offset + spans[0][0]:,}")
            yield spans


def sentence_starts(text: str) -> Iterator[int]:
    for start, end in pairwise([0, *(match.end() for match in PARAGRAPH_END.finditer(text)), len(text)]):
        yield start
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


def word_spans(text: str, start: int, end: int) -> Iterator[Span]:
    for match in TOKEN.finditer(text, start, end):
        if cuts := clitic_starts(match[0]):
            yield from pairwise([match.start(), *(match.start() + cut for cut in cuts), match.end()])
        else:
            yield match.span()


@lru_cache(maxsize=2**16)
def clitic_starts(word: str) -> tuple[int, ...]:
    ends = [len(word)]
    while len(ends) < 4 and (clitic := CLITIC.search(word, max(ends[-1] - 3, 0), ends[-1])):
        ends.append(clitic.start())
    return tuple(reversed(ends[1:]))
