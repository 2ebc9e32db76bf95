"""A model's card: what it learned from, how it validated, and on what terms it may be used."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tfmeta.runtime import versions
from tfmeta.scoring.metrics import score_tracks
from tfmeta.tagger.material import Material

if TYPE_CHECKING:
    from tfmeta.training.learner import Fitted, Learner

TERMS = (
    "The terms of the training corpora, vector tables and pretrained models apply to this model too. "
    "The VU Amsterdam Metaphor Corpus and ETS's TOEFL essays are for non-commercial use only."
)


def make_card(learner: "Learner", fitted: "Fitted", material: Material) -> dict[str, Any]:
    corpora, data = material.corpora, []
    for corpus, part, use in zip(corpora, material.parts, material.uses, strict=True):
        entry: dict[str, Any] = {"name": Path(corpus.name).name, "use": use}
        entry |= {"texts": len(corpus.texts), "sentences": len(part), "tokens": len(corpus.labels)}
        if len(held := np.intersect1d(part, fitted.validation)):
            tokens = learner.encoded.inputs.tokens(held) - learner.encoded.inputs.starts[part[0]]
            scores = score_tracks(corpus, learner.predict(held, fitted) >= fitted.threshold, tokens)
            entry["validation"] = {track: score.as_json() for track, score in scores.items()}
        data.append(entry)
    return {
        "date": date.today().isoformat(),
        "data": data,
        "history": fitted.history,
        "caveats": list(dict.fromkeys(caveat for corpus in corpora for caveat in corpus.caveats)),
        "versions": versions(),
        "terms": TERMS,
    }
