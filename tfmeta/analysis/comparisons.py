"""The rates and the key items of groups of texts, of a trend, and of a topic."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from tfmeta.analysis.divisions import MIN_TREND_VALUES, Division
from tfmeta.analysis.keyness import Contrast, compare_parts, compare_texts, count_items
from tfmeta.analysis.rates import Estimate, RateCorrection, pooled_rate, rate_differences
from tfmeta.analysis.statistics import CorpusStatistics
from tfmeta.analysis.tables import Columns
from tfmeta.corpus.metadata import field_values

LEVEL = 0.05
# A rarer item could never be key.
MIN_COUNT, MIN_TEXTS = 5, 3
MAX_GROUPS = 50
TOPIC = "(topic)"
KEYNESS_COLUMNS = (
    *("field", "kind", "item", "group", "log_ratio", "low", "high", "p", "key"),
    *("count", "texts", "per_10000_words", "other_count", "other_per_10000_words"),
)
NO_RATE = dict.fromkeys(("estimate", "low", "high"))

ComparisonRow = dict[str, Any]
# The kind and the name of each column of counts.
Items = list[tuple[str, str]]


class Comparisons:
    """Compares parts of a corpus. Each method returns its keys of the summary, and its rows of `keyness`.

    Args:
        statistics: The counts of the sentences that are analysed.
        metaphors: Their concordance.
        texts: The index of each metaphor's text.
        sentences: A bool per sentence of the corpus: whether it is analysed.
        correction: A review's correction of the rates.
    """

    def __init__(
        self,
        statistics: CorpusStatistics,
        metaphors: Columns,
        texts: np.ndarray,
        sentences: np.ndarray,
        correction: RateCorrection | None = None,
    ) -> None:
        self.statistics, self.sentences, self.correction = statistics, sentences, correction
        self.words, self.metaphors = statistics.judged_words, statistics.judged_metaphors
        self.items = {
            kind: count_items(texts, metaphors[kind], len(self.words)) for kind in ("domain", "lemma")
        }

    def describe(self, texts: Sequence[int]) -> ComparisonRow:
        """Return the size, the rate and the domains of some texts, which all have words."""
        rate = self._rate(texts).interval(floor=0)
        rates = {"rate": rate}
        if self.correction:
            corrected = self._corrected_rate(texts)
            rates = {"rate": corrected.interval(floor=0) if corrected else NO_RATE, "uncorrected_rate": rate}
        return self._counts(texts) | rates

    def groups(self, division: Division) -> tuple[ComparisonRow, list[ComparisonRow]]:
        groups = self._with_words(division)
        found: ComparisonRow = {"groups": {value: self.describe(texts) for value, texts in groups.items()}}
        tested = {value: texts for value, texts in groups.items() if value and len(texts) > 1}
        if len(tested) < 2:
            return found | {"untested": "it needs two groups of at least two texts"}, []
        if len(tested) > MAX_GROUPS:
            return found | {"untested": f"it has {len(tested):,} groups, and the limit is {MAX_GROUPS}"}, []
        rates = {value: rate for value, texts in tested.items() if (rate := self._comparable_rate(texts))}
        found["differences"] = rate_differences(rates)
        texts = np.concatenate(list(tested.values()))
        members = np.array([np.isin(texts, group) for group in tested.values()])
        words, rows = self.words[texts], list[ComparisonRow]()
        for items, counts, contrasts in self._keyness(texts, members.astype(float)):
            by_group = []
            for value, inside, contrast in zip(tested, members, contrasts, strict=True):
                sizes = _sizes(counts[inside], words[inside]) | _others(counts[~inside], words[~inside])
                by_group.append(_rows(division.field, items, value, contrast, sizes))
            for same_item in zip(*by_group, strict=True):
                # Of two groups, only the one that uses an item more is listed.
                rows += [max(same_item, key=itemgetter("log_ratio"))] if len(tested) == 2 else same_item
        return found, rows

    def trend(self, division: Division) -> tuple[ComparisonRow, list[ComparisonRow]]:
        assert division.positions is not None
        texts = np.flatnonzero(np.isfinite(division.positions) & (self.words > 0))
        places, words = division.positions[texts], self.words[texts]
        if len(set(places)) < MIN_TREND_VALUES or not self.metaphors[texts].any():
            reason = f"it needs texts with {MIN_TREND_VALUES} different values, and a metaphor"
            return {"untested": reason}, []
        scale = (division.positions - places.min()) / np.ptp(places)
        points = {
            value: {"position": float(np.average(scale[own], weights=self.words[own])), **self._counts(own)}
            for value, own in self._with_words(division).items()
        }
        totals = csr_array(self.metaphors[texts, None].astype(float))
        (overall,) = compare_texts(totals, words, scale[None, texts])
        values = field_values(self.statistics.corpus, division.field)
        ends = {"first": values[texts[places.argmin()]], "last": values[texts[places.argmax()]]}
        rows = [
            row | {"group": "rising" if row["log_ratio"] > 0 else "falling"}
            for items, counts, (contrast,) in self._keyness(texts, scale[None, texts])
            for row in _rows(division.field, items, "", contrast, _sizes(counts, words))
        ]
        return {"trends": ends | _figures(overall, 0) | {"points": points}}, rows

    def _with_words(self, division: Division) -> dict[str, list[int]]:
        groups = {value: self.statistics.judged(texts) for value, texts in division.groups.items()}
        return {value: texts for value, texts in groups.items() if texts}

    def _counts(self, texts: Sequence[int]) -> ComparisonRow:
        names, counts = self.items["domain"]
        domains = Counter(dict(zip(names, counts[texts].sum(0).astype(int).tolist(), strict=True)))
        return {
            "texts": len(texts),
            "word_count": int(self.words[texts].sum()),
            "metaphors": int(self.metaphors[texts].sum()),
            "domains": dict((+domains).most_common()),
        }

    def _rate(self, texts: Sequence[int]) -> Estimate:
        return pooled_rate(self.metaphors[texts], self.words[texts])

    def _corrected_rate(self, texts: Sequence[int]) -> Estimate | None:
        assert self.correction
        return self.correction.rate(self.sentences & np.isin(self.statistics.corpus.text_of_sentence, texts))

    def _comparable_rate(self, texts: Sequence[int]) -> Estimate | None:
        """A difference between groups must outweigh both the choice of texts and the model's errors."""
        rate = self._rate(texts)
        if not self.correction:
            return rate
        corrected = self._corrected_rate(texts)
        return corrected.minus(replace(rate, value=0)) if corrected else None

    def _keyness(
        self, texts: np.ndarray, predictors: np.ndarray
    ) -> Iterator[tuple[Items, csr_array, list[Contrast]]]:
        """Test domains and lemmas apart, at half the level each, or the many lemmas drown the domains."""
        for kind, (names, all_counts) in self.items.items():
            counts = all_counts[texts]
            kept = np.flatnonzero((counts.sum(0) >= MIN_COUNT) & ((counts > 0).sum(0) >= MIN_TEXTS))
            if len(kept):
                contrasts = compare_texts(counts[:, kept], self.words[texts], predictors)
                corrected = [each._replace(p=np.minimum(len(self.items) * each.p, 1)) for each in contrasts]
                yield [(kind, names[index]) for index in kept], counts[:, kept], corrected


