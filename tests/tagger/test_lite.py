import random
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import tfmeta
from tfmeta.features.spelling import plain_quotes
from tfmeta.pretrained.library_tokenizer import LibraryTokenizer
from tfmeta.pretrained.tokenizers import SubwordTokenizer
from tfmeta.serving.checking import SENTENCES
from tfmeta.tagger import Tagger
from tfmeta.tagger.conversion import empty_graphs
from tfmeta.tagger.lite import LiteEngine, lite_network, runs_in_lite, stored
from tfmeta.texts.unicode import normalize_nfc

ODD = [
    *(
        "Café",
        "cafe\u0301",
        "İt",
        "ΟΔΟΣ",
        "a漢字b",
        "한국",
        "sun😀",
        "n’t",
        "it’s",
        "don`t",
        "“faded,”",
        "'s,",
    ),
    *(
        "U.S.",
        "(e.g.,",
        "so\xadft",
        "a\0b",
        "£5.50",
        "—",
        "e" * 100,
        "e" * 101,
        "x-" * 200,
        "६",
        "",
        " ",
        "\n",
    ),
    *("\u200b", "[SEP]", "[UNK]", "a b", "\ud800", "ﬁne", "ß", "Straße.", "word\n", "....word....", "!" * 40),
]
AWKWARD = [*SENTENCES, tuple(ODD)]


@pytest.fixture(scope="module")
def bundled():
    return tfmeta.load()


@pytest.fixture(scope="module")
def in_keras(bundled):
    return bundled.engine.predict(AWKWARD, {}, cached=False)


def test_the_librarys_pieces_are_those_of_the_shared_lookup(bundled, demo):
    rng, letters = random.Random(0), "abeinst'’`.,\"“(-—_1é\u0301漢 "
    words = [
        *set(demo.words),
        *ODD,
        *("".join(rng.choices(letters, k=rng.randint(1, 7))) for _ in range(3000)),
    ]
    expected = SubwordTokenizer(bundled.state.pretrained.vocabulary)(
        plain_quotes(list(map(normalize_nfc, words)))
    )
    split = LibraryTokenizer(stored("pieces"))
    assert {word: np.frombuffer(split(word), np.int32).tolist() for word in words} == dict(
        zip(words, expected.numpy().tolist(), strict=True)
    )


def test_in_float32_it_equals_keras(bundled, in_keras):
    np.testing.assert_allclose(LiteEngine(bundled.state, "float32").predict(AWKWARD, 2), in_keras, atol=2e-4)


def test_in_8_bits_it_is_close_to_keras(bundled, in_keras):
    errors = np.abs(LiteEngine(bundled.state, "int8").predict(AWKWARD, 2) - in_keras)[:, 0]
    assert 0 < errors.mean() < 0.01


def test_the_shipped_graph_is_what_the_network_converts_to(bundled):
    graph = empty_graphs(bundled.state, ["int8"])["int8"]
    shipped = LiteEngine(bundled.state, "int8")
    found = lite_network(bundled.state, graph).predict(shipped.encode(AWKWARD), 1)
    np.testing.assert_array_equal(found, shipped.predict(AWKWARD, 1))


@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_a_words_probability_never_depends_on_its_batch(bundled, demo, precision):
    engine, sentences = (
        LiteEngine(bundled.state, precision),
        [*AWKWARD, *(each.words for each in demo.sentences[:150])],
    )
    alone = np.concatenate([engine.predict([words], 1) for words in sentences])
    np.testing.assert_array_equal(engine.predict(sentences, 3), alone)


def test_a_model_with_other_weights_runs_in_it_too(bundled):
    rng = np.random.default_rng(0)
    weights = {name: value * rng.uniform(0.9, 1.1) for name, value in bundled.state.weights[0].items()}
    tuned = Tagger(replace(bundled.state, weights=[weights], heads=()))
    assert runs_in_lite(tuned.state)
    found = LiteEngine(tuned.state, "float32").predict(AWKWARD[:3], 1)
    np.testing.assert_allclose(found, tuned.engine.predict(AWKWARD[:3], {}, cached=False), atol=2e-4)


def test_a_model_of_another_shape_does_not(bundled):
    pretrained = bundled.state.pretrained
    other = replace(pretrained, architecture=replace(pretrained.architecture, heads=6))
    assert not runs_in_lite(replace(bundled.state, pretrained=other))


def test_clinging_punctuation_changes_no_words_probability(bundled):
    engine = LiteEngine(bundled.state, "int8")
    raw = engine.predict([["“Hope's", "flame", "faded,”", "she", "didn't", "say."]], 1)
    split = engine.predict(
        [["“", "Hope", "'s", "flame", "faded", ",", "”", "she", "did", "n't", "say", "."]], 1
    )
    np.testing.assert_array_equal(raw, split[[1, 3, 4, 7, 8, 10]])


def test_tagging_imports_neither_tensorflow_nor_keras():
    program = "import sys, tfmeta; tfmeta.load().tag('Hopes faded.'); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert not {"tensorflow", "keras", "pandas"} & set(done.stdout.split()) and not done.stderr


def test_an_unknown_precision_is_refused():
    with pytest.raises(tfmeta.TfmetaError, match="int8 or float32"):
        tfmeta.load(precision="float16")
