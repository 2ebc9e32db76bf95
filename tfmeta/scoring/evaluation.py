"""A model's scores on a corpus: by track, by part of speech and by metadata."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tfmeta.corpus.metadata import field_names
from tfmeta.corpus.model import Corpus
from tfmeta.scoring.groups import texts_by_value, word_classes
from tfmeta.scoring.metrics import Score, score, score_tracks


@dataclass(frozen=True)
class Evaluation:
    tracks: dict[str, Score]
    # The track with the most tokens. Each breakdown divides its tokens.
    breakdown_track: str
    by_pos: dict[str, Score]
    by_field: dict[str, dict[str, Score]]
    caveats: tuple[str, ...] = ()

    def as_json(self) -> dict[str, Any]:
        return {
            "tracks": _as_json(self.tracks),
            "breakdown_track": self.breakdown_track,
            "by_pos": _as_json(self.by_pos),
            "by_field": {field: _as_json(scores) for field, scores in self.by_field.items()},
            "caveats": list(self.caveats),
        }


def evaluate_predictions(corpus: Corpus, predicted: np.ndarray) -> Evaluation:
    """Score a decision for each token of the corpus."""
    tracks = score_tracks(corpus, predicted)
    widest = max(tracks, key=lambda track: tracks[track].tokens)
    listed = np.flatnonzero(corpus.tracks[widest])

    def break_down(names: np.ndarray, order: list[str]) -> dict[str, Score]:
        parts = {name: listed[names == name] for name in order}
        return {
            name: score(corpus.labels[part], predicted[part]) for name, part in parts.items() if len(part)
        }

    classes = word_classes(corpus, listed)
    by_field = {}
    for field in field_names(corpus):
        groups = texts_by_value(corpus, field)
        value_of_text = np.empty(len(corpus.texts), object)
        for value, texts in groups.items():
            value_of_text[texts] = value
        by_field[field] = break_down(value_of_text[corpus.text_of_token[listed]], list(groups))
    return Evaluation(tracks, widest, break_down(classes, sorted(set(classes))), by_field, corpus.caveats)


def _as_json(scores: dict[str, Score]) -> dict[str, dict[str, float]]:
    return {name: value.as_json() for name, value in scores.items()}
