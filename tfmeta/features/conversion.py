"""Reads a BERT, RoBERTa or XLM-R encoder through keras-hub, once, and keeps it as plain arrays."""

import dataclasses
import json
import logging
from pathlib import Path
from typing import Any

import numpy as np

from tfmeta.cache import Arrays, cached_arrays
from tfmeta.errors import TfmetaError
from tfmeta.features.handles import check_encoder, explained_failure, handle_digest
from tfmeta.features.pretrained import Architecture, Pretrained, Vocabulary
from tfmeta.runtime import start_tensorflow
from tfmeta.storage import cache_folder

log = logging.getLogger(__name__)

# Part of each cache key. Raise it when the same encoder would give other arrays.
CONVERSION_VERSION = 1
SENTENCEPIECE_FILE = "sentencepiece.bpe.model"
FAMILIES = ("bert", "distilbert", "roberta", "xlm-roberta")
BACKBONES = ("BertBackbone", "DistilBertBackbone", "RobertaBackbone", "XLMRobertaBackbone")
# keras-hub ignores these settings, so it would convert an encoder with other values into a wrong one.
ASSUMED = {"hidden_act": "gelu", "activation": "gelu", "position_embedding_type": "absolute"}


def load_pretrained(handle: str) -> Pretrained:
    check_encoder(handle)

    def build() -> Arrays:
        log.info(f"converting {handle}; the result is kept for later runs.")
        start_tensorflow()
        with explained_failure(f"The encoder {handle}"):
            return _packed(_converted(handle))

    entry = cache_folder("encoders") / f"{handle_digest(handle)[:32]}-{CONVERSION_VERSION}.npz"
    return _unpacked(cached_arrays(entry, build, lambda _: True))


def architecture_of(backbone: Any, tokenizer: Any) -> Architecture:
    return Architecture(
        pieces=backbone.vocabulary_size,
        positions=backbone.max_sequence_length,
        width=backbone.hidden_dim,
        heads=backbone.num_heads,
        inner_width=backbone.intermediate_dim,
        layers=backbone.num_layers,
        epsilon=backbone.embeddings_layer_norm.epsilon,
        start_piece=int(tokenizer.start_token_id),
        end_piece=int(tokenizer.end_token_id),
    )


def _packed(pretrained: Pretrained) -> Arrays:
    notes = [dataclasses.asdict(pretrained.architecture), pretrained.vocabulary.kind, len(pretrained.weights)]
    weights = {str(index): weight for index, weight in enumerate(pretrained.weights)}
    return {"notes": np.array(json.dumps(notes)), **weights, **pretrained.vocabulary.arrays}


def _unpacked(arrays: Arrays) -> Pretrained:
    sizes, kind, count = json.loads(arrays.pop("notes").item())
    weights = [arrays.pop(str(index)) for index in range(count)]
    return Pretrained(Architecture(**sizes), Vocabulary(kind, arrays), weights)


def _converted(handle: str) -> Pretrained:
    import keras_hub
    from keras_hub.src.utils.preset_utils import check_file_exists, get_file, load_json

    config = load_json(handle, "config.json")
    _check_family(handle, config)
    # keras-hub overlooks XLM-R's vocabulary beside some BERT encoders, such as the multilingual MiniLM.
    if check_file_exists(handle, SENTENCEPIECE_FILE):
        tokenizer = keras_hub.tokenizers.XLMRobertaTokenizer(
            Path(get_file(handle, SENTENCEPIECE_FILE)).read_bytes()
        )
    else:
        tokenizer = keras_hub.tokenizers.Tokenizer.from_preset(handle)
    backbone = _backbone(handle, config)
    weights = _embedding_weights(backbone)
    for layer in backbone.transformer_layers:
        weights += _layer_weights(layer, backbone.hidden_dim)
    architecture = architecture_of(backbone, tokenizer)
    architecture = dataclasses.replace(
        architecture, epsilon=config.get("layer_norm_eps", architecture.epsilon)
    )
    return Pretrained(architecture, _vocabulary(handle, config, tokenizer), weights)


