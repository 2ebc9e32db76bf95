"""Keeps a spreadsheet from running users' text when it opens a CSV file that tfmeta wrote."""

import re
from functools import lru_cache

# A dash and a signed number start like a formula, but are none.
FORMULA = re.compile(r"(?![+-]+\Z|[+-][0-9]*\.?[0-9]+\Z)\s*[=+\-@＝＋－＠]")
# Files of version 0.3 also have a guard before the numbers, dates and truth values that spreadsheets rewrite.
GUARDED = re.compile(
    r"""'(?:
      [=+\-@'\s\#＝＋－＠]
    | (?!(?:0|[1-9][0-9]{0,10})\Z) [$£€(.,]*\d
    | (?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W*\d
    | (?:true|false)\Z
    )""",
    re.VERBOSE | re.IGNORECASE,
)


@lru_cache(maxsize=2**16)
def guard(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run, or that `unguard` would shorten."""
    return f"'{cell}" if FORMULA.match(cell) else guard_apostrophe(cell)


def guard_apostrophe(cell: str) -> str:
    """Double the apostrophe of a word such as `'90s`, which would be taken for a guard."""
    return f"'{cell}" if GUARDED.match(cell) else cell


def unguard(cell: str) -> str:
    """Undo `guard`. A word such as `'s` keeps its apostrophe."""
    return cell[1:] if GUARDED.match(cell) else cell
