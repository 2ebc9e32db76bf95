"""Takes out of a text what is typography and not wording, and keeps track of where the rest stood."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass

from tfmeta.texts.dictionary import is_word

# Readers write these two in place of other characters, so that offsets stay those of the file.
OMITTED = "\uffff"  # markup, or a hyphen that only breaks a word at a line's end
PARAGRAPH_END = "\u2029"

SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
RAISED = str.maketrans("0123456789", SUPERSCRIPTS)
NOTE_NUMBERS = re.compile(r"[0-9]{1,3}(?:[,–-] ?[0-9]{1,3})*")

# Full-width signs and mathematical letters, which pass for bold or italic type. Each has one plain form.
PLAIN = {
    code: unicodedata.normalize("NFKC", chr(code))
    for code in (*range(0xFF01, 0xFF5F), *range(0x1D400, 0x1D6A4), *range(0x1D7CE, 0x1D800))
} | {ord("。"): ".", ord("、"): ",", ord("\u200b"): " "}
NOT_PLAIN = re.compile("[\uff01-\uff5e\U0001d400-\U0001d7ff。、\u200b]+")
LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}

INVISIBLE = rf"[\xad\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff{OMITTED}]"
RAISED_NUMBERS = rf"[{SUPERSCRIPTS}]++ (?: [,–⁻-][ ]?[{SUPERSCRIPTS}]++ )*+"
UNREAD = re.compile(
    rf"""
      {INVISIBLE}++
    | \x1b\[[0-9;]*+m                                   # a terminal's colour code
    | [\u200c\u200d] (?<=[\0-\u024f].)                  # other scripts, and emoji, need their joiners
    | \u200b (?<=[A-Za-z].) (?=[a-z])                   # inside a word, or else between two
    | (?=[{SUPERSCRIPTS}])                              # faded³, but not m² or 10³
      (?: (?<=[.,;:!?"”’]) | (?<=[^\W\d]{{2}}) (?<!\b[kcmdn]m) (?<!\bft) (?<!\bmc) | (?<=[0-9]{{4}}) )
      {RAISED_NUMBERS}
    | \[ (?: (?<=[.,;:!?"”’)].) | (?<=[^\W\d]{{3}}.) )  # climbed.[1][2], but not a[0]
      {NOTE_NUMBERS.pattern.replace(" ", "[ ]")} \] (?: \[[0-9]{{1,3}}\] )*+
    | [0-9] (?: (?<=[a-z]{{3}}[.!?].) | (?<=[a-z]{{3}}[.!?]["”’)].) )   # faded.2 Time, but not Fig.2 The
      (?<!\bfig\..) (?<!\bvol\..) (?<!\bsec\..) (?<!\b[Cc]hap\..) (?<!\b[Pp]ara\..)
      [0-9]{{0,2}}+ (?= \s++["“‘]?[A-Z] | \s*+(?:\Z|{PARAGRAPH_END}) )
    """,
    re.VERBOSE,
)
# Where `UNREAD` is tried. A pattern that starts with one set of characters is found far more quickly.
CANDIDATE = re.compile(
    rf"[0-9\[\x1b\xad\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff{OMITTED}{SUPERSCRIPTS}]"
    r"""(?:(?<![0-9])|(?<=[.!?"”’)].))"""
)
LAST_LETTERS, FIRST_LETTERS = re.compile(r"[A-Za-z]*\Z"), re.compile(r"[A-Za-z]{0,30}")


@dataclass(frozen=True, slots=True)
class Omissions:
    """At each of `places` in the cleaned text, characters were left out: `totals[n]` at the first n."""

    places: list[int]
    totals: list[int]

    def original(self, spans: Iterable[tuple[int, int]], offset: int) -> tuple[tuple[int, int], ...]:
        """Return where spans of the cleaned text lie in the text, if both begin at `offset`."""
        return tuple(
            (
                start + self.totals[bisect_right(self.places, start - offset)],
                end + self.totals[bisect_left(self.places, end - offset)],
            )
            for start, end in spans
        )


def clean(text: str) -> tuple[str, Omissions | None]:
    """Leave out invisible characters and footnote numbers, and make full-width characters plain."""
    kept, position, omissions = [], 0, Omissions([], [0])
    while candidate := CANDIDATE.search(text, position):
        at = candidate.start()
        match = UNREAD.match(text, at)
        if match and (match[0] != "\u200b" or splits_a_word(text, at)):
            omissions.places.append(at - omissions.totals[-1])
            omissions.totals.append(omissions.totals[-1] + len(match[0]))
            kept.append(text[position:at])
            position = match.end()
        else:
            kept.append(text[position : at + 1])
            position = at + 1
    text = "".join(kept) + text[position:]
    if not text.isascii():
        text = NOT_PLAIN.sub(lambda match: match[0].translate(PLAIN), text)
    return text, omissions if omissions.places else None


def splits_a_word(text: str, at: int) -> bool:
    before, after = LAST_LETTERS.search(text, max(at - 30, 0), at), FIRST_LETTERS.match(text, at + 1)
    assert before and after
    return is_word(before[0] + after[0]) and not (
        len(after[0]) > 2 and is_word(before[0]) and is_word(after[0])
    )


def raised(text: str) -> str:
    """Write a number that a document sets above the line as superscript characters."""
    return text.translate(RAISED) if NOTE_NUMBERS.fullmatch(text.strip()) else text
