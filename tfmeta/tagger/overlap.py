"""Which sentences and texts a model has seen, told from hashes of its sentences."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tfmeta.corpus.model import Corpus, Sentence

# Shorter sentences recur in unrelated texts.
MIN_DISTINCTIVE_LETTERS = 20
# Below these shares, the seen sentences of a text or a corpus are quotations and stock phrases.
MIN_SHARE_OF_TEXT, MIN_SHARE_OF_CORPUS = 0.25, 0.01


def fingerprints(sentences: Sequence[Sentence]) -> np.ndarray:
    hashes = (hashlib.blake2b(sentence.letters.encode(), digest_size=8).digest() for sentence in sentences)
    return np.frombuffer(b"".join(hashes), "<u8")


def find_overlap(seen: np.ndarray, corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
    """Tell which of the corpus's sentences, and which of its texts, are among the `seen` fingerprints."""

    def per_text(chosen: np.ndarray) -> np.ndarray:
        return np.bincount(corpus.text_of_sentence[chosen], minlength=len(corpus.texts))

    matches = np.isin(fingerprints(corpus.sentences), seen)
    is_long = np.array([len(sentence.letters) >= MIN_DISTINCTIVE_LETTERS for sentence in corpus.sentences])
    # A text of short sentences alone can only be judged by them.
    counts = is_long | (per_text(is_long) == 0)[corpus.text_of_sentence]
    texts = per_text(matches & counts) > MIN_SHARE_OF_TEXT * per_text(counts)
    return matches & (is_long | texts[corpus.text_of_sentence]), texts


def overlap_warning(seen: np.ndarray, corpus: Corpus) -> str | None:
    sentences, _ = find_overlap(seen, corpus)
    if corpus.lengths[sentences].sum() < MIN_SHARE_OF_CORPUS * corpus.lengths.sum():
        return None
    return (
        f"The model was trained or validated on {sentences.sum():,} of the {len(sentences):,} sentences of "
        f"{Path(corpus.name).name}, in {len(set(corpus.text_of_sentence[sentences])):,} of the "
        f"{len(corpus.texts):,} texts, so these scores are too high."
    )
