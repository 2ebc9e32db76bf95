"""What a new model inherits from the one that it continues and from its teacher."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tfmeta.corpus import Corpus, Sentence
from tfmeta.tagger.contents import Contents
from tfmeta.tagger.overlap import find_overlap, fingerprints
from tfmeta.training.stages import Familiarity


class Lineage:
    def __init__(self, start: Contents | None, teacher: Contents | None) -> None:
        parents = {role: each for role, each in (("continues", start), ("teacher", teacher)) if each}
        self.cards: dict[str, Any] = {role: parent.card for role, parent in parents.items()}
        self.seen = self.trained_on = fingerprints(())
        for parent in parents.values():
            self.seen = np.union1d(self.seen, parent.seen)
            # A text that only validated the parent can validate again.
            self.trained_on = np.union1d(self.trained_on, np.setdiff1d(parent.seen, parent.validated))

    def known(self, corpora: Sequence[Corpus]) -> np.ndarray | None:
        """Return each sentence's `Familiarity`, which is that of its text."""
        if not self.cards:
            return None
        kinds = []
        for corpus in corpora:
            learned, seen = (find_overlap(keys, corpus)[1] for keys in (self.trained_on, self.seen))
            by_text = np.select(
                [learned, seen], [Familiarity.LEARNED, Familiarity.VALIDATED], Familiarity.NEW
            )
            kinds.append(by_text[corpus.text_of_sentence])
        return np.concatenate(kinds)

    def add(self, sentences: Sequence[Sentence], learned: np.ndarray) -> None:
        """Take in the new model's sentences. It `learned` from those at these indexes."""
        self.seen = np.union1d(self.seen, fingerprints(sentences))
        self.trained_on = np.union1d(self.trained_on, fingerprints([sentences[index] for index in learned]))
