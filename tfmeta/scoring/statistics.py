"""Corpus statistics: how many metaphors there are, which, and whether groups of texts differ."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from tfmeta.corpus.learning import is_unannotated
from tfmeta.corpus.metadata import field_values
from tfmeta.corpus.model import ALL_POS, UNLABELLED, Corpus
from tfmeta.corpus.pos import content_words
from tfmeta.scoring.group_tests import compare_groups
from tfmeta.scoring.groups import texts_by_value, word_classes
from tfmeta.scoring.spelling import misspellings

logger = logging.getLogger(__name__)

FREQUENT_WORDS = 10


class Census:
    """The metaphors of a corpus, text by text.

    They are the corpus's marks or, if given, the `predicted` ones (bool per token), among `words`: "content"
    or "all". Totals count every token. Rates leave out the sentences that nobody has judged.
    """

    def __init__(self, corpus: Corpus, words: str = "all", predicted: np.ndarray | None = None) -> None:
        self.corpus, self.words = corpus, words
        if predicted is None:
            metaphors, is_judged = corpus.labels == 1, _annotated(corpus)
            self.source = "marks" if is_judged.any() else "unlabelled"
            # A gold list labels content words alone.
            if np.array_equal(corpus.labels != UNLABELLED, corpus.tracks.get(ALL_POS, [])):
                self.words = "content"
        else:
            metaphors, is_judged = predicted, np.ones(len(predicted), bool)
            self.source = "predicted"
        if words == "content":
            official = corpus.tracks.get(ALL_POS) if predicted is None else None
            metaphors = metaphors & (_content(corpus) if official is None else official)
        found = np.flatnonzero(metaphors)
        self._owners = corpus.text_of_token[found]
        self._forms = np.array([corpus.words[token].lower() for token in found], object)
        self._classes = word_classes(corpus, found)
        unknown = misspellings(self._forms)
        self._misspelled = np.array([form in unknown for form in self._forms], bool)
        self._prompts = _prompt_wordings(corpus)

        def per_text(owners: np.ndarray) -> np.ndarray:
            return np.bincount(owners, minlength=len(corpus.texts))

        self.sentences = per_text(corpus.text_of_sentence)
        self.tokens = per_text(corpus.text_of_token)
        self.judged_tokens = per_text(corpus.text_of_token[is_judged])
        self.metaphors = per_text(self._owners)
        self._judged_metaphors = per_text(self._owners[is_judged[found]])
        self._rates = 100 * self._judged_metaphors / np.maximum(self.judged_tokens, 1)

    def describe(self, fields: Sequence[str], measure: str = "rate", test: str = "welch") -> dict[str, Any]:
        """Summarise the corpus and each value of each field, and test for a difference between the values."""
        statistics = self.summary(range(len(self.corpus.texts)))
        statistics |= {"source": self.source, "words": self.words, "caveats": list(self.corpus.caveats)}
        groups = {field: texts_by_value(self.corpus, field) for field in fields}
        if groups:
            statistics["groups"] = {
                field: {value: self.summary(texts) for value, texts in values.items()}
                for field, values in groups.items()
            }
        if groups and self.source != "unlabelled":
            figures = self._rates if measure == "rate" else self.metaphors
            statistics["tests"] = {}
            for field, values in groups.items():
                samples = {value: figures[self._judged(texts)] for value, texts in values.items() if value}
                result = compare_groups(samples, equal_variances=test == "student")
                statistics["tests"][field] = {"measure": measure} | asdict(result)
        return statistics

    def summary(self, indexes: Sequence[int]) -> dict[str, Any]:
        """Summarise some texts. A figure with nothing to divide by is None."""
        texts = np.array(indexes, np.int64)
        sizes = {
            "texts": len(texts),
            "sentences": int(self.sentences[texts].sum()),
            "tokens": int(self.tokens[texts].sum()),
        }
        if self.source == "unlabelled":
            return sizes | {"metaphors": None}
        judged = self._judged(indexes)
        own = np.isin(self._owners, texts)
        forms = Counter(self._forms[own])
        metaphors, misspelled = forms.total(), int(self._misspelled[own].sum())
        return sizes | {
            "metaphors": metaphors,
            "judged_tokens": int(self.judged_tokens[texts].sum()),
            "metaphor_types": len(forms),
            "type_token_ratio": _ratio(len(forms), metaphors),
            "per_100_words": _ratio(
                100 * self._judged_metaphors[texts].sum(), self.judged_tokens[texts].sum()
            ),
            "count_per_text": _mean_and_sd(self.metaphors[judged]),
            "rate_per_text": _mean_and_sd(self._rates[judged]),
            "misspelled": misspelled,
            "misspelled_share": _ratio(misspelled, metaphors),
            "by_pos": dict(Counter(self._classes[own]).most_common()),
            "frequent": self._frequent(forms, {self._prompts[text] for text in indexes}),
        }

    def _judged(self, texts: Sequence[int]) -> list[int]:
        return [text for text in texts if self.judged_tokens[text]]

    @staticmethod
    def _frequent(forms: Counter[str], prompts: set[str]) -> list[dict[str, Any]]:
        """`in_prompt` is None unless the texts all answer one prompt whose wording is known."""
        wording = prompts.pop().lower() if len(prompts) == 1 else ""
        return [
            {
                "word": form,
                "count": count,
                "in_prompt": bool(re.search(rf"(?<!\w){re.escape(form)}(?!\w)", wording))
                if wording
                else None,
            }
            for form, count in forms.most_common(FREQUENT_WORDS)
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


def _content(corpus: Corpus) -> np.ndarray:
    return np.array([kept for sentence in corpus.sentences for kept in content_words(sentence.words)], bool)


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
