"""Which sentences each fold trains and tests on."""

import logging

import numpy as np

from tfmeta.corpus import Corpus
from tfmeta.corpus.model import token_indexes
from tfmeta.errors import TfmetaError
from tfmeta.scoring.baseline import majority_baseline
from tfmeta.scoring.folds import number_wordings, without_copies
from tfmeta.studies.study import Folded, FoldedCorpus

logger = logging.getLogger(__name__)


def with_baseline(corpus: Corpus, fold_of_sentence: np.ndarray, test_folds: int) -> FoldedCorpus:
    baseline = np.zeros(len(corpus.labels), bool)
    for fold in range(test_folds):
        train, test = np.flatnonzero(fold_of_sentence != fold), np.flatnonzero(fold_of_sentence == fold)
        tokens = token_indexes(corpus.starts[test], corpus.lengths[test])
        baseline[tokens] = majority_baseline(corpus, train, test)
    return FoldedCorpus(corpus, fold_of_sentence, baseline)


def split_folds(folded: Folded, test_folds: int) -> list[tuple[dict[str, np.ndarray], np.ndarray]]:
    """Return each fold's training sentences by corpus, and its test sentences.

    Indexes run over the corpora one after another. A sentence is never trained on in one corpus while
    it is tested in another.
    """
    fold_of = np.concatenate([one.fold_of_sentence for one in folded.values()])
    owner = np.repeat(np.arange(len(folded)), [len(one.fold_of_sentence) for one in folded.values()])
    wording = number_wordings([one.corpus for one in folded.values()])
    withheld = np.zeros(len(fold_of), bool)
    splits = []
    for fold in range(test_folds):
        tested, train = fold_of == fold, {}
        for index, name in enumerate(folded):
            candidates = np.flatnonzero((owner == index) & ~tested)
            train[name] = without_copies(candidates, tested & (owner != index), wording)
            withheld[np.setdiff1d(candidates, train[name])] = True
            if not len(train[name]):
                raise TfmetaError(
                    f'In fold {fold + 1}, every training sentence of "{name}" is tested in another corpus.\n'
                    "Use corpora that differ, or more folds."
                )
        splits.append((train, np.flatnonzero(tested)))
    if withheld.any():
        logger.warning(
            "%s sentences occur in more than one corpus. None is trained on while a copy is tested.",
            f"{withheld.sum():,}",
        )
    return splits
