"""Each word's lemma, word class, source domain and novelty."""

import math
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from tfmeta.analysis.domains import DomainLexicon, bundled_lexicon
from tfmeta.corpus.pos import PLAIN_PUNCTUATION, is_content_word, word_class, word_tag

UNIVERSAL_TAGS = {"noun": "NOUN", "verb": "VERB", "adjective": "ADJ", "adverb": "ADV"}
# Novelty is linear in `rarity`. scripts/fit_novelty.py fits the line.
NOVELTY_INTERCEPT, NOVELTY_SLOPE = -0.760, 0.243
# Words that are commoner than this rank are all equally conventional.
MIN_RANK = 100


class Annotation(NamedTuple):
    """Only a content word has a `novelty`, from -1 (conventional) to 1 (novel), or a `domain`."""

    lemma: str
    word_class: str
    domain: str | None
    novelty: float | None


def annotate(words: Sequence[str], lexicon: DomainLexicon | None = None) -> list[Annotation]:
    """Annotate the words of a sentence from word lists, without regard to their context.

    Args:
        words: The tokens of one sentence.
        lexicon: The source domains, if not the bundled ones.

    Example:
        >>> annotate(["Refugees", "flooded", "the", "city"])[1][:3]
        ('flood', 'verb', 'WATER')
    """
    lexicon = lexicon or bundled_lexicon()
    return [_annotate_word(word, not position, lexicon) for position, word in enumerate(words)]


@lru_cache(maxsize=2**17)
def _annotate_word(word: str, first: bool, lexicon: DomainLexicon) -> Annotation:
    form, name = word.lower().translate(PLAIN_PUNCTUATION), word_class(word_tag(word, first))
    lemma = lemmatise(form, name)
    if not is_content_word(word, first):
        return Annotation(lemma, name, None, None)
    novelty = NOVELTY_INTERCEPT + NOVELTY_SLOPE * rarity(form, lemma)
    return Annotation(lemma, name, lexicon.domain(lemma, name, form), round(100 * novelty) / 100)


def lemmatise(form: str, word_class: str) -> str:
    """Return the lemma of a lower-case word. A word that the dictionary lacks is its own lemma."""
    from lemminflect import getAllLemmas

    if word_class not in UNIVERSAL_TAGS:
        return form
    lemmas = getAllLemmas(form)
    # The tagger may give a word a class that the dictionary does not.
    return (lemmas.get(UNIVERSAL_TAGS[word_class]) or lemmas.get("VERB") or lemmas.get("NOUN") or (form,))[0]


def rarity(form: str, lemma: str) -> float:
    """Return the mean decimal logarithm of two ranks by frequency: the form's and the lemma's."""
    return (math.log10(_rank(form)) + math.log10(_rank(lemma))) / 2


def _rank(word: str) -> int:
    """A compound such as "long-range" is as rare as its rarest part."""
    ranks = frequency_ranks()
    return max(MIN_RANK, *(ranks.get(part, len(ranks)) for part in word.strip("-").split("-")))


@cache
def frequency_ranks() -> dict[str, int]:
    """The bundled vectors list their words from the commonest to the rarest."""
    from tfmeta.vectors import open_table

    table = open_table("bundled")
    return {word.decode(): rank for rank, word in enumerate(table.words(0, table.word_count), 1)}
