import shutil
import socket
from dataclasses import asdict

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from tfmeta.errors import TfmetaError
from tfmeta.pretrained import contextual, handles
from tfmeta.pretrained.contextual import cached_features, contextual_model
from tfmeta.pretrained.layer import PretrainedEncoder
from tfmeta.pretrained.loading import load_pretrained
from tfmeta.pretrained.tokenizers import SubwordTokenizer
from tfmeta.recipes import Recipe

SENTENCES = [["the", "sun", "sets"], ["suns"], ["the", "\u200b", "suns", "set", "the", "sun"] * 30]


@pytest.mark.parametrize("kind", ["hub_module", "tiny_bert"])
def test_each_word_gets_features_of_its_own_sentence(kind, request):
    model = contextual_model(str(request.getfixturevalue(kind)))
    together = model(SENTENCES)
    assert together.shape == (184, 16) and np.isfinite(together).all()
    np.testing.assert_allclose(together, np.concatenate([model([one]) for one in SENTENCES]), atol=5e-3)
    assert not np.array_equal(together[0], together[4])


def test_features_are_computed_once_per_content(hub_module, monkeypatch):
    first = cached_features(Recipe(contextual=hub_module), SENTENCES)
    monkeypatch.setattr(contextual, "contextual_model", lambda *_: lambda _: np.zeros(1))
    np.testing.assert_array_equal(cached_features(Recipe(contextual=hub_module), SENTENCES), first)
    assert cached_features(Recipe(contextual=hub_module), SENTENCES[::-1]).shape == (1,)


def test_a_hub_that_cannot_be_reached_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("TFHUB_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        handle = f"http://127.0.0.1:{deaf.getsockname()[1]}/elmo/3"
        with pytest.raises(TfmetaError, match=f"{handle} cannot be loaded: .*refused"):
            contextual_model(handle)


def test_a_wrong_handle_and_a_missing_extra_are_explained(hub_module, monkeypatch):
    with pytest.raises(TfmetaError, match="not a contextual model"):
        handles.check_handle("elmo")
    monkeypatch.setattr(handles.importlib.util, "find_spec", lambda _: None)
    with pytest.raises(TfmetaError, match=r'pip install "\.\[elmo\]"'):
        handles.check_handle(str(hub_module))


def test_a_frozen_encoder_is_the_one_that_fine_tuning_starts_from(tiny_roberta):
    pretrained, words = load_pretrained(tiny_roberta), ["the", "sun", "sets"]
    pieces, layers = SubwordTokenizer(pretrained.vocabulary)(words)[None], []
    for count in (1, 2):
        lower = pretrained.lowest_layers(count)
        encoder = PretrainedEncoder(asdict(lower.architecture))
        encoder.build(pieces.shape)
        encoder.set_weights(lower.weights)
        layers.append(encoder(pieces)[1][0])
    np.testing.assert_allclose(contextual_model(tiny_roberta)([words]), np.mean(layers, axis=0), atol=2e-3)


def test_a_frozen_bert_strips_accents_and_needs_no_pooler(tiny_bert, tmp_path):
    path = shutil.copytree(tiny_bert, tmp_path / "bert") / "model.safetensors"
    save_file({name: weight for name, weight in load_file(path).items() if "pooler" not in name}, path)
    model = contextual_model(str(path.parent))
    np.testing.assert_array_equal(model([["the", "café"]]), model([["the", "cafe"]]))
