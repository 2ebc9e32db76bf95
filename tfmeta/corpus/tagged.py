"""A sentence with a model's verdict on each of its words."""

from collections.abc import Sequence
from dataclasses import dataclass

from tfmeta.corpus.model import Sentence


@dataclass(frozen=True, slots=True)
class TaggedSentence:
    text_id: str
    sentence: Sentence
    probabilities: Sequence[float]
    metaphors: Sequence[bool]
