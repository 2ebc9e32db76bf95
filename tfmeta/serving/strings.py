"""In TensorFlow ops, what `tag` does to strings in Python before they reach the shared lookups."""

import unicodedata
from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from tfmeta.features.fields import UNKNOWN, Field
from tfmeta.vectors.rows import lower_case

# All that `str.strip` removes.
SPACES = r"[\s\pZ\x0b\x1c-\x1f\x85]+"
# Latin, Greek, Cyrillic, the Indic scripts and kana lie below this.
LAST_COMPOSED = 0x3100


def lookup_table(mapping: Mapping[str, Any], default: Any) -> tf.lookup.StaticHashTable:
    keys = [key.encode(errors="replace") for key in mapping]
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, [*mapping.values()]), default)


def valid_utf8(strings: tf.Tensor) -> tf.Tensor:
    return tf.strings.unicode_transcode(strings, "UTF-8", "UTF-8", replacement_char=ord("?"))


def split_on_spaces(strings: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Return the items of all strings, and each string's number of them. No item is empty."""
    parts = tf.raw_ops.StringSplit(input=strings, delimiter=" ", skip_empty=True)
    owners = parts.indices[:, 0]
    return parts.values, tf.math.unsorted_segment_sum(
        tf.ones_like(owners, tf.int32), owners, tf.size(strings)
    )


class NfcNormalizer(tf.Module):
    """Joins a letter and its combining accents where Unicode has one character for them, as NFC does."""

    def __init__(self) -> None:
        super().__init__()
        composed = {}
        for character in map(chr, range(LAST_COMPOSED)):
            apart = unicodedata.normalize("NFD", character)
            for cut in range(1, len(apart)):
                composed[unicodedata.normalize("NFC", apart[:cut]) + apart[cut:]] = unicodedata.normalize(
                    "NFC", character
                )
        self.table = lookup_table(composed, "")

    def __call__(self, words: tf.Tensor) -> tf.Tensor:
        parts, counts = split_on_spaces(tf.strings.regex_replace(words, r"\PM\pM+", r" \0 "))
        found = self.table.lookup(parts)
        word_of_part = tf.repeat(tf.range(tf.size(words)), counts)
        return tf.strings.unsorted_segment_join(
            tf.where(found == "", parts, found), word_of_part, tf.size(words)
        )


class FieldEncoder(tf.Module):
    """`Field.encode` in a graph."""

    def __init__(self, field: Field) -> None:
        super().__init__()
        self.table = None if field.numeric else lookup_table({"": UNKNOWN} | field.codes, UNKNOWN)

    def __call__(self, values: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the network's input, and whether each value is present and one that the model knows."""
        if self.table is None:
            known = tf.math.is_finite(values)
            return tf.where(known, values, float("nan")), known
        trimmed = tf.strings.regex_replace(valid_utf8(values), f"^{SPACES}|{SPACES}$", "")
        codes = self.table.lookup(lower_case(trimmed))
        return codes, codes != UNKNOWN
