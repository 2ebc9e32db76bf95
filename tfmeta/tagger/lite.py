"""Runs the bundled model, and others of its shape, without TensorFlow.

assets/lite.npz holds their network as `conversion.py` converts it, and the pieces of their vocabulary.
"""

import json
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from tfmeta.features.arrays import PIECES, Features
from tfmeta.hashing import digest
from tfmeta.inference.lite import EmptyGraph, LiteNetwork
from tfmeta.inference.quantising import as_stored
from tfmeta.pretrained.windows import Windowing
from tfmeta.tagger.folder import ModelState

GRAPHS = Path(__file__).parents[1] / "assets" / "lite.npz"
CACHED_WORDS = 2**16


@cache
def stored(name: str) -> Any:
    with np.load(GRAPHS) as arrays:
        return json.loads(arrays[name].tobytes())


def network_signature(state: ModelState) -> str:
    """Models that agree on this differ only in the values of their weights."""
    if not state.pretrained:
        return ""
    shapes = [{name: as_stored(own)[name].shape for name in own} for own in state.weights]
    kind, arrays = state.pretrained.vocabulary.kind, state.pretrained.vocabulary.arrays
    vocabulary = [kind, *(arrays.get(name) for name in ("keys", "ids", "unknown"))]
    return digest([state.pretrained.architecture, vocabulary, shapes, [each.shape for each in state.heads]])


def runs_in_lite(state: ModelState) -> bool:
    return bool(state.pretrained) and network_signature(state) in stored("signatures")


def lite_network(state: ModelState, graph: EmptyGraph) -> LiteNetwork:
    assert state.pretrained is not None
    (weights,), windowing = state.weights, Windowing(state.pretrained.architecture, state.recipe.window)
    return LiteNetwork(graph.filled(weights, state.heads), weights, windowing)


class LiteEngine:
    def __init__(self, state: ModelState, precision: str) -> None:
        from tfmeta.pretrained.library_tokenizer import LibraryTokenizer

        with np.load(GRAPHS) as arrays:
            self.network = lite_network(state, EmptyGraph(arrays[precision], stored(f"{precision} places")))
        self.pieces = lru_cache(CACHED_WORDS)(LibraryTokenizer(stored("pieces")))
        self.outputs = None if state.heads else 1

    def predict(self, sentences: Sequence[Sequence[str]], threads: int) -> np.ndarray:
        """Return what `batch_predictions` gives for each token."""
        return self.network.predict(self.encode(sentences), threads)[:, : self.outputs]

    def encode(self, sentences: Sequence[Sequence[str]]) -> Features:
        tokens = list(chain.from_iterable(sentences))
        numbers = {word: number for number, word in enumerate(dict.fromkeys(tokens))}
        pieces = np.frombuffer(b"".join(map(self.pieces, numbers)), np.int32).reshape(len(numbers), -1)
        word_of_token = np.fromiter(map(numbers.__getitem__, tokens), np.int32, len(tokens))
        return Features(np.array(list(map(len, sentences))), {PIECES: pieces}, [], word_of_token, None)
