"""Distillation: a teacher's probabilities for labelled and unlabelled text."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tfmeta.corpus import UNLABELLED, Corpus, Sentence
from tfmeta.corpus.sources import read_texts
from tfmeta.features.misspelling import misspelled
from tfmeta.recipes import Recipe
from tfmeta.tagger.loading import load

log = logging.getLogger(__name__)


class Teacher:
    def __init__(self, recipe: Recipe, labelled: Sequence[Corpus]) -> None:
        self.tagger = load(recipe.teacher)
        self.labelled = labelled
        self.unlabelled = read_unlabelled(recipe.unlabelled, labelled)
        # The student reads the misspellings, and learns what the teacher made of the right words.
        rng = np.random.default_rng(recipe.seed)
        self.for_student = [misspelled(corpus, recipe.spelling_noise, rng) for corpus in self.unlabelled]

    def probabilities(self) -> np.ndarray:
        corpora = [*self.labelled, *self.unlabelled]
        log.info(f"the teacher is tagging {sum(len(corpus.labels) for corpus in corpora):,} words.")
        return np.concatenate([self.tagger.probabilities(corpus) for corpus in corpora])


def read_unlabelled(paths: Sequence[str], labelled: Sequence[Corpus]) -> list[Corpus]:
    """Return one corpus or none. It has no labels, and no sentence that might be held out to validate."""
    taken = {sentence.letters for corpus in labelled for sentence in corpus.sentences}
    texts = []
    for text, sentences in read_texts(paths, tracks=False) if paths else ():
        new = (sentence for sentence in sentences if sentence.letters not in taken)
        if kept := tuple(Sentence(each.id, each.words, (UNLABELLED,) * len(each.words)) for each in new):
            texts.append(replace(text, sentences=kept))
    return [Corpus("unlabelled text", tuple(texts))] if texts else []
