"""Strings as TensorFlow and a server can take them."""

import unicodedata


def replace_surrogates(text: str) -> str:
    """A lone surrogate is no UTF-8, and becomes a question mark."""
    return text.encode(errors="replace").decode()


def normalize_nfc(words: str) -> str:
    """Return words as a model reads them: a letter and its accent are one character."""
    return replace_surrogates(unicodedata.normalize("NFC", words))
