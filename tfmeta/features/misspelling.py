"""Made-up spelling errors, of the kinds that writers make."""

import re
from dataclasses import replace

import numpy as np

from tfmeta.corpus import Corpus

# A pattern, and what may take the place of one of its matches.
SLIPS = (
    ("[aeiouy]", tuple("aeiou")),
    (r"(.)\1", (r"\1",)),
    ("([cdflmnprst])", (r"\1\1",)),
    (".", ("",)),
    ("(.)(.)", (r"\2\1",)),
    ("(.)", tuple(rf"\1{letter}" for letter in "aeihnrst")),
    (".", tuple("bcdfghklmnprstvwz")),
)


def misspell(word: str, rng: np.random.Generator) -> str:
    """Make one slip. The first letter is kept, as it nearly always is."""
    while True:
        pattern, changes = SLIPS[rng.integers(len(SLIPS))]
        if found := re.compile(pattern).search(word, int(rng.integers(1, len(word)))):
            changed = word[: found.start()] + found.expand(rng.choice(changes)) + word[found.end() :]
            if changed != word:
                return changed


def misspelled(corpus: Corpus, share: float, rng: np.random.Generator) -> Corpus:
    """Misspell about `share` of the words."""

    def noisy(words: tuple[str, ...]) -> tuple[str, ...]:
        chosen = (rng.random(len(words)) < share).tolist()
        return tuple(
            misspell(word, rng) if slip and len(word) > 1 and word.isalpha() else word
            for word, slip in zip(words, chosen, strict=True)
        )

    texts = (
        replace(text, sentences=tuple(replace(each, words=noisy(each.words)) for each in text.sentences))
        for text in corpus.texts
    )
    return replace(corpus, texts=tuple(texts))
