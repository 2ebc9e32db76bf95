"""Where a model comes from: the texts that it and its parents have seen, and its card."""

import hashlib
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tfmeta.corpus import Corpus, Sentence
from tfmeta.runtime import versions
from tfmeta.scoring.folds import Familiarity
from tfmeta.scoring.metrics import score_tracks
from tfmeta.tagger.folder import ModelState

if TYPE_CHECKING:
    from tfmeta.tagger.training import TrainingData
    from tfmeta.training.learner import FitResult, Learner

# Shorter sentences recur in unrelated texts.
MIN_DISTINCTIVE_LETTERS = 20
# Below these shares, the seen sentences of a text or a corpus are quotations and stock phrases.
MIN_SHARE_OF_TEXT, MIN_SHARE_OF_CORPUS = 0.25, 0.01

TERMS = (
    "The terms of the training corpora, vector tables and pretrained models apply to this model too. "
    "The VU Amsterdam Metaphor Corpus and ETS's TOEFL essays are for non-commercial use only."
)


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


class Lineage:
    """What a new model inherits from the one that it fine-tunes and from its teacher."""

    def __init__(self, start: ModelState | None, teacher: ModelState | None) -> None:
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


def make_card(learner: "Learner", fitted: "FitResult", training_data: "TrainingData") -> dict[str, Any]:
    def scores(
        corpus: Corpus, part: np.ndarray, sentences: np.ndarray, probabilities: np.ndarray, model: "FitResult"
    ) -> dict[str, Any]:
        tokens = inputs.tokens(sentences) - inputs.starts[part[0]]
        tracks = score_tracks(corpus, probabilities >= model.threshold, tokens)
        return {track: score.as_json() for track, score in tracks.items()}

    corpora, inputs, data = training_data.corpora, learner.encoded.inputs, []
    for corpus, part, use in zip(corpora, training_data.parts, training_data.uses, strict=True):
        entry: dict[str, Any] = {"name": Path(corpus.name).name, "use": use}
        entry |= {"texts": len(corpus.texts), "sentences": len(part), "tokens": len(corpus.labels)}
        held = np.intersect1d(part, fitted.validation)
        if len(held):
            own = np.isin(inputs.tokens(fitted.validation), inputs.tokens(held))
            entry["validation"] = scores(corpus, part, held, fitted.validation_probabilities[own], fitted)
        elif learner.start and use == "training" and not len(fitted.validation):
            held, entry["training"] = part, scores(corpus, part, part, learner.predict(part, fitted), fitted)
        if learner.start and len(held):
            entry["before"] = scores(corpus, part, held, learner.predict(held, learner.start), learner.start)
        data.append(entry)
    return {
        "date": date.today().isoformat(),
        "data": data,
        "history": fitted.history,
        "caveats": list(dict.fromkeys(caveat for corpus in corpora for caveat in corpus.caveats)),
        "versions": versions(),
        "terms": TERMS,
    }
