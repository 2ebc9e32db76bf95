"""BERT's tokeniser in core TensorFlow ops, so that the bundled model needs no other library."""

import unicodedata
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tfmeta.pretrained.encoder import NO_PIECE, Vocabulary
from tfmeta.vectors.rows import sort_keys, word_keys

_SPACE = r"[\t\n\r\pZ]"
_INVISIBLE = r"[\p{Cc}\p{Cf}\p{Co}\x{fffd}]"
# Punctuation, ASCII's symbols and Chinese characters.
_STANDS_ALONE = (
    r"[\pP[:punct:]\x{3400}-\x{4dbf}\x{4e00}-\x{9fff}\x{f900}-\x{faff}"
    r"\x{20000}-\x{2a6df}\x{2a700}-\x{2ceaf}\x{2f800}-\x{2fa1f}]"
)
_MAX_CHARACTERS = 100  # a longer run is unknown to BERT
_PAST_LAST_LETTER = 0x30000


def wordpiece_vocabulary(pieces: Sequence[str], unknown: int, lower: bool, strip_accents: bool) -> Vocabulary:
    def fold(character: str) -> str:
        if strip_accents:
            decomposed = unicodedata.normalize("NFD", character)
            character = "".join(part for part in decomposed if unicodedata.category(part) != "Mn")
        return character.lower() if lower else character

    folds = {point: new for point in range(_PAST_LAST_LETTER) if (new := fold(chr(point))) != chr(point)}
    folds[0] = ""  # NUL is gone by then, but a table may not be empty
    keys, ids = sort_keys(word_keys(pieces).numpy())
    arrays = {
        "keys": keys,
        "ids": ids,
        "unknown": np.array(unknown, np.int32),
        "most_bytes": np.array(max(len(piece.encode()) for piece in pieces), np.int32),
        "folded_from": np.array(list(folds), np.int32),
        # One line for each, and an empty one for all other characters.
        "folded_to": np.frombuffer("".join(f"{new}\n" for new in folds.values()).encode(), np.uint8),
    }
    return Vocabulary("wordpiece", arrays)


def number_table(keys: np.ndarray, values: np.ndarray) -> tf.lookup.StaticHashTable:
    """Map int64 to int32, and a missing key to -1."""
    pairs = tf.lookup.KeyValueTensorInitializer(keys.astype(np.int64), values.astype(np.int32))
    return tf.lookup.StaticHashTable(pairs, -1)


class WordPieces(tf.Module):
    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        super().__init__()
        self.unknown, self.most_bytes = int(arrays["unknown"]), int(arrays["most_bytes"])
        self.ids = number_table(arrays["keys"], arrays["ids"])
        self.fold_rows = number_table(arrays["folded_from"], np.arange(len(arrays["folded_from"])))
        self.folds = tf.constant(arrays["folded_to"].tobytes().split(b"\n"))

    def __call__(self, words: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the pieces of all words in order, and the word that each belongs to."""
        runs = tf.compat.v1.string_split(self._normalised(words), " ")
        pieces, run = self._longest_first(runs.values)
        return pieces, tf.gather(runs.indices[:, 0], run)

    def _normalised(self, words: tf.Tensor) -> tf.Tensor:
        words = tf.strings.regex_replace(tf.strings.regex_replace(words, _SPACE, " "), _INVISIBLE, "")
        points = tf.raw_ops.UnicodeDecode(input=words, input_encoding="UTF-8", Tsplits=tf.int32)
        rows = self.fold_rows.lookup(tf.cast(points.char_values, tf.int64))
        unchanged = tf.raw_ops.UnicodeEncode(
            input_values=points.char_values, input_splits=tf.range(tf.size(rows) + 1), output_encoding="UTF-8"
        )
        characters = tf.where(rows < 0, unchanged, tf.gather(self.folds, rows % len(self.folds)))
        word = tf.ragged.row_splits_to_segment_ids(points.row_splits)
        words = tf.strings.unsorted_segment_join(characters, word, tf.size(words))
        return tf.strings.regex_replace(words, _STANDS_ALONE, r" \0 ")

    def _longest_first(self, runs: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Take the longest known piece off the front of every run, until nothing is left of any."""
        sizes = tf.strings.length(runs)
        firsts = tf.cumsum(sizes, exclusive=True)

        def take(done: tf.Tensor, found: tf.Tensor, failed: tf.Tensor) -> tuple[tf.Tensor, ...]:
            left = tf.where(failed, 0, tf.minimum(sizes - done, self.most_bytes))
            tries = tf.raw_ops.RaggedRange(starts=1, limits=left + 1, deltas=1)
            run, size = tf.ragged.row_splits_to_segment_ids(tries.rt_nested_splits), tries.rt_dense_values
            start = tf.gather(done, run)
            texts = tf.where(start > 0, "##", "") + tf.strings.substr(tf.gather(runs, run), start, size)
            ids = self.ids.lookup(word_keys(texts))
            best = tf.maximum(tf.math.unsorted_segment_max(tf.where(ids < 0, 0, size), run, tf.size(runs)), 0)
            chosen = tf.where(tf.equal(size, tf.gather(best, run)))
            places = tf.gather(tf.gather(firsts, run) + start, chosen)
            found = tf.tensor_scatter_nd_update(found, places, tf.gather_nd(ids, chosen))
            return done + best, found, failed | ((left > 0) & tf.equal(best, 0))

        # `found` holds each piece at the byte where it starts.
        run = tf.repeat(tf.range(tf.size(runs)), sizes)
        too_long = tf.strings.length(runs, unit="UTF8_CHAR") > _MAX_CHARACTERS
        _, found, failed = tf.while_loop(
            lambda done, _, failed: tf.reduce_any((done < sizes) & ~failed),
            take,
            (tf.zeros_like(sizes), tf.fill(tf.shape(run), NO_PIECE), too_long),
            shape_invariants=(tf.TensorShape([None]),) * 3,
        )
        is_first = tf.equal(tf.range(tf.size(run)), tf.gather(firsts, run))
        found = tf.where(tf.gather(failed, run), tf.where(is_first, self.unknown, NO_PIECE), found)
        kept = tf.where(found >= 0)
        return tf.gather_nd(found, kept), tf.gather_nd(run, kept)
