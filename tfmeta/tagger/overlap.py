"""Which texts a model has seen, told from hashes of its sentences."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tfmeta.corpus.model import Corpus, Sentence

# Shorter sentences recur in unrelated texts.
TELLING_CHARACTERS = 20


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
        f"{count:,} of the {len(corpus.texts):,} texts of {Path(corpus.name).name} were among the model's "
        "training texts, so these scores are too high."
    )
