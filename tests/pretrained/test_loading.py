import json
import shutil
from dataclasses import asdict

import huggingface_hub
import keras
import keras_hub
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from tfmeta.errors import TfmetaError
from tfmeta.pretrained import handles, hugging_face
from tfmeta.pretrained.encoder import MAX_PIECES_PER_WORD, NO_PIECE
from tfmeta.pretrained.layer import PretrainedEncoder
from tfmeta.pretrained.loading import load_pretrained


def assert_encodes_like(backbone, pretrained):
    sizes = pretrained.architecture
    ids = np.array([[sizes.start_piece, 7, 5, 8, 5, 6, sizes.end_piece]], np.int32)
    inputs = {"token_ids": ids, "padding_mask": np.ones_like(ids), "segment_ids": np.zeros_like(ids)}
    for layer in backbone.transformer_layers:  # keras-hub's BERT and RoBERTa approximate it
        layer._feedforward_intermediate_dense.activation = keras.activations.gelu
    expected = backbone({name: inputs[name] for name in backbone.input})
    expected = expected["sequence_output"] if isinstance(expected, dict) else expected

    pieces = np.full((1, 5, MAX_PIECES_PER_WORD), NO_PIECE, np.int32)
    pieces[:, :, 0] = ids[:, 1:-1]
    encoder = PretrainedEncoder(asdict(sizes))
    encoder.build(pieces.shape)
    encoder.set_weights(pretrained.weights)
    np.testing.assert_allclose(encoder(pieces)[1], expected[:, 1:-1], atol=2e-5)


@pytest.mark.parametrize("kind", ["tiny_bert", "tiny_roberta", "tiny_xlm_roberta"])
def test_converted_weights_encode_like_the_backbone(kind, request):
    folder = request.getfixturevalue(kind)
    pretrained, backbone = load_pretrained(folder), keras_hub.models.Backbone.from_preset(folder)
    assert pretrained.architecture.positions == 130
    assert all(weight.dtype == np.float32 for weight in pretrained.weights)
    if kind == "tiny_roberta":  # keras-hub leaves out this row, which the original adds
        row = load_file(f"{folder}/model.safetensors")["roberta.embeddings.token_type_embeddings.weight"][0]
        positions = backbone.embeddings.position_embedding.position_embeddings
        positions.assign(positions + row)
    assert_encodes_like(backbone, pretrained)


def test_a_distilbert_in_the_format_of_keras_hub_converts(tmp_path):
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "sun", "set", "##s"]
    keras_hub.models.DistilBertTokenizer(pieces).save_to_preset(str(tmp_path))
    backbone = keras_hub.models.DistilBertBackbone(len(pieces), 2, 2, 16, 8, max_sequence_length=128)
    backbone.save_to_preset(str(tmp_path))
    assert_encodes_like(backbone, load_pretrained(str(tmp_path)))


def test_a_bert_may_have_the_vocabulary_of_xlm_r(tiny_bert, tiny_xlm_roberta, tmp_path):
    shutil.copytree(tiny_bert, tmp_path, ignore=shutil.ignore_patterns("vocab.txt"), dirs_exist_ok=True)
    shutil.copy(f"{tiny_xlm_roberta}/sentencepiece.bpe.model", tmp_path)
    pretrained = load_pretrained(str(tmp_path))
    assert (pretrained.vocabulary.kind, pretrained.architecture.end_piece) == ("sentencepiece", 2)


@pytest.mark.parametrize("kind", ["tiny_bert", "tiny_roberta"])
def test_weights_need_no_pooler_and_no_prefix(kind, request, tmp_path):
    folder = request.getfixturevalue(kind)
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    weights = load_file(f"{folder}/model.safetensors")
    bare = {name.partition(".")[2]: weight for name, weight in weights.items() if "pooler" not in name}
    save_file(bare, tmp_path / "model.safetensors")
    np.testing.assert_equal(load_pretrained(str(tmp_path)).weights, load_pretrained(folder).weights)


def test_a_second_load_reads_no_weights(tiny_roberta, monkeypatch):
    first = load_pretrained(tiny_roberta)
    monkeypatch.setattr(hugging_face, "read_encoder", None)
    second = load_pretrained(tiny_roberta)
    assert second.architecture == first.architecture
    np.testing.assert_equal(
        [second.weights, second.vocabulary.arrays], [first.weights, first.vocabulary.arrays]
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model_type": "deberta-v2"}, "its architecture is deberta-v2"),
        ({"hidden_act": "relu"}, "its hidden_act is relu"),
        ({"position_embedding_type": "relative_key"}, "is relative_key"),
        ({"num_hidden_layers": 3}, "cannot be loaded: .*layer.2"),
    ],
)
def test_another_architecture_is_refused(change, message, tiny_bert, tmp_path):
    shutil.copytree(tiny_bert, tmp_path, dirs_exist_ok=True)
    config = tmp_path / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(TfmetaError, match=message):
        load_pretrained(str(tmp_path))


def test_a_failed_download_gives_its_cause(monkeypatch):
    def download(*_):
        raise huggingface_hub.errors.LocalEntryNotFoundError("The hub is out of reach.")

    monkeypatch.setattr(hugging_face, "hf_hub_download", download)
    with pytest.raises(TfmetaError, match=r"hf://some/encoder cannot be loaded: .*out of reach"):
        load_pretrained("hf://some/encoder")


def test_a_wrong_handle_and_a_missing_extra_are_explained(tmp_path, monkeypatch):
    with pytest.raises(TfmetaError, match="not a pretrained encoder"):
        load_pretrained(str(tmp_path))
    monkeypatch.setattr(handles.importlib.util, "find_spec", lambda _: None)
    with pytest.raises(TfmetaError, match=r'pip install "\.\[encoders\]"'):
        load_pretrained("hf://some/encoder")
