import numpy as np
import pytest
import tensorflow as tf
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors
from gensim.test.utils import datapath

from tfmeta.vectors import open_table
from tfmeta.vectors.lookup import average_rows, table_keys, table_rows, word_vectors
from tfmeta.vectors.table import cache_entry

UNSEEN = ["lanternish", "Zzyzx", "naïveté", "příliš", "свеча", "桜の花", "🙂", "", "q" * 80]


@pytest.fixture
def fruit(tmp_path):
    path = tmp_path / "fruit.txt"
    path.write_text("apple 1 2\nApple 3 4\nélan 5 6\napple 7 8\n. . . 9 10\n", encoding="utf-8")
    return path


@pytest.mark.parametrize(
    "name",
    ["lee_fasttext.bin", "lee_fasttext_new.bin", "non_ascii_fasttext.bin", "crime-and-punishment.bin"],
)
def test_fasttext_vectors_equal_gensims(name):
    reference = load_facebook_vectors(datapath(name))
    words = reference.index_to_key + UNSEEN
    np.testing.assert_allclose(word_vectors(open_table(datapath(name)), words), reference[words], atol=1e-5)


def test_lower_case_comes_before_subwords():
    path = datapath("lee_fasttext_new.bin")
    reference = load_facebook_vectors(path)
    assert "THE" not in reference.key_to_index
    found = word_vectors(open_table(path), ["THE", "The"])
    np.testing.assert_allclose(found, reference[["the", "The"]], atol=2e-6)


@pytest.mark.parametrize(
    "name, options",
    [
        ("euclidean_vectors.bin", {"binary": True}),
        ("lee_fasttext.vec", {}),
        ("crime-and-punishment.vec", {}),
        ("test_glove.txt", {"no_header": True}),
    ],
)
def test_other_formats_equal_gensims(name, options):
    reference = KeyedVectors.load_word2vec_format(datapath(name), **options)
    found = word_vectors(open_table(datapath(name)), reference.index_to_key)
    np.testing.assert_array_equal(found, reference.vectors)


def test_exact_then_lower_case_then_zeros_and_the_first_of_repeats(fruit):
    words = ["Apple", "APPLE", "ÉLAN", "pear", ". . .", "apple", "Apple", "\ud83d"]
    found = word_vectors(open_table(fruit), words)
    assert found.dtype == np.float32
    assert found.tolist() == [[3, 4], [1, 2], [5, 6], [0, 0], [9, 10], [1, 2], [3, 4], [0, 0]]


def test_no_words_and_no_known_words(fruit):
    assert word_vectors(open_table(fruit), []).shape == (0, 2)
    assert word_vectors(open_table(fruit), ["pear"]).tolist() == [[0, 0]]


def test_keys_follow_a_changed_table_and_survive_damage(fruit):
    word_vectors(open_table(fruit), ["apple"])
    fruit.write_text("pear 1 2\napple 3 4\n")
    assert word_vectors(open_table(fruit), ["apple"]).tolist() == [[3, 4]]
    cache_entry(fruit, "keys.npz").write_bytes(b"PK")
    table_keys.cache_clear()
    assert word_vectors(open_table(fruit), ["apple"]).tolist() == [[3, 4]]


@pytest.mark.parametrize("name", ["non_ascii_fasttext.bin", "test_glove.txt"])
def test_a_saved_model_that_gathers_from_variables_gives_the_same(name, tmp_path):
    table = open_table(datapath(name))
    module = tf.Module()
    module.keys, module.rows, module.matrix = map(tf.Variable, (*table_keys(table), table.matrix()))

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
    def look_up(words):
        needed = table_rows(words, module.keys, module.rows, table.subwords)
        return average_rows(needed, lambda numbers: tf.gather(module.matrix, numbers))

    module.look_up = look_up
    tf.saved_model.save(module, tmp_path)
    loaded = tf.saved_model.load(tmp_path)
    for words in ([word.decode().upper() for word in table.words(0, 30)] + UNSEEN, [""], []):
        found = loaded.look_up(tf.constant(words, tf.string))
        np.testing.assert_allclose(found, word_vectors(table, words), atol=1e-6)


def test_real_word2vec_file_equals_gensims(real_data):
    path = real_data / "vectors" / "en-300d.bin"
    reference = KeyedVectors.load_word2vec_format(path, binary=True)
    np.testing.assert_array_equal(word_vectors(open_table(path), reference.index_to_key), reference.vectors)
