"""Which words an English dictionary lacks."""

import re
from collections.abc import Iterable
from functools import cache

from spellchecker import SpellChecker

# The dictionary is American. These turn the regular British spellings into its own.
AMERICAN = (
    (r"(?<=...[iy])s(?=(e[drs]?|ers|ing|ations?)$)", "z"),
    (r"(?<=..)our", "or"),
    (r"(?<=..[bt])re(?=s?$)", "er"),
    (r"(?<=[cft]en)ce(?=s?$)", "se"),
    (r"(?<=..e)ll(?=ed|er|ing|ous)", "l"),
    (r"ould", "old"),
)


@cache
def english_dictionary() -> SpellChecker:
    return SpellChecker(language="en")


def misspellings(forms: Iterable[str]) -> set[str]:
    """Return the lower-case forms that are neither American nor British English. Only letters are judged."""
    dictionary = english_dictionary()
    return {
        form
        for form in set(forms)
        if form.isalpha()
        and form not in dictionary
        and not any(re.sub(british, american, form) in dictionary for british, american in AMERICAN)
    }
