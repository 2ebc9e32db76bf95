"""What a new model inherits from the one that it continues and from its teacher."""

from collections.abc import Sequence

import numpy as np

from tfmeta.corpus import Corpus, Sentence
from tfmeta.tagger.contents import Contents, fingerprints, seen_texts


class Lineage:
    def __init__(self, start: Contents | None, teacher: Contents | None) -> None:
        parents = {role: each for role, each in (("continues", start), ("teacher", teacher)) if each}
        self.cards = {role: parent.card for role, parent in parents.items()}
        self.seen = self.trained_on = fingerprints(())
        for parent in parents.values():
            self.seen = np.union1d(self.seen, parent.seen)
            # A text that only validated the parent can validate again.
            self.trained_on = np.union1d(self.trained_on, np.setdiff1d(parent.seen, parent.validated))

    def known(self, corpora: Sequence[Corpus]) -> np.ndarray | None:
        """Mark the sentences that cannot validate the new model."""
        if not len(self.trained_on):
            return None
        return np.concatenate(
            [np.array(seen_texts(self.trained_on, each))[each.text_of_sentence] for each in corpora]
        )

    def add(self, sentences: Sequence[Sentence], learned: np.ndarray) -> None:
        """Take in the new model's sentences. It `learned` from those at these indexes."""
        self.seen = np.union1d(self.seen, fingerprints(sentences))
        self.trained_on = np.union1d(self.trained_on, fingerprints([sentences[index] for index in learned]))
