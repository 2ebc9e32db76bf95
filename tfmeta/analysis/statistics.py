"""Corpus statistics: how many metaphors there are, which, and whether groups of texts differ."""

import copy
import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Self

import numpy as np

from tfmeta.analysis.group_tests import compare_groups, compare_pairs
from tfmeta.analysis.spelling import misspellings
from tfmeta.analysis.tables import Columns, make_table, metadata_columns
from tfmeta.corpus.learning import is_unannotated
from tfmeta.corpus.metadata import field_values
from tfmeta.corpus.model import ALL_POS, UNLABELLED, Corpus, token_indexes
from tfmeta.corpus.pos import is_content_word
from tfmeta.scoring.groups import texts_by_value, word_classes

logger = logging.getLogger(__name__)

FREQUENT_WORDS = 10
TEXT_COLUMNS = ("text_id", "source", "words", "sentences", "tokens")
COUNT_COLUMNS = (
    *("judged_tokens", "metaphors", "metaphor_types"),
    *("per_100_words", "misspelled", "judged_words"),
)


class CorpusStatistics:
    """The metaphors of a corpus, text by text.

    Totals count every token. Rates count words, not punctuation, and leave out unannotated sentences.

    Args:
        corpus: The texts, with their marks if they have any.
        words: The words among which metaphors count: "content" or "all".
        predicted: A bool per token, to count in place of the corpus's marks.

    Example:
        >>> from tfmeta import read_corpus
        >>> CorpusStatistics(read_corpus()).describe(["l1"])["texts"]
        54
    """

    def __init__(self, corpus: Corpus, words: str = "all", predicted: np.ndarray | None = None) -> None:
        self.corpus, self.words = corpus, words
        if predicted is None:
            marks, self.is_judged = corpus.labels == 1, _annotated(corpus)
            self.source = "marks" if self.is_judged.any() else "unlabelled"
            # A gold list labels content words alone.
            if np.array_equal(corpus.labels != UNLABELLED, corpus.tracks.get(ALL_POS, [])):
                self.words = "content"
        else:
            marks, self.is_judged = predicted, np.ones(len(predicted), bool)
            self.source = "predicted"
        found = np.flatnonzero(marks)
        if words == "content":
            official = corpus.tracks.get(ALL_POS) if predicted is None else None
            found = found[are_content_words(corpus, found) if official is None else official[found]]
        has_letters = {word: any(map(str.isalnum, word)) for word in set(corpus.words)}
        self.is_word = np.fromiter(map(has_letters.__getitem__, corpus.words), bool, len(corpus.words))
        self._prompts = _prompt_wordings(corpus)
        self._count(found, np.ones(len(corpus.sentences), bool))

    def among(self, sentences: np.ndarray) -> Self:
        """Return the statistics of some sentences, given as a bool per sentence."""
        part, tokens = copy.copy(self), np.repeat(sentences, self.corpus.lengths)
        part.is_judged = self.is_judged & tokens
        part._count(self.found[tokens[self.found]], sentences)
        return part

    def _count(self, found: np.ndarray, sentences: np.ndarray) -> None:
        def per_text(owners: np.ndarray) -> np.ndarray:
            return np.bincount(owners, minlength=len(corpus.texts))

        corpus = self.corpus
        # The indexes of the metaphorical tokens.
        self.found = found
        self.sentences = per_text(corpus.text_of_sentence[sentences])
        self.tokens = per_text(corpus.text_of_token[np.repeat(sentences, corpus.lengths)])
        self.judged_tokens = per_text(corpus.text_of_token[self.is_judged])
        self.judged_words = per_text(corpus.text_of_token[self.is_judged & self.is_word])
        self.metaphors = per_text(corpus.text_of_token[found])
        self.judged_metaphors = per_text(corpus.text_of_token[found[self.is_judged[found]]])
        self._first_metaphor = np.cumsum(self.metaphors) - self.metaphors
        self._rates = 100 * self.judged_metaphors / np.maximum(self.judged_words, 1)
        self._forms = np.array([corpus.words[token].lower() for token in found.tolist()], object)
        self._misspelled, self._classes = misspellings(self._forms), word_classes(corpus, found)

    def describe(
        self, fields: Sequence[str], measure: str = "rate", test: str = "welch", top: int = FREQUENT_WORDS
    ) -> dict[str, Any]:
        """Summarise the corpus and each value of each field, and test for a difference between the values.

        Args:
            fields: The metadata fields that divide the texts.
            measure: What to test: each text's "rate" or its "count".
            test: "welch", or "student" for equal variances.
            top: How many of the most frequent metaphorical words to list.
        """
        statistics = self.summary(range(len(self.corpus.texts)), top)
        statistics |= {"source": self.source, "words": self.words, "caveats": list(self.corpus.caveats)}
        groups = {field: texts_by_value(self.corpus, field) for field in fields}
        if groups:
            statistics["groups"] = {
                field: {value: self.summary(texts, top) for value, texts in values.items()}
                for field, values in groups.items()
            }
        if groups and self.source != "unlabelled":
            figures, equal_variances = self._rates if measure == "rate" else self.metaphors, test == "student"
            statistics["tests"] = {}
            for field, values in groups.items():
                samples = {value: figures[self.judged(texts)] for value, texts in values.items() if value}
                result = {"measure": measure} | asdict(compare_groups(samples, equal_variances))
                if sum(len(sample) > 1 for sample in samples.values()) > 2:
                    result["pairs"] = compare_pairs(samples, equal_variances)
                statistics["tests"][field] = result
        return statistics

    def summary(self, indexes: Sequence[int], top: int = FREQUENT_WORDS) -> dict[str, Any]:
        """Summarise some texts. A figure with nothing to divide by is None."""
        counts = self._counts(indexes)
        if self.source == "unlabelled":
            return counts
        judged, own = self.judged(indexes), self._metaphors_of(indexes)
        prompts = {self._prompts[text] for text in indexes}
        return counts | {
            "count_per_text": _mean_and_sd(self.metaphors[judged]),
            "rate_per_text": _mean_and_sd(self._rates[judged]),
            "by_pos": dict(Counter(self._classes[own]).most_common()),
            "frequent": _frequent(Counter(self._forms[own]).most_common(top), prompts),
        }

    def texts_table(self) -> Columns:
        """Return the counts and metadata of each text."""
        columns, texts = TEXT_COLUMNS + COUNT_COLUMNS, self.corpus.texts
        counted = {"source": self.source, "words": self.words}
        rows = (self._counts([index]) | counted | {"text_id": text.id} for index, text in enumerate(texts))
        table = make_table(columns, (tuple(map(row.get, columns)) for row in rows))
        return table | metadata_columns(self.corpus, range(len(texts)), taken=columns)

    def judged(self, texts: Sequence[int]) -> list[int]:
        """Return those of the texts that have a rate."""
        return [text for text in texts if self.judged_words[text]]

    def _counts(self, indexes: Sequence[int]) -> dict[str, Any]:
        texts = np.array(indexes, np.int64)
        sizes = {
            "texts": len(texts),
            "sentences": int(self.sentences[texts].sum()),
            "tokens": int(self.tokens[texts].sum()),
        }
        if self.source == "unlabelled":
            return sizes | {"metaphors": None}
        forms, words = Counter(self._forms[self._metaphors_of(indexes)]), int(self.judged_words[texts].sum())
        metaphors, misspelled = forms.total(), sum(forms[form] for form in forms.keys() & self._misspelled)
        return sizes | {
            "metaphors": metaphors,
            "judged_tokens": int(self.judged_tokens[texts].sum()),
            "judged_words": words,
            "metaphor_types": len(forms),
            "type_token_ratio": _ratio(len(forms), metaphors),
            "per_100_words": _ratio(100 * self.judged_metaphors[texts].sum(), words),
            "misspelled": misspelled,
            "misspelled_share": _ratio(misspelled, metaphors),
        }

    def _metaphors_of(self, indexes: Sequence[int]) -> np.ndarray:
        texts = np.array(indexes, np.int64)
        return token_indexes(self._first_metaphor[texts], self.metaphors[texts])


