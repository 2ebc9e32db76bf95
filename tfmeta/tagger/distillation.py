"""Distillation: a teacher's probabilities for labelled and unlabelled text."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from tfmeta.cache import Arrays, cached_arrays
from tfmeta.corpus import UNLABELLED, Corpus, Sentence
from tfmeta.corpus.metadata import TEXT_ID, TEXT_LENGTH
from tfmeta.corpus.sources import read_texts
from tfmeta.errors import TfmetaError
from tfmeta.features.misspelling import misspelled
from tfmeta.recipes import Recipe
from tfmeta.tagger.tagger import load
from tfmeta.texts.tables import column_name

log = logging.getLogger(__name__)


class Teacher:
    def __init__(self, recipe: Recipe, labelled: Sequence[Corpus]) -> None:
        self.tagger = load(recipe.teacher)
        self.labelled = labelled
        self.unlabelled = read_unlabelled(recipe.unlabelled, labelled) if recipe.unlabelled else None
        self.for_student = self.unlabelled
        if self.unlabelled and recipe.spelling_noise:
            # The student reads the misspellings, and learns what the teacher made of the right words.
            rng = np.random.default_rng(recipe.seed)
            self.for_student = misspelled(self.unlabelled, recipe.spelling_noise, rng)

    def probabilities(self, checkpoints: Path) -> np.ndarray:
        """Tag all the text, unless an interrupted run has. Absent fields count as unknown."""
        texts = [text for corpus in (*self.labelled, self.unlabelled) if corpus for text in corpus.texts]
        names = {column_name(field.name) for field in self.tagger.fields} - {TEXT_ID, TEXT_LENGTH}
        unknown = dict.fromkeys(names, "")
        corpus = Corpus("", tuple(replace(text, metadata={**unknown, **text.metadata}) for text in texts))

        def tag() -> Arrays:
            log.info(f"the teacher is tagging {corpus.lengths.sum():,} words.")
            return {"soft_labels": self.tagger.probabilities(corpus)}

        return cached_arrays(checkpoints / "teacher.npz", tag, bool)["soft_labels"]


def read_unlabelled(paths: Sequence[str], labelled: Sequence[Corpus]) -> Corpus:
    """The corpus has no labels, and no sentence that might be held out to validate."""
    taken = {sentence.letters for corpus in labelled for sentence in corpus.sentences}
    texts = []
    for text, sentences in read_texts(paths, tracks=False):
        new = (sentence for sentence in sentences if sentence.letters not in taken)
        if kept := tuple(Sentence(each.id, each.words, (UNLABELLED,) * len(each.words)) for each in new):
            texts.append(replace(text, sentences=kept))
    if not texts:
        raise TfmetaError(
            f"{', '.join(paths)} holds no sentence that the labelled corpora lack. Give other text."
        )
    return Corpus("unlabelled text", tuple(texts))
