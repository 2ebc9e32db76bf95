"""Tells the line breaks that only wrap prose from those that end a heading, tweet, verse or turn."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from tfmeta.texts.characters import OMITTED, PARAGRAPH_END
from tfmeta.texts.dictionary import is_one_word, is_word

BULLETS = "•‣⁃⁌⁍■-◿★☆➢-➤"
BREAK = re.compile(rf"([\r\n{PARAGRAPH_END}](?:(?<=\r)\r?\n)?)")
BLANK = f" \t\xa0\f\u200b\ufeff{OMITTED}"
BULLET = re.compile(f"[{BULLETS}]")
ITEM = re.compile(r"(?:[-*+]|[0-9]{1,2}[.)])[ \t]+\S")
SPEAKER = re.compile(r"\*?(?:[A-Z][\w.'-]{0,20} ?){1,3}+[0-9]{0,3}:\s")
STOP = re.compile(r"[.!?…。！？][\"”’')\]]*(?:\[[0-9]+\]|[⁰¹²³⁴-⁹]+)?\Z")
INNER_STOP = re.compile(r"[a-z][.!?][\"”’']? +[\"“‘']?[A-Z]")
BROKEN_WORD = re.compile(r"([^\W_]+)[-‐\xad]\Z")
LETTERS = re.compile(r"[^\W_]+")
# No sentence ends with one of the first words. The second have a capital only where a sentence starts.
LAST_WORD_GOES_ON = re.compile(
    r"(?:\b(?:an?|the|of|and|or|to|in|by|with|from|for|at|as)|\b(?:Mrs?|Ms|Dr)\.)\Z"
)
FIRST_WORD_STARTS = re.compile(
    r"(?:The|An?|It|We|He|She|They|You|This|That|These|There|My|Our|But|And|In|If|When|What|How|Why) "
)
NEVER_LAST = (" a", " an", " the", " of", " and")  # not even in a tweet

WINDOW_LINES = 100  # of a long paragraph, judged together
MIN_WRAP_WIDTH, MAX_WRAP_WIDTH = 55, 200  # narrower lines need more evidence, as they may be verse
FULL = 0.8  # of the longest line, since letters differ in width
MAX_RAGGED_LINES = 8


@dataclass(slots=True)
class Break:
    """What is known of the place between two lines."""

    listed: bool  # the second line starts an item or a turn
    closed: bool  # the first line ends as a sentence does
    full: bool  # the next word would not have fitted on it
    continues: bool  # the words on either side belong together
    capital: bool  # the second line starts as a sentence does
    heading: bool  # the first line stands alone, and is short or has a title's capitals


def mark_lines(blocks: Iterable[str]) -> Iterator[str]:
    """Yield the text at its own length, with `PARAGRAPH_END` at each line break that ends a sentence."""
    lines: list[str] = []  # of the current paragraph
    ends: list[str] = []  # what stands after each of them
    rest = ""
    for block in blocks:
        whole = (rest + block).rstrip("\r")  # the line feed may be in the next block
        *parts, last = BREAK.split(whole)
        rest, done = last + (rest + block)[len(whole) :], []
        for line, end in zip(parts[::2], parts[1::2], strict=True):
            lines.append(line)
            ends.append(end)
            if end == PARAGRAPH_END or not line.strip(BLANK):
                done.append(marked(lines, ends, len(lines)))
            elif len(lines) == 2 * WINDOW_LINES:
                done.append(marked(lines, ends, WINDOW_LINES))
        if len(rest) > 100 * MAX_WRAP_WIDTH:  # a line with no end in sight is not held
            done.append(marked([*lines, rest], [*ends, ""], len(lines) + 1))
            lines, ends, rest = [], [], ""
        yield "".join(done)
    yield marked([*lines, rest], [*ends, ""], len(lines) + 1)


def marked(lines: list[str], ends: list[str], count: int) -> str:
    """Take the first `count` lines out of both lists, and return their text with its breaks marked."""
    texts = [line.replace(OMITTED, "").strip(BLANK) for line in lines]
    joins = find_joins(texts if texts[-1] else texts[:-1]) + [False] * 2
    parts: list[str] = []
    for number in range(count):
        line, end = lines[number], ends[number]
        if not joins[number]:
            parts += line, PARAGRAPH_END[: len(end)].ljust(len(end))
        elif broken := BROKEN_WORD.search(texts[number][-40:]):
            parts.append(rejoined(line + end, broken, texts[number + 1]))
            if parts[-1].endswith(OMITTED):  # the indent lies inside the word too
                lines[number + 1] = lines[number + 1].lstrip(BLANK).rjust(len(lines[number + 1]), OMITTED)
        else:
            parts += line, end
    del lines[:count], ends[:count]
    return "".join(parts)


def rejoined(line: str, broken: re.Match[str], following: str) -> str:
    """Omit the line break inside a word, and the hyphen too unless the word is a compound."""
    first, second = broken[1], LETTERS.match(following)
    if not second or (second[0] in ("and", "or") and not is_word(first + second[0])):  # pre- and post-war
        return line
    kept = line.rstrip(f"{BLANK}\r\n")
    same_case = second[0].islower() or (first + second[0]).isupper()
    if same_case and (first + second[0]).isalpha() and is_one_word(first, second[0]):
        kept = kept[:-1]
    return kept.ljust(len(line), OMITTED)


def find_joins(lines: list[str]) -> list[bool]:
    """Tell for each break between the lines of a paragraph whether a sentence may run over it."""
    if len(lines) < 2:
        return []
    lengths = sorted(map(len, lines))
    width = lengths[-1 - len(lines) // 20]  # a long address may stick out
    breaks = describe_breaks(lines, width)
    wrapped = is_wrapped(lines, breaks, width)
    joins = []
    for each, (line, following) in zip(breaks, pairwise(lines), strict=True):
        if each.listed:
            joins.append(False)
        elif following[0].islower() and is_cut_short(line):
            joins.append(True)
        elif each.continues:
            joins.append(wrapped)
        else:
            joins.append(
                wrapped
                and (each.full or not (each.capital or each.closed))
                and not each.heading
                and not starts_anew(line, following)
            )
    return joins


def is_cut_short(line: str) -> bool:
    return bool(BROKEN_WORD.search(line[-2:])) or (len(line) <= MAX_WRAP_WIDTH and line.endswith(NEVER_LAST))


def items_and_turns(lines: list[str]) -> list[bool]:
    """Tell for each line after the first whether it starts an item of a list, or a speaker's turn."""
    items = [*(bool(ITEM.match(line)) for line in lines), False]
    turns = [bool(SPEAKER.match(line)) for line in lines]
    # Wrapped prose too can have a line that starts like either, so it needs company.
    is_list = sum(items) > (1 if items[0] else max(2, len(lines) / 10))
    is_transcript = sum(turns) > 1 and (turns[0] or sum(turns) > len(lines) / 10)
    return [
        bool(BULLET.match(line))
        or (is_transcript and turns[number])
        or (items[number] and (is_list or items[number - 1] or items[number + 1] or ends_sentence(before)))
        for number, (before, line) in enumerate(pairwise(lines), 1)
    ]


