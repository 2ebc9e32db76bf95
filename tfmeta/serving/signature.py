"""What the export and its clients agree on. This module needs no TensorFlow."""

from collections.abc import Sequence

from tfmeta.corpus.pos import penn_tags
from tfmeta.texts.unicode import normalize_nfc

SIGNATURE = "serving_default"
TOKENS, TAGS = "tokens", "pos"
PROBABILITY, METAPHOR, LENGTH, METADATA_KNOWN = "probability", "metaphor", "length", "metadata_known"


def sentence_inputs(sentences: Sequence[Sequence[str]], with_tags: bool) -> dict[str, list]:
    """Return a request's columns, but for the metadata."""
    tokens = [normalize_nfc(" ".join(words)) for words in sentences]
    return {TOKENS: tokens} | (
        {TAGS: [" ".join(penn_tags(words)) for words in sentences]} if with_tags else {}
    )
