"""A model's card: what it learned from, how it validated, and on what terms it may be used."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tfmeta.corpus import Corpus
from tfmeta.runtime import versions
from tfmeta.scoring.metrics import score_tracks
from tfmeta.tagger.material import TRAINING, Material

if TYPE_CHECKING:
    from tfmeta.training.learner import Fitted, Learner

TERMS = (
    "The terms of the training corpora, vector tables and pretrained models apply to this model too. "
    "The VU Amsterdam Metaphor Corpus and ETS's TOEFL essays are for non-commercial use only."
)


def make_card(learner: "Learner", fitted: "Fitted", material: Material) -> dict[str, Any]:
    def scores(
        corpus: Corpus, part: np.ndarray, sentences: np.ndarray, probabilities: np.ndarray, model: "Fitted"
    ) -> dict[str, Any]:
        tokens = inputs.tokens(sentences) - inputs.starts[part[0]]
        tracks = score_tracks(corpus, probabilities >= model.threshold, tokens)
        return {track: score.as_json() for track, score in tracks.items()}

    corpora, inputs, data = material.corpora, learner.encoded.inputs, []
    for corpus, part, use in zip(corpora, material.parts, material.uses, strict=True):
        entry: dict[str, Any] = {"name": Path(corpus.name).name, "use": use}
        entry |= {"texts": len(corpus.texts), "sentences": len(part), "tokens": len(corpus.labels)}
        held = np.intersect1d(part, fitted.validation)
        if len(held):
            own = np.isin(inputs.tokens(fitted.validation), inputs.tokens(held))
            entry["validation"] = scores(corpus, part, held, fitted.validation_probabilities[own], fitted)
        elif learner.start and use == TRAINING and not len(fitted.validation):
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