def _check_family(handle: str, config: dict[str, Any]) -> None:
    """`config` is in the format of either Hugging Face or keras-hub."""
    family = config.get("model_type") or config.get("class_name")
    faults = [
        f"its {key} is {config[key]}" for key, value in ASSUMED.items() if config.get(key, value) != value
    ]
    if family not in FAMILIES + BACKBONES:
        faults = [f"its architecture is {family or 'not named in config.json'}"]
    if faults:
        raise TfmetaError(
            f"The encoder {handle} cannot be used: {faults[0]}.\n"
            "Give a standard BERT, DistilBERT, RoBERTa or XLM-R, such as hf://FacebookAI/roberta-base."
        )


def _backbone(handle: str, config: dict[str, Any]) -> Any:
    import keras_hub
    from keras_hub.src.utils.preset_utils import get_preset_loader
    from keras_hub.src.utils.transformers.safetensor_utils import SafetensorLoader

    class Loader(SafetensorLoader):
        """Many encoders are saved without the pooler, which is not used here, or the family's prefix."""

        def port_weight(self, keras_variable: Any, hf_weight_key: str, hook_fn: Any = None) -> None:
            if "pooler." not in hf_weight_key:
                key = hf_weight_key.removeprefix(f"{config['model_type']}.")
                super().port_weight(keras_variable, key, hook_fn)

    is_native = "model_type" not in config
    backbone = keras_hub.models.Backbone.from_preset(handle, load_weights=is_native, dtype="float32")
    if not is_native:
        with Loader(handle) as loader:
            get_preset_loader(handle).converter.convert_weights(backbone, loader, config)
            if config["model_type"] == "roberta":  # the converter drops the segment's row
                row = loader.get_tensor("embeddings.token_type_embeddings.weight")[0]
                positions = backbone.embeddings.position_embedding.position_embeddings
                positions.assign(positions + row.astype(np.float32))
    return backbone


def _embedding_weights(backbone: Any) -> list[np.ndarray]:
    positions = getattr(backbone, "embeddings", backbone).position_embedding.position_embeddings.numpy()
    if hasattr(backbone, "segment_embedding"):
        positions = positions + backbone.segment_embedding.embeddings.numpy()[0]
    return [
        backbone.token_embedding.embeddings.numpy(),
        positions,
        *backbone.embeddings_layer_norm.get_weights(),
    ]


def _layer_weights(layer: Any, width: int) -> list[np.ndarray]:
    attention = layer._self_attention_layer
    projections = attention.query_dense, attention.key_dense, attention.value_dense
    rest = (
        layer._self_attention_layer_norm,
        layer._feedforward_intermediate_dense,
        layer._feedforward_output_dense,
        layer._feedforward_layer_norm,
    )
    return [
        np.hstack([dense.kernel.numpy().reshape(width, width) for dense in projections]),
        np.hstack([dense.bias.numpy().ravel() for dense in projections]),
        attention.output_dense.kernel.numpy().reshape(width, width),
        attention.output_dense.bias.numpy(),
        *(weight for part in rest for weight in part.get_weights()),
    ]


def _vocabulary(handle: str, config: dict[str, Any], tokenizer: Any) -> Vocabulary:
    from keras_hub.src.utils.preset_utils import load_json

    from tfmeta.features.pieces import byte_pair_vocabulary, sentencepiece_vocabulary
    from tfmeta.features.wordpiece import wordpiece_vocabulary

    if hasattr(tokenizer, "proto"):
        return sentencepiece_vocabulary(tokenizer.proto)
    if hasattr(tokenizer, "merges"):
        ids = dict(tokenizer.vocabulary)
        return byte_pair_vocabulary(ids, tokenizer.merges, ids.get("<unk>", tokenizer.pad_token_id))
    strip_accents = tokenizer.strip_accents
    if "model_type" in config:  # in Hugging Face's format, accents go with the case unless it says otherwise
        stated = load_json(handle, "tokenizer_config.json").get("strip_accents")
        strip_accents = tokenizer.lowercase if stated is None else stated
    pieces = list(tokenizer.vocabulary)
    return wordpiece_vocabulary(pieces, pieces.index(tokenizer.oov_token), tokenizer.lowercase, strip_accents)