def topic_domains(
    domains: list[str | None], texts: np.ndarray, on_topic: np.ndarray, words: Sequence[np.ndarray]
) -> list[ComparisonRow]:
    """Compare the domains of a topic's sentences with those of the other sentences.

    The first three arguments have a value per metaphor. `words` are each text's words on and off the topic.
    """
    size = len(words[0])
    names, counts = count_items(np.where(on_topic, texts, texts + size), domains, 2 * size)
    kept = np.flatnonzero((counts[:size].sum(0) > 0) & (counts.sum(0) >= MIN_COUNT))
    if not (len(kept) and words[1].any()):
        return []
    inside, outside = counts[:size][:, kept], counts[size:][:, kept]
    items = [("domain", names[index]) for index in kept]
    sizes = _sizes(inside, words[0]) | _others(outside, words[1])
    rows = _rows(TOPIC, items, TOPIC, compare_parts([inside, outside], words), sizes)
    is_tested = np.count_nonzero(words[0] + words[1]) > 1
    return rows if is_tested else [row | dict.fromkeys(("low", "high", "p")) for row in rows]


def _sizes(counts: csr_array, words: np.ndarray) -> Columns:
    return {
        "count": counts.sum(0).astype(int).tolist(),
        "texts": (counts > 0).sum(0).tolist(),
        "per_10000_words": (10_000 * counts.sum(0) / words.sum()).round(2).tolist(),
    }


def _others(counts: csr_array, words: np.ndarray) -> Columns:
    return {f"other_{name}": column for name, column in _sizes(counts, words).items() if name != "texts"}


def _rows(field: str, items: Items, group: str, contrast: Contrast, sizes: Columns) -> list[ComparisonRow]:
    return [
        dict.fromkeys(KEYNESS_COLUMNS)
        | {"field": field, "kind": kind, "item": item, "group": group, "key": bool(contrast.p[index] < LEVEL)}
        | _figures(contrast, index)
        | {name: column[index] for name, column in sizes.items()}
        for index, (kind, item) in enumerate(items)
    ]


def _figures(contrast: Contrast, index: int) -> dict[str, float]:
    return {name: round(float(values[index]), 4) for name, values in contrast._asdict().items()}
