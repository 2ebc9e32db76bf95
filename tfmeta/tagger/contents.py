"""What a trained model consists of."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tfmeta.corpus.model import Corpus, Sentence
from tfmeta.features.fields import Field
from tfmeta.features.pretrained import Pretrained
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
    # What the contextual model, if any, makes of one fixed sentence.
    probe: Sequence[float]
    # The encoder's sizes and vocabulary. Its weights are among the others.
    pretrained: Pretrained | None
    # The `fingerprints` of all that was trained and validated on, and of what was only validated on.
    seen: np.ndarray
    validated: np.ndarray
    card: dict[str, Any]


def fingerprints(sentences: Sequence[Sentence]) -> np.ndarray:
    """Hash each longer sentence."""
    spellings = (sentence.letters for sentence in sentences)
    telling = (spelling.encode() for spelling in spellings if len(spelling) >= TELLING_CHARACTERS)
    return np.frombuffer(b"".join(hashlib.blake2b(text, digest_size=8).digest() for text in telling), "<u8")


def seen_texts(seen: np.ndarray, corpus: Corpus) -> list[bool]:
    """Tell which texts consist mostly of sentences that are in `seen`."""
    known = set(seen.tolist())
    keys = (fingerprints(text.sentences).tolist() for text in corpus.texts)
    return [2 * sum(key in known for key in own) > len(own) for own in keys]


def overlap_warning(seen: np.ndarray, corpus: Corpus) -> str | None:
    count = sum(seen_texts(seen, corpus))
    if not count:
        return None
    return (
        f"{count:,} of the {len(corpus.texts):,} texts of {corpus.name} were among the model's "
        "training texts, so these scores are too high."
    )
