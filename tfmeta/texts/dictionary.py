"""Tells one word in two parts from two words."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spellchecker import SpellChecker


@cache
def english_words() -> "SpellChecker":
    from spellchecker import SpellChecker

    return SpellChecker()


def is_word(word: str) -> bool:
    """The dictionary is American, so the commonest British spellings are tried in its form too."""
    word = word.lower()
    return any(
        form in english_words()
        for form in (word, word.replace("our", "or"), word.replace("is", "iz"), word.replace("ence", "ense"))
    )


def is_one_word(first: str, second: str) -> bool:
    """`climb` and `ed` are one word, and so are the parts of an unknown name. `well` and `known` are two."""
    return is_word(first + second) or not (is_word(first) and is_word(second))
