"""The whole analysis of a marked corpus: its summary and its tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tfmeta.analysis.comparisons import KEYNESS_COLUMNS, ComparisonRow, Comparisons, topic_domains
from tfmeta.analysis.concordance import concordance, domain_frequencies, lemma_frequencies
from tfmeta.analysis.divisions import Division
from tfmeta.analysis.domains import DomainLexicon
from tfmeta.analysis.marks import MarkedCorpus
from tfmeta.analysis.rates import RateCorrection
from tfmeta.analysis.samples import Review, count_reviewed
from tfmeta.analysis.statistics import CorpusStatistics, are_content_words
from tfmeta.analysis.tables import Columns, make_table, select_rows
from tfmeta.analysis.topics import Topic
from tfmeta.errors import TfmetaError

# The keys of the summary that hold something for each field.
FIELD_KEYS = ("groups", "differences", "trends", "key", "untested")


@dataclass(frozen=True)
class CorpusReport:
    summary: dict[str, Any]
    tables: dict[str, Columns]
    # A bool per sentence of the corpus: whether it was analysed.
    sentences: np.ndarray


def analyse(
    marked: MarkedCorpus,
    lexicon: DomainLexicon,
    divisions: Sequence[Division] = (),
    topic: Topic | None = None,
    review: Review | None = None,
) -> CorpusReport:
    """Analyse the annotated sentences or, given a topic, those of them that mention it."""
    corpus = marked.corpus
    whole = CorpusStatistics(corpus, marked.words, marked.predicted)
    statistics = whole.among(topic.sentences) if topic else whole
    sentences, words = statistics.is_judged[corpus.starts], statistics.judged_words
    if not words.any():
        raise TfmetaError(f"{corpus.name} has no words to analyse in these sentences, or none with a label.")
    tokens = whole.found[whole.is_judged[whole.found]]
    texts, is_kept = corpus.text_of_token[tokens], statistics.is_judged[tokens]
    everything = concordance(marked, tokens, lexicon)
    metaphors = select_rows(everything, is_kept.tolist()) if topic else everything
    correction = _correction(marked, statistics, sentences, review) if review else None
    comparisons = Comparisons(statistics, metaphors, texts[is_kept], sentences, correction)

    summary: dict[str, Any] = {
        "source": whole.source,
        "words": whole.words,
        "sentences": int(sentences.sum()),
    }
    summary |= comparisons.describe(np.flatnonzero(words).tolist())
    summary |= {"reviewed_sentences": len(correction.sample) if correction else 0, "about": None}
    keyness: list[ComparisonRow] = []
    if topic:
        # A topic's own words, such as "growth", would make their domain its favourite.
        pairs = zip(everything["domain"], topic.mentions[tokens], strict=True)
        domains = [None if is_mention else domain for domain, is_mention in pairs]
        keyness += _ranked(topic_domains(domains, texts, is_kept, [words, whole.judged_words - words]))
        summary["about"] = {
            "terms": list(topic.terms),
            "unmatched": topic.unmatched,
            "other_sentences": int(whole.is_judged[corpus.starts].sum() - sentences.sum()),
            "domains": [row for row in keyness if row["log_ratio"] > 0],
        }
    summary |= {key: {} for key in FIELD_KEYS}
    for division in divisions:
        found, rows = (comparisons.groups if division.positions is None else comparisons.trend)(division)
        keyness += (rows := _ranked(rows))
        for key, value in (found | {"key": [row for row in rows if row["key"]]}).items():
            summary[key][division.field] = value
    summary["caveats"] = list(corpus.caveats)
    if unannotated := np.count_nonzero(~whole.is_judged[corpus.starts]):
        summary["caveats"].append(f"Sentences that were never annotated are left out: {unannotated:,}.")

    tables = {
        "metaphors": metaphors,
        "lemmas": lemma_frequencies(metaphors, summary["word_count"]),
        "domains": domain_frequencies(metaphors, summary["word_count"], lexicon),
        "keyness": make_table(KEYNESS_COLUMNS, (tuple(row.values()) for row in keyness)),
        "texts": statistics.texts_table(),
    }
    return CorpusReport(summary, tables, sentences)


def _ranked(rows: list[ComparisonRow]) -> list[ComparisonRow]:
    """Order by p, and equal ones by how far their intervals lie from a ratio of 1."""

    def distance(row: ComparisonRow) -> float:
        return abs(row["log_ratio"]) if row["p"] is None else max(row["low"], -row["high"])

    return sorted(rows, key=lambda row: (row["p"] or 1, -distance(row), row["item"]))


def _correction(
    marked: MarkedCorpus, statistics: CorpusStatistics, sentences: np.ndarray, review: Review
) -> RateCorrection:
    corpus, countable = marked.corpus, statistics.is_word
    if statistics.words == "content":
        countable = countable & are_content_words(corpus, np.arange(len(countable)))
    probabilities = corpus.labels == 1 if marked.probabilities is None else marked.probabilities
    expected = np.add.reduceat(np.where(countable, probabilities, 0.0), corpus.starts)
    words = np.add.reduceat(statistics.is_word.astype(int), corpus.starts)
    return RateCorrection(expected, words, *count_reviewed(review, corpus, sentences, countable))
