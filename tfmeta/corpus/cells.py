"""Keeps users' text as text when a spreadsheet opens a CSV that tfmeta wrote."""

import re
from functools import lru_cache

AT_RISK = re.compile(
    r"""
      [=+\-@'\s\#＝＋－＠]                             # a formula, an error value, or the guard itself
    | (?!(?:0|[1-9][0-9]{0,10})\Z) [$£€(.,]*\d         # a number, date or time, unless a short whole number
    | (?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W*\d
    | (?:true|false)\Z
    """,
    re.VERBOSE | re.IGNORECASE,
)


@lru_cache(maxsize=2**16)
def guard(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run or rewrite."""
    return f"'{cell}" if AT_RISK.match(cell) else cell


def unguard(cell: str) -> str:
    """Undo `guard`. A word such as `'s` survives a spreadsheet that has already removed its guard."""
    return cell[1:] if cell.startswith("'") and AT_RISK.match(cell, 1) else cell
