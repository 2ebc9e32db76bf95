"""The baseline that any model should beat."""

from collections import Counter

import numpy as np

from tfmeta.corpus.model import UNLABELLED, Corpus, token_indexes


def majority_baseline(corpus: Corpus, train_sentences: np.ndarray, test_sentences: np.ndarray) -> np.ndarray:
    """Give each token of the test sentences the commoner label of its lower-cased form in the training ones.

    Ties and unseen forms are literal.
    """
    train, test = (
        token_indexes(corpus.starts[sentences], corpus.lengths[sentences])
        for sentences in (train_sentences, test_sentences)
    )
    train = train[corpus.labels[train] != UNLABELLED]
    words = corpus.words
    seen = Counter(words[token].lower() for token in train.tolist())
    marked = Counter(words[token].lower() for token in train[corpus.labels[train] == 1].tolist())
    metaphors = {form for form, count in marked.items() if 2 * count > seen[form]}
    return np.array([words[token].lower() in metaphors for token in test.tolist()], bool)