def are_content_words(corpus: Corpus, tokens: np.ndarray) -> np.ndarray:
    """Tell for each given token whether it is a content word."""
    words = map(corpus.words.__getitem__, tokens.tolist())
    return np.fromiter(map(is_content_word, words, np.isin(tokens, corpus.starts).tolist()), bool)


def _frequent(forms: list[tuple[str, int]], prompts: set[str]) -> list[dict[str, Any]]:
    """`in_prompt` is None unless the texts all answer one prompt whose wording is known."""
    wording = prompts.pop().lower() if len(prompts) == 1 else ""
    return [
        {
            "word": form,
            "count": count,
            "in_prompt": bool(re.search(rf"(?<!\w){re.escape(form)}(?!\w)", wording)) if wording else None,
        }
        for form, count in forms
    ]


def _annotated(corpus: Corpus) -> np.ndarray:
    """Tell for each token whether its sentence was annotated."""
    if (corpus.labels == UNLABELLED).all():
        logger.info(f"{corpus.name} is unlabelled. --model bundled counts its predicted metaphors.")
        return np.zeros(len(corpus.labels), bool)
    # A gold list has no row for a sentence without a content word, although it was read.
    listed = ALL_POS in corpus.tracks
    sentences = [
        (listed or max(sentence.labels) != UNLABELLED) and not is_unannotated(text.id, sentence.id)
        for text in corpus.texts
        for sentence in text.sentences
    ]
    if not all(sentences):
        logger.info(f"Rates leave out {sentences.count(False):,} sentences that were never annotated.")
    tokens = np.repeat(sentences, corpus.lengths)
    if unlabelled := (corpus.labels[tokens] == UNLABELLED).sum():
        logger.info(f"{unlabelled:,} tokens have no label, so metaphors among them are not counted.")
    return tokens


def _prompt_wordings(corpus: Corpus) -> list[str]:
    """Each text's `prompt_text`, or its `prompt` if that is a sentence and not a name such as "Topic 3"."""
    pairs = zip(field_values(corpus, "prompt_text"), field_values(corpus, "prompt"), strict=True)
    return [wording or (prompt if len(prompt.split()) > 3 else "") for wording, prompt in pairs]


def _ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def _mean_and_sd(figures: np.ndarray) -> dict[str, float | None]:
    return {
        "mean": _ratio(figures.sum(), len(figures)),
        "sd": float(figures.std(ddof=1)) if len(figures) > 1 else None,
    }
