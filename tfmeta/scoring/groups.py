"""Ways to divide a corpus: texts by a metadata value, tokens by word class."""

import re

import numpy as np

from tfmeta.corpus.metadata import field_values
from tfmeta.corpus.model import Corpus
from tfmeta.corpus.pos import word_class, word_tag


def texts_by_value(corpus: Corpus, field: str) -> dict[str, list[int]]:
    """Return the indexes of the texts with each value, P2 before P10 and the missing value "" last.

    As for a model, case is ignored. A value is named by its first spelling.
    """
    spellings: dict[str, str] = {}
    groups: dict[str, list[int]] = {}
    for index, value in enumerate(field_values(corpus, field)):
        groups.setdefault(spellings.setdefault(value.lower(), value), []).append(index)
    return {value: groups[value] for value in sorted(groups, key=_natural_order)}


def word_classes(corpus: Corpus, tokens: np.ndarray) -> np.ndarray:
    """Return the word class of each given token."""
    opens_sentence = np.isin(tokens, corpus.starts).tolist()
    tags = map(word_tag, (corpus.words[token] for token in tokens.tolist()), opens_sentence)
    return np.array([word_class(tag) for tag in tags], object)


def _natural_order(value: str) -> tuple[bool, list[str | float]]:
    parts = re.split(r"(\d+(?:\.\d+)?)", value.lower())
    return not value, [float(part) if index % 2 else part for index, part in enumerate(parts)]
