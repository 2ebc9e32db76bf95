"""What a trained model consists of."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tfmeta.corpus.model import Corpus, Sentence
from tfmeta.features.fields import Field
from tfmeta.recipes import Recipe

# Shorter sentences recur in unrelated texts.
TELLING_CHARACTERS = 20


@dataclass(frozen=True)
class Contents:
    # Its tables and contextual model are named as this machine finds them.
    recipe: Recipe
    # What users know each table by, which a copy in a model folder does not show.
    table_names: Sequence[str]
    # The width of each float input.
    widths: dict[str, int]
    fields: Sequence[Field]
    weights: Sequence[Mapping[str, np.ndarray]]
    threshold: float
    # The training words and, if the recipe has tables, their vectors.
    words: Sequence[str]
    vectors: np.ndarray
    # The `fingerprints` of all that was trained and validated on.
    seen: np.ndarray
    card: dict[str, Any]


def fingerprints(sentences: Sequence[Sentence]) -> np.ndarray:
    """Hash the letters and digits of each longer sentence, which other formats of a corpus keep too."""
    spellings = ("".join(filter(str.isalnum, "".join(sentence.words))).lower() for sentence in sentences)
    telling = (spelling.encode() for spelling in spellings if len(spelling) >= TELLING_CHARACTERS)
    return np.frombuffer(b"".join(hashlib.blake2b(text, digest_size=8).digest() for text in telling), "<u8")


def overlap_warning(seen: np.ndarray, corpus: Corpus) -> str | None:
    """Say how many texts of the corpus consist mostly of sentences that are in `seen`, if any do."""
    known, count = set(seen.tolist()), 0
    for text in corpus.texts:
        own = fingerprints(text.sentences).tolist()
        count += 2 * sum(key in known for key in own) > len(own)
    if not count:
        return None
    return (
        f"{count:,} of the {len(corpus.texts):,} texts of {corpus.name} were among the model's "
        "training texts, so these scores are too high."
    )
