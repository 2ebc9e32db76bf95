"""A row for each metaphor in its context, and the frequencies of their lemmas and domains."""

from collections import Counter
from collections.abc import Iterator
from functools import cache, partial
from itertools import groupby
from operator import add, itemgetter
from statistics import fmean
from typing import Any

import numpy as np

from tfmeta.analysis.annotations import annotate, with_domain
from tfmeta.analysis.domains import DomainLexicon
from tfmeta.analysis.marks import MarkedCorpus
from tfmeta.analysis.tables import Columns, make_table, metadata_columns
from tfmeta.corpus.tagged import spaces, spans

# The context ends with the sentence, or after this many tokens.
CONTEXT_TOKENS = 20
LEMMAS_PER_DOMAIN = 5
COLUMNS = (
    *("text_id", "sentence_id", "position", "left", "word", "right"),
    *("lemma", "word_class", "domain", "novelty", "probability", "start", "end"),
)
FREQUENCY_COLUMNS = ("count", "texts", "per_10000_words", "novelty")


def concordance(marked: MarkedCorpus, tokens: np.ndarray, lexicon: DomainLexicon) -> Columns:
    """Return a row for each of the given tokens. `left`, `word` and `right` join into the writer's text."""
    texts = marked.corpus.text_of_token[tokens].tolist()
    table = make_table(COLUMNS, _rows(marked, tokens, lexicon))
    return table | metadata_columns(marked.corpus, texts, taken=COLUMNS)


def _rows(marked: MarkedCorpus, tokens: np.ndarray, lexicon: DomainLexicon) -> Iterator[tuple[Any, ...]]:
    corpus, chances = marked.corpus, marked.probabilities
    owners = np.searchsorted(corpus.starts, tokens, side="right") - 1
    probabilities = [None] * len(tokens) if chances is None else chances[tokens].round(4).tolist()
    places = zip(owners.tolist(), (tokens - corpus.starts[owners]).tolist(), probabilities, strict=True)
    for index, members in groupby(places, itemgetter(0)):
        sentence, text = corpus.sentences[index], corpus.texts[corpus.text_of_sentence[index]]
        gaps, offsets = spaces(sentence), spans(sentence)
        from_word_lists = cache(partial(annotate, sentence.words, lexicon))
        spaced = list(map(add, gaps, sentence.words))
        for _, at, probability in members:
            first, last = max(at - CONTEXT_TOKENS, 0), at + 1 + CONTEXT_TOKENS
            left = "…" * (first > 0) + "".join(spaced[first:at]) + gaps[at]
            right = "".join(spaced[at + 1 : last]) + " …" * (last < len(spaced))
            context = left, sentence.words[at], right
            own = marked.annotations.get(int(corpus.starts[index]) + at) or from_word_lists()[at]
            own = with_domain(own, sentence.words[at], lexicon)
            yield text.id, sentence.id, at + 1, *context, *own, probability, *offsets[at]


def lemma_frequencies(metaphors: Columns, words: int) -> Columns:
    """Return a row per lemma, with its commonest word class and domain. `words` is the corpus's size."""
    rows = (
        (lemma, *(_commonest(metaphors[name], rows)[0] for name in ("word_class", "domain")), *figures)
        for lemma, rows, figures in _frequencies(metaphors, "lemma", words)
    )
    return make_table(("lemma", "word_class", "domain", *FREQUENCY_COLUMNS), rows)


def domain_frequencies(metaphors: Columns, words: int, lexicon: DomainLexicon) -> Columns:
    """Return a row per source domain, with its commonest lemmas."""
    rows = (
        (
            *(domain, lexicon.families.get(domain), *figures),
            ", ".join(_commonest(metaphors["lemma"], rows)[:LEMMAS_PER_DOMAIN]),
        )
        for domain, rows, figures in _frequencies(metaphors, "domain", words)
    )
    return make_table(("domain", "family", *FREQUENCY_COLUMNS, "lemmas"), rows)


def _frequencies(
    metaphors: Columns, column: str, words: int
) -> Iterator[tuple[str, list[int], tuple[Any, ...]]]:
    """Yield each item with its rows and its `FREQUENCY_COLUMNS`, the commonest first."""
    places: dict[str, list[int]] = {}
    for row, item in enumerate(metaphors[column]):
        if item:
            places.setdefault(item, []).append(row)
    for item, rows in sorted(places.items(), key=lambda pair: (-len(pair[1]), pair[0])):
        texts = {metaphors["text_id"][row] for row in rows}
        scores = [score for row in rows if (score := metaphors["novelty"][row]) is not None]
        novelty = round(fmean(scores), 2) if scores else None
        yield item, rows, (len(rows), len(texts), round(10_000 * len(rows) / words, 2), novelty)


def _commonest(column: list[Any], rows: list[int]) -> list[Any]:
    return [value for value, _ in Counter(column[row] for row in rows).most_common()]
