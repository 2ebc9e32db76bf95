"""The one error that users see."""

import difflib
from collections.abc import Iterable


class TfmetaError(Exception):
    """A wrong call or bad input. The message says what failed, where, and how to fix it."""


class ForAnotherCorpus(TfmetaError):
    """A `file` that was given names none of a corpus's texts or, with no file, --column does not fit it."""

    def __init__(self, message: str, file: object = None) -> None:
        super().__init__(message)
        self.file = file


def suggest(name: str, valid: Iterable[str]) -> str:
    """Return ` Did you mean "x"?` for the nearest valid name, or nothing if none is near."""
    nearest = difflib.get_close_matches(name.lower(), list(valid), n=1, cutoff=0.5)
    return f' Did you mean "{nearest[0]}"?' if nearest else ""


def some(names: Iterable[object], most: int = 5) -> str:
    """Name the first few of many things in a message."""
    listed = list(map(str, names))
    return ", ".join(listed[:most]) + (f" and {len(listed) - most:,} more" if len(listed) > most else "")
