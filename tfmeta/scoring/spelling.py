"""Which words an English dictionary lacks."""

import gzip
import pkgutil
import re
from collections.abc import Iterable
from functools import cache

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
def english_words() -> frozenset[str]:
    """The keys of pyspellchecker's table of counts, without the ranking that its loader prepares."""
    counts = gzip.decompress(pkgutil.get_data("spellchecker", "resources/en.json.gz") or b"").decode()
    return frozenset(counts.lower().split('"')[1::2])


def misspellings(forms: Iterable[str]) -> set[str]:
    """Return the lower-case forms that are neither American nor British English. Only letters are judged."""
    dictionary = english_words()
    return {
        form
        for form in set(forms)
        if form.isalpha()
        and form not in dictionary
        and not any(re.sub(british, american, form) in dictionary for british, american in AMERICAN)
    }
