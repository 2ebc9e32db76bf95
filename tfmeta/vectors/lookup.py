"""Words to the vectors of a table.

`word_vectors` runs `table_rows` and `average_rows` eagerly, and fetches rows from the file. `TableVariables`
runs them in an export's graph.
"""

import functools
from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf

from tfmeta.cache import Arrays, cached_arrays
from tfmeta.vectors import Subwords, VectorTable
from tfmeta.vectors.rows import sort_keys, subword_rows, vocabulary_matches, word_keys
from tfmeta.vectors.table import cache_entry

_WORDS_HASHED_AT_ONCE = 100_000
# A fastText word has some 20 rows, so this many words keep about 40 MB in memory.
_WORDS_READ_AT_ONCE = 2048


def word_vectors(table: VectorTable, words: Sequence[str]) -> np.ndarray:
    """Return float32[len(words), table.size], by exact form, else lower case, else subwords, else zeros."""
    # Sorted, neighbours share n-grams, which are then read once.
    distinct = sorted(set(words))
    sorted_keys, rows = table_keys(table)
    vectors = np.empty((len(distinct), table.size), np.float32)
    for start in range(0, len(distinct), _WORDS_READ_AT_ONCE):
        part = slice(start, start + _WORDS_READ_AT_ONCE)
        strings = tf.constant([word.encode(errors="replace") for word in distinct[part]], tf.string)
        needed = table_rows(strings, sorted_keys, rows, table.subwords)
        vectors[part] = average_rows(needed, lambda numbers: table.read_rows(numbers.numpy()))
    place = {word: index for index, word in enumerate(distinct)}
    return vectors[np.fromiter(map(place.__getitem__, words), np.int64, len(words))]


def table_rows(
    words: tf.Tensor, sorted_keys: tf.Tensor, rows: tf.Tensor, subwords: Subwords | None
) -> tf.RaggedTensor:
    """Return int32[n, None]: the rows of a table's matrix whose mean is each word's vector."""
    forms, found = vocabulary_matches(words, sorted_keys, rows)
    known = found >= 0
    own = tf.RaggedTensor.from_row_lengths(found[known], tf.cast(known, tf.int32), validate=False)
    if subwords is None:
        return own
    ngrams = subword_rows(forms, subwords.buckets, subwords.shortest, subwords.longest)
    return tf.concat([own, ngrams.with_values(ngrams.values + subwords.first_row)], axis=1)


def average_rows(rows: tf.RaggedTensor, fetch: Callable[[tf.Tensor], tf.Tensor]) -> tf.Tensor:
    """Return float32[n, size], zeros for a word with no rows. `fetch` maps row numbers to their vectors."""
    numbers, places = tf.unique(rows.values)
    return tf.sparse.segment_mean(fetch(numbers), places, rows.value_rowids(), num_segments=rows.nrows())


@functools.lru_cache(maxsize=8)
def table_keys(table: VectorTable) -> tuple[tf.Tensor, tf.Tensor]:
    """Return `sorted_keys` and `rows` for the table's vocabulary."""

    def build() -> Arrays:
        parts = range(0, table.word_count, _WORDS_HASHED_AT_ONCE)
        keys = [word_keys(table.words(start, start + _WORDS_HASHED_AT_ONCE)).numpy() for start in parts]
        sorted_keys, rows = sort_keys(np.concatenate(keys))
        return {"digest": np.array(table.digest), "sorted_keys": sorted_keys, "rows": rows}

    with tf.init_scope():
        entry = cache_entry(table.path, "keys.npz")
        arrays = cached_arrays(entry, build, lambda stored: stored["digest"].item() == table.digest)
        return tf.constant(arrays["sorted_keys"]), tf.constant(arrays["rows"])


class TableVariables(tf.Module):
    """`word_vectors` in a graph. The table lies in variables, as a graph's constants are limited to 2 GB."""

    def __init__(self, table: VectorTable) -> None:
        super().__init__()
        self.sorted_keys, self.rows = (tf.Variable(part, trainable=False) for part in table_keys(table))
        self.matrix = tf.Variable(table.matrix(), trainable=False)
        self.subwords = table.subwords

    def __call__(self, words: tf.Tensor) -> tf.Tensor:
        needed = table_rows(words, self.sorted_keys, self.rows, self.subwords)
        return average_rows(needed, lambda numbers: tf.gather(self.matrix, numbers))
