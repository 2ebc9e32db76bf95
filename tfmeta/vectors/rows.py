"""Words to row numbers, in core TensorFlow ops, so that training, tagging and an export share one code.

Every function takes `words` as string[n], and runs both eagerly and inside a `tf.function`.
"""

import numpy as np
import tensorflow as tf

_FNV_START, _FNV_PRIME, _LOW_32_BITS = 2166136261, 16777619, 0xFFFFFFFF
_MAX_UTF8_BYTES = 4


def lower_case(words: tf.Tensor) -> tf.Tensor:
    return tf.strings.lower(as_strings(words), encoding="utf-8")


def word_keys(words: tf.Tensor) -> tf.Tensor:
    """Return int64[n] fingerprints, which are the same on every machine and in every TensorFlow."""
    return tf.strings.to_hash_bucket_fast(as_strings(words), 2**63 - 1)


def sort_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turn a vocabulary's `word_keys` into `sorted_keys` and `rows`. A repeated word keeps its first row."""
    sorted_keys, rows = np.unique(keys, return_index=True)
    return sorted_keys, rows.astype(np.int32)


def vocabulary_matches(
    words: tf.Tensor, sorted_keys: tf.Tensor, rows: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """Return each word's exact form and its row, else its lower case and that row, else itself and -1."""
    words = as_strings(words)
    sorted_keys, rows = tf.convert_to_tensor(sorted_keys, tf.int64), tf.convert_to_tensor(rows)
    lowered = lower_case(words)
    exact, lower = (_find(word_keys(forms), sorted_keys, rows) for forms in (words, lowered))
    use_lower = (exact < 0) & (lower >= 0)
    return tf.where(use_lower, lowered, words), tf.where(use_lower, lower, exact)


def subword_rows(words: tf.Tensor, buckets: int, shortest: int, longest: int) -> tf.RaggedTensor:
    """Return a RaggedTensor, int32[n, None]: fastText's bucket for each character n-gram of `<word>`.

    The order is fastText's too: by start, then by length. `.to_tensor(-1)` pads the result.
    """
    marked = tf.strings.join(["<", as_strings(words), ">"])
    lengths = tf.strings.length(marked, unit="UTF8_CHAR")
    word = tf.repeat(tf.range(tf.size(lengths)), lengths)
    position = tf.range(tf.size(word))
    remaining = tf.gather(tf.cumsum(lengths), word) - position
    is_mark = tf.equal(remaining, 1) | tf.equal(remaining, tf.gather(lengths, word))

    sizes = tf.range(1, longest + 1)
    wanted = (sizes >= shortest) & (sizes <= remaining[:, None]) & ~(tf.equal(sizes, 1) & is_mark[:, None])
    chosen = tf.where(wanted)
    hashes = tf.gather_nd(_ngram_hashes(tf.strings.reduce_join(marked), longest), chosen)
    return tf.RaggedTensor.from_value_rowids(
        tf.cast(hashes % buckets, tf.int32), tf.gather(word, chosen[:, 0]), tf.size(lengths), validate=False
    )


def as_strings(words: tf.Tensor) -> tf.Tensor:
    return tf.convert_to_tensor(words, tf.string)


def _find(keys: tf.Tensor, sorted_keys: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    first, past = (tf.searchsorted(sorted_keys, keys, side=side) for side in ("left", "right"))
    found = tf.where(past > first)
    found_rows = tf.cast(tf.gather(rows, tf.gather_nd(first, found)), tf.int32)
    return tf.tensor_scatter_nd_update(tf.fill(tf.shape(keys), -1), found, found_rows)


def _ngram_hashes(text: tf.Tensor, longest: int) -> tf.Tensor:
    """Return int64[characters, longest]: FNV-1a of the 1 to `longest` characters from each position."""
    # fastText reads bytes as signed chars, so those past 127 set the high bits too.
    signed = tf.cast(tf.io.decode_raw(text, tf.int8), tf.int64)
    starts = tf.where(signed >= -64)[:, 0]  # UTF-8's continuation bytes are -128 to -65
    ends = tf.concat([starts, [tf.size(signed, tf.int64)]], 0)[1:]
    places = starts + tf.range(_MAX_UTF8_BYTES, dtype=tf.int64)[:, None]
    present = places < ends
    # A byte that a character lacks leaves the hash as it is: xor with 0, times 1.
    values = tf.where(present, tf.gather(signed, tf.minimum(places, ends - 1)), 0)
    factors = tf.where(present, tf.constant(_FNV_PRIME, tf.int64), 1)

    state = tf.fill(tf.shape(starts), tf.constant(_FNV_START, tf.int64))
    hashes = []
    for _ in range(longest):
        for value, factor in zip(tf.unstack(values), tf.unstack(factors), strict=True):
            state = tf.bitwise.bitwise_and(tf.bitwise.bitwise_xor(state, value) * factor, _LOW_32_BITS)
        hashes.append(state)
        values, factors = tf.roll(values, -1, 1), tf.roll(factors, -1, 1)
    return tf.stack(hashes, 1)
