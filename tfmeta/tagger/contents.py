"""What a trained model consists of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tfmeta.features.fields import Field
from tfmeta.features.pretrained import Pretrained
from tfmeta.recipes import Recipe


@dataclass(frozen=True)
class Contents:
    # Its tables and contextual model are named as this machine finds them.
    recipe: Recipe
    # What users know each table by, which a copy in a model folder does not show.
    table_names: Sequence[str]
    # The width of each float input.
    widths: dict[str, int]
    fields: Sequence[Field]
    weights: Sequence[Mapping[str, np.ndarray]]
    threshold: float
    # The training words and, if the recipe has tables, their vectors.
    words: Sequence[str]
    vectors: np.ndarray
    # What the contextual model, if any, makes of one fixed sentence.
    probe: Sequence[float]
    # The encoder's sizes and vocabulary. Its weights are among the others.
    pretrained: Pretrained | None
    # The `fingerprints` of all that was trained and validated on, and of what was only validated on.
    seen: np.ndarray
    validated: np.ndarray
    card: dict[str, Any]
