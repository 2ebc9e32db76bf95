"""A sentence with a model's verdict on each of its words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tfmeta.corpus.model import Sentence


@dataclass(frozen=True, slots=True)
class TaggedSentence:
    text_id: str
    sentence: Sentence
    probabilities: Sequence[float]
    metaphors: Sequence[bool]
    # The fields of the sentence's text.
    metadata: Mapping[str, str] = field(default_factory=dict)
