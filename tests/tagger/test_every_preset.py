"""One harness for each preset, and for inputs and encoders that no preset combines."""

import json
import subprocess
import sys
from dataclasses import replace

import keras
import numpy as np
import pytest

import tfmeta
from tfmeta.corpus import Corpus
from tfmeta.network.builder import Network
from tfmeta.pretrained.loading import load_pretrained
from tfmeta.recipes import PRESETS
from tfmeta.training.ensembles import member_recipes

SMALL = {"lstm_units": 6, "transformer_width": 8, "similarity_size": 5, "embedding_size": 4, "epochs": 1}
CASES = {name: {"preset": name} for name in PRESETS} | {
    "kumar-inputs": {"preset": "kumar", "vectors": 2, "contextual": True, "metadata": "l1,text_length"},
    "transformer": {
        "encoder": "transformer",
        "vectors": 1,
        "metadata": "prompt",
        "metadata_entry": "sentence",
    },
    "encoder-inputs": {
        "preset": "accurate",
        "vectors": 1,
        "characters": True,
        "metadata": "l1",
        "window": 12,
        "precision": "bfloat16",
    },
    "ensemble": {"preset": "stemle", "vectors": 1, "ensemble": 3, "metadata": "l1"},
}
TOLERANCE = 2e-4
ELSEWHERE = """
import json, sys, tfmeta
from dataclasses import replace
corpus = tfmeta.read_corpus()
corpus = replace(corpus, texts=corpus.texts[-3:])
print(json.dumps([tfmeta.load(path).probabilities(corpus).tolist() for path in sys.argv[1:]]))
"""


@pytest.fixture(scope="module")
def taggers(demo, small_table, hub_module, tiny_bert, tiny_roberta):
    def train(case):
        inputs = {"vectors": [small_table] * case.get("vectors", 0)}
        inputs["contextual"] = str(hub_module) if case.get("contextual") else ""
        if case.get("preset") == "balanced":
            inputs["contextual"] = tiny_bert
        if encoder := {"accurate": tiny_roberta, "compact": tiny_bert}.get(case.get("preset")):
            inputs |= {"pretrained": encoder, "pretrained_layers": 0, "fewest_batches": 12, "weight_decay": 0}
        return tfmeta.train(replace(demo, texts=demo.texts[:12]), **SMALL | case | inputs)

    return {name: train(case) for name, case in CASES.items()}


@pytest.fixture(params=CASES)
def tagger(request, taggers):
    return taggers[request.param]


def test_training_moves_every_weight(tagger):
    """No optimizer here moves a weight that gets no gradient."""
    for member, weights in enumerate(tagger.state.weights):
        seed = int(np.random.default_rng([tagger.recipe.seed, member]).integers(2**31))
        network = Network(member_recipes(tagger.recipe)[member], tagger.engine.sizes, seed)
        if tagger.recipe.pretrained:
            network.set_pretrained(load_pretrained(tagger.recipe.pretrained).weights)
        fresh = network.weights
        assert fresh.keys() == weights.keys()
        kernel = next(name for name in fresh if name.endswith("encoder.0"))
        assert np.corrcoef(weights[kernel].ravel(), fresh[kernel].numpy().ravel())[0, 1] > 0.5, (
            "not its start"
        )
        for name, weight in fresh.items():
            if name == "pretrained_encoder.0" and not tagger.recipe.tune_pieces:
                np.testing.assert_array_equal(weights[name], weight.numpy())
            elif weight.trainable and weight.shape == weights[name].shape:
                assert np.abs(weights[name] - weight.numpy()).max() > 0, name


def test_a_sentence_does_not_depend_on_its_batch(tagger, demo):
    text = demo.texts[-1]
    metadata = {"text_length": 130} if "text_length" in tagger.recipe.metadata else {}
    together = tagger.probabilities(replace(demo, texts=demo.texts[-4:]), metadata)
    alone = np.concatenate(
        [
            tagger.probabilities(Corpus("", (replace(text, sentences=(one,)),)), metadata)
            for one in text.sentences
        ]
    )
    assert alone.std() > 0
    np.testing.assert_allclose(alone, together[-len(alone) :], atol=TOLERANCE)


def test_the_functional_model_equals_packed_rows_and_is_serialisable(tagger, demo, tmp_path):
    text = demo.texts[-1]
    sentences = [sentence.words for sentence in text.sentences] + [("Yes",), ("Go", "on")]
    metadata = {field: text.metadata[field] for field in tagger.recipe.metadata if field in text.metadata}
    inputs = tagger.model_inputs(sentences, metadata)
    rows = np.asarray(tagger.model(inputs))
    assert set(tagger.recipe.metadata) <= {tensor.name for tensor in tagger.model.inputs}

    whole = replace(text, sentences=tuple(replace(text.sentences[0], words=words) for words in sentences))
    packed = tagger.probabilities(Corpus("", (whole,)))
    np.testing.assert_allclose(rows[inputs["word_mask"]], packed, atol=1e-5)

    tagger.model.save(tmp_path / "model.keras")
    np.testing.assert_allclose(keras.saving.load_model(tmp_path / "model.keras")(inputs), rows, atol=1e-6)


def test_a_saved_and_moved_model_predicts_the_same_in_a_new_process(taggers, demo, tmp_path):
    for name, tagger in taggers.items():
        tagger.save(tmp_path / "here" / name)
    moved = (tmp_path / "here").rename(tmp_path / "there")
    output = subprocess.check_output([sys.executable, "-c", ELSEWHERE, *(moved / name for name in taggers)])
    for tagger, found in zip(taggers.values(), json.loads(output), strict=True):
        expected = tagger.probabilities(replace(demo, texts=demo.texts[-3:]))
        # A frozen encoder's features are rounded to 16 bits, and one may round the other way.
        np.testing.assert_allclose(found, expected, atol=5e-5 if tagger is taggers["balanced"] else 1e-6)
