"""What goes through keras-hub: its own presets, and the contextual features of model formats 1 and 2."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import keras
import keras_hub
import numpy as np
import tensorflow as tf

from tfmeta.pretrained.encoder import MAX_PIECES_PER_WORD, Architecture, Pretrained, Vocabulary
from tfmeta.pretrained.padding import map_batches
from tfmeta.pretrained.tokenizers import byte_pair_vocabulary, sentencepiece_vocabulary
from tfmeta.pretrained.windows import Windowing, sliding_windows
from tfmeta.pretrained.wordpiece import wordpiece_vocabulary
from tfmeta.runtime import on_cpu
from tfmeta.texts.unicode import replace_surrogates

# The parts of a block after its query, key and value, in the order of `PretrainedEncoder`.
BLOCK = (
    "attention_output",
    "self_attention_layer_norm",
    "feedforward_intermediate_dense",
    "feedforward_output_dense",
    "feedforward_layer_norm",
)


def read_preset(handle: str) -> Pretrained:
    tokenizer = keras_hub.tokenizers.Tokenizer.from_preset(handle)
    backbone = keras_hub.models.Backbone.from_preset(handle, dtype="float32")
    weights = _embedding_weights(backbone)
    for layer in backbone.transformer_layers:
        weights += _layer_weights(layer, backbone.hidden_dim)
    return Pretrained(_architecture(backbone, tokenizer), _vocabulary(tokenizer), weights)


def _architecture(backbone: Any, tokenizer: Any) -> Architecture:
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
    parts: dict[str, list[np.ndarray]] = {}
    for weight in layer.weights:
        parts.setdefault(weight.path.split("/")[-2], []).append(weight.numpy())
    kernels, biases = zip(*(parts[name] for name in ("query", "key", "value")), strict=True)
    output, *rest = (weight for name in BLOCK for weight in parts[name])
    joined = np.hstack([kernel.reshape(width, width) for kernel in kernels])
    return [joined, np.ravel(biases), output.reshape(width, width), *rest]


def _vocabulary(tokenizer: Any) -> Vocabulary:
    if hasattr(tokenizer, "proto"):
        return sentencepiece_vocabulary(tokenizer.proto)
    if hasattr(tokenizer, "merges"):
        ids = dict(tokenizer.vocabulary)
        return byte_pair_vocabulary(ids, tokenizer.merges, ids.get("<unk>", tokenizer.pad_token_id))
    pieces = list(tokenizer.vocabulary)
    return wordpiece_vocabulary(
        pieces, pieces.index(tokenizer.oov_token), tokenizer.lowercase, tokenizer.strip_accents
    )


class KerasHubFeatures:
    """`FrozenEncoder` as stock keras-hub computes it, for the stored models that were trained on that.

    It leaves out RoBERTa's segment embedding, approximates GELU, and keeps accents that BERT would strip.
    """

    def __init__(self, handle: str) -> None:
        self.tokenizer = keras_hub.tokenizers.Tokenizer.from_preset(handle)
        backbone = keras_hub.models.Backbone.from_preset(handle)
        self.windowing = Windowing(_architecture(backbone, self.tokenizer), backbone.max_sequence_length)
        layers = keras.Model(backbone.input, [layer.output for layer in backbone.transformer_layers])

        def encode(ids: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
            mask = tf.sequence_mask(lengths, tf.shape(ids)[1], tf.int32)
            inputs = {"token_ids": ids, "padding_mask": mask, "segment_ids": tf.zeros_like(ids)}
            outputs = keras.tree.flatten(layers({name: inputs[name] for name in backbone.input}))
            return tf.add_n(outputs) / len(outputs)

        signature = [tf.TensorSpec([None, None], tf.int32), tf.TensorSpec([None], tf.int32)]
        self.encode = tf.function(encode, input_signature=signature, autograph=False)

    def pieces(self, words: list[str]) -> dict[str, list[int]]:
        """Without the space before it, a word would be split as if it went on from another."""
        with on_cpu():
            found = self.tokenizer([" " + replace_surrogates(word) for word in words])
        # A word of invisible characters may have no pieces at all.
        return {
            word: list(ids[:MAX_PIECES_PER_WORD]) or [self.tokenizer.pad_token_id]
            for word, ids in zip(words, found, strict=True)
        }

    def __call__(self, sentences: Sequence[Sequence[str]]) -> np.ndarray:
        words = list(chain.from_iterable(sentences))
        pieces = self.pieces(list(dict.fromkeys(words)))
        ids = np.array([piece for word in words for piece in pieces[word]])
        counts = np.array([len(pieces[word]) for word in words])
        windows = sliding_windows(np, ids, counts, np.array(list(map(len, sentences))), self.windowing)
        borders = np.cumsum(windows.lengths)[:-1]
        outputs = map_batches(self.encode, np.split(windows.piece, borders), self.tokenizer.pad_token_id)
        features = np.concatenate(outputs)[windows.share > 0]
        sums = np.add.reduceat(features, np.cumsum(counts) - counts)
        return np.divide(sums, counts[:, None].astype(sums.dtype), out=sums)
