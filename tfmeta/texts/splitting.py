"""Cuts running text into sentences, and those into words as VUA does: `ca n't`, `it 's`, `well-known`."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import regex
import sentencex

from tfmeta.limits import MAX_WORD_CHARACTERS, check_sentence
from tfmeta.texts.characters import LIGATURES, PARAGRAPH_END, clean
from tfmeta.texts.decoding import BLOCK_BYTES
from tfmeta.texts.files import in_blocks
from tfmeta.texts.lines import BREAK, BULLETS, mark_lines

NUMBERED = re.compile(r"\s*+[0-9]{1,2}\.[ \t]")
# sentencex ends a sentence at a line break, and never inside quotation marks, brackets or a list item.
# So it sees none of them.
HIDDEN = re.compile(rf"""[{BULLETS}\s"“”„‘«»()\[\]{{}}*_`\ud800-\udfff]|(?<!\w)['’]|['’](?!\w)""")
INNER_STOP = regex.compile(r"[\p{Sentence_Terminal}…]\W*+\w")  # without one, a paragraph is one sentence
LIGATURE = re.compile("[ﬀ-ﬆ]")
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
      (?: (?: [-‐‑_/&@'’´`] | (?<=\d)[,:–](?=\d) | \. (?! FORGOTTEN_SPACE ) )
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
MAX_CLITICS = 3


class Words(NamedTuple):
    words: tuple[str, ...]
    spans: tuple[tuple[int, int], ...]


def text_sentences(text: str, name: object) -> Iterator[Words]:
    """Yield each sentence's words as the model reads them, and their places in `text`."""
    if len(text) > BLOCK_BYTES:
        return block_sentences(in_blocks(text), name)
    return sentence_words("".join(mark_lines([text])) if BREAK.search(text) else text, 0, name)


def block_sentences(blocks: Iterable[str], name: object) -> Iterator[Words]:
    """The same for text that arrives in pieces. Only the last few sentences are held in memory."""
    text, offset, held = "", 0, 0
    for block in mark_lines(blocks):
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
    text, omissions = clean(text)
    for start, end in pairwise([*sentence_starts(text), len(text)]):
        sentence = text[start:end]
        # White space and words take turns.
        parts = tuple(chain.from_iterable(map(clitics_apart, TOKEN.split(sentence))))
        if words := parts[1::2]:
            edges = list(accumulate(map(len, parts), initial=offset + start))
            spans = tuple(zip(edges[1:-1:2], edges[2::2], strict=True))
            spans = omissions.original(spans, offset) if omissions else spans
            if end - start > MAX_WORD_CHARACTERS:  # a shorter sentence can break no limit
                check_sentence(words, f"{name}, character {spans[0][0]:,}")
            if not sentence.isascii() and LIGATURE.search(sentence):
                words = tuple(word.translate(LIGATURES) for word in words)
            yield Words(words, spans)


def sentence_starts(text: str) -> Iterator[int]:
    end = -1
    for paragraph in text.split(PARAGRAPH_END):
        start, end = end + 1, end + 1 + len(paragraph)
        yield start
        if number := NUMBERED.match(text, start, end):  # its full stop ends nothing
            start = number.end()
        paragraph = text[start:end]
        if not INNER_STOP.search(paragraph):
            continue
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
    while len(clitics) < 2 * MAX_CLITICS and (clitic := CLITIC.search(word, max(len(word) - 3, 0))):
        word, clitics = word[: clitic.start()], ("", clitic[0], *clitics)
    return word, *clitics