def ends_sentence(line: str) -> bool:
    return line.endswith(":") or has_stop(line)


def has_stop(line: str) -> bool:
    return bool(STOP.search(line[-12:]))


def starts_anew(line: str, following: str) -> bool:
    return line[-1].isalnum() and bool(FIRST_WORD_STARTS.match(following))


def describe_breaks(lines: list[str], width: int) -> list[Break]:
    breaks: list[Break] = []
    for (line, following), listed in zip(pairwise(lines), items_and_turns(lines), strict=True):
        goes_on = bool(LAST_WORD_GOES_ON.search(line, max(len(line) - 5, 0)) or BROKEN_WORD.search(line[-2:]))
        closed = not goes_on and has_stop(line)
        full = len(line) + 1 + len(following[:width].partition(" ")[0]) > FULL * width
        capital = (
            following[0].isupper()
            and not following[:20].isupper()
            and not following.startswith(("I ", "I'", "I’"))
        )
        alone = not closed and not goes_on and (not breaks or breaks[-1].closed or breaks[-1].heading)
        heading = alone and following[0].isupper() and (not full or (capital and is_title(line)))
        continues = goes_on or following[0].islower() or (full and line[-1] in ",;" and not capital)
        breaks.append(Break(listed, closed, full, continues, capital, heading))
    return breaks


def is_title(line: str) -> bool:
    return line[-1].isalnum() and not any(word[0].islower() and len(word) > 4 for word in line.split())


def is_wrapped(lines: list[str], breaks: list[Break], width: int) -> bool:
    """Tell prose from separate lines by the breaks that follow neither a full stop nor a heading."""
    inner = [each for each in breaks if not (each.listed or each.closed or each.heading)]
    if width > MAX_WRAP_WIDTH or not inner:
        return width <= MAX_WRAP_WIDTH and all(each.full for each in breaks if each.continues)
    full = fmean(each.full for each in inner)
    continuing = fmean(each.continues for each in inner)
    finished = ends_sentence(lines[-1])
    punctuated = (
        finished or any(map(INNER_STOP.search, lines)) or any(each.closed or each.listed for each in breaks)
    )
    careless = fmean(each.closed and each.continues for each in breaks) > 0.1  # no capital after a stop
    if full >= 0.7 and punctuated and continuing >= 0.5 and not careless:
        return True
    if full >= 0.7 and width >= MIN_WRAP_WIDTH:
        if len(inner) < 4:
            return finished or (punctuated and continuing > 0)
        return fmean(each.capital for each in inner) < 0.5 and (full > 0.9 or continuing >= 0.5)
    # Lines broken by hand are ragged, but each sentence still has its capital and its full stop.
    runs = "".join(" " if each.closed else "x" for each in breaks).split()
    return (
        finished
        and continuing >= 0.5
        and fmean(each.continues or not each.capital for each in inner) >= 0.7
        and not lines[0][0].islower()
        and not careless
        and max(map(len, runs)) < MAX_RAGGED_LINES
    )
