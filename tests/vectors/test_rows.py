import numpy as np
import pytest
import tensorflow as tf
from gensim.models.fasttext import ft_ngram_hashes

from tfmeta.features.arrays import CHARACTER_ROWS
from tfmeta.features.spelling import character_rows
from tfmeta.vectors import rows

WORDS = ["lantern", "a", "", "naïve", "Ünïcode€", "桜の花", "🙂x", "<s>", "two words", "nul\0", "ab" * 3000]


def vocabulary(words):
    return rows.sort_keys(rows.word_keys(words).numpy())


def test_keys_stay_the_same_across_versions():
    # Saved models and cached indexes hold these numbers.
    assert rows.word_keys(["lantern", "é"]).numpy().tolist() == [4474253448023726578, 693143013273849025]


def test_exact_form_comes_before_lower_case():
    known = vocabulary(["apple", "Apple", "élan", "Paris", "apple"])
    found = rows.vocabulary_matches(["Apple", "APPLE", "apple", "ÉLAN", "paris", "pear", ""], *known)[1]
    assert found.numpy().tolist() == [1, 0, 0, 2, -1, -1, -1]


def test_empty_vocabulary_knows_no_word():
    assert rows.vocabulary_matches(["a", ""], *vocabulary([]))[1].numpy().tolist() == [-1, -1]


@pytest.mark.parametrize("buckets, shortest, longest", [(2_000_000, 3, 6), (7, 1, 2), (1000, 5, 5)])
def test_subwords_equal_gensims(buckets, shortest, longest):
    expected = [ft_ngram_hashes(word, shortest, longest, buckets) for word in WORDS]
    assert rows.subword_rows(WORDS, buckets, shortest, longest).to_list() == expected


def test_characters_are_marked_cut_and_padded():
    a, b = ord("a") + 3, ord("b") + 3
    assert character_rows(["a", "", "ab" * 3000], 5).numpy().tolist() == [
        [1, a, 2, 0, 0],
        [1, 2, 0, 0, 0],
        [1, a, b, a, 2],
    ]


def test_every_character_has_a_row_and_latin_ones_their_own():
    points = [*range(0x3000), 0x1F642, 0x10FFFF]
    found = character_rows(list(map(chr, points)), 3).numpy()[:, 1]
    assert found.min() == 3 and found.max() == CHARACTER_ROWS - 1
    assert len(set(found[:0x180])) == 0x180
    assert not set(found[:0x180]) & set(found[0x180:])


@pytest.mark.parametrize("words", [WORDS, [], [""], [b"\xff\x80 broken", b"\x80\x80\x80\x80\x80"]])
def test_a_graph_gives_the_eager_rows(words):
    known = vocabulary(["a", "naïve"])

    def all_rows(words):
        subwords = rows.subword_rows(words, 100, 3, 4).to_tensor(-1)
        return rows.vocabulary_matches(words, *known)[1], subwords, character_rows(words, 20)

    graph = tf.function(all_rows, input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
    for traced, eager in zip(graph(tf.constant(words, tf.string)), all_rows(words), strict=True):
        assert traced.dtype == tf.int32 and len(traced) == len(words)
        np.testing.assert_array_equal(traced, eager)
