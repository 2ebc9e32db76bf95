"""What the export and its clients agree on. This module needs no TensorFlow."""

import unicodedata
from collections.abc import Sequence

from tfmeta.corpus.pos import penn_tags

SIGNATURE = "serving_default"
TOKENS, TAGS = "tokens", "pos"
PROBABILITY, METAPHOR, LENGTH, METADATA_KNOWN = "probability", "metaphor", "length", "metadata_known"


def sendable(text: str) -> str:
    """A lone surrogate is no UTF-8, and becomes a question mark as it does in `tag`."""
    return text.encode(errors="replace").decode()


def sentence_inputs(sentences: Sequence[Sequence[str]], with_tags: bool) -> dict[str, list]:
    """Return a request's columns, but for the metadata."""
    tokens = [sendable(unicodedata.normalize("NFC", " ".join(words))) for words in sentences]
    return {TOKENS: tokens} | (
        {TAGS: [" ".join(penn_tags(words)) for words in sentences]} if with_tags else {}
    )
