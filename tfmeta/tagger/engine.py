"""A model's contents as running networks. This is the part of a tagger that needs TensorFlow."""

from collections.abc import Mapping

import keras
import numpy as np

from tfmeta.errors import TfmetaError
from tfmeta.features.contextual import Sentences, cached_features, checked_probe, contextual_model
from tfmeta.features.encoded import Inputs
from tfmeta.features.encoding import encode_sentences, table_vectors
from tfmeta.features.pieces import Splitter
from tfmeta.features.tables import open_table, refreshed
from tfmeta.network.builder import InputSizes, Network, probability_model
from tfmeta.tagger.contents import Contents
from tfmeta.training.prediction import Predictor, Questions, on_device, vote


class Engine:
    def __init__(self, contents: Contents) -> None:
        self.contents = contents
        checked_probe(contents.recipe, contents.probe)
        codes = {field.name: 0 if field.numeric else 1 + len(field.values) for field in contents.fields}
        pretrained = contents.pretrained
        self.sizes = InputSizes(contents.widths, codes, pretrained.architecture if pretrained else None)
        self.networks = [Network(contents.recipe, self.sizes) for _ in contents.weights]
        try:
            self.splitter = Splitter(pretrained.vocabulary) if pretrained else None
            for network, weights in zip(self.networks, contents.weights, strict=True):
                network.set_weights(weights)
        except (KeyError, ValueError):
            raise TfmetaError(
                "The model is damaged: its weights or vocabulary do not fit its recipe.\nCopy it again."
            ) from None
        self.predictors = [Predictor(network) for network in self.networks]
        self.tables = list(map(open_table, contents.recipe.vectors))
        self.rows = {word: row for row, word in enumerate(contents.words)}

    def model(self) -> keras.Model:
        return probability_model(self.contents.recipe, self.sizes, self.networks)

    def encode(self, sentences: Sentences, cached: bool = False) -> Inputs:
        """Only a corpus's contextual features are worth being `cached`: users' texts would fill the disk."""
        recipe = self.contents.recipe

        def contextual(plain: Sentences) -> np.ndarray:
            return (
                cached_features(recipe, plain)
                if cached
                else contextual_model(recipe.contextual, recipe.contextual_loader)(plain)
            )

        inputs = encode_sentences(recipe, sentences, self.vectors, contextual, self.splitter)
        if inputs.widths != self.contents.widths:
            raise TfmetaError(
                f"The model was trained on inputs of {self.contents.widths}, not {inputs.widths}."
            )
        return inputs

    def vectors(self, words: list[str]) -> np.ndarray:
        """Only words that training did not see are read from the tables."""
        rows = np.array([self.rows.get(word, -1) for word in words])
        vectors = self.contents.vectors[rows]
        if unseen := [word for word in words if word not in self.rows]:
            self.tables = list(map(refreshed, self.tables))
            vectors[rows < 0] = table_vectors(self.tables, unseen)
        return vectors

    def probabilities(self, inputs: Inputs, metadata: Mapping[str, np.ndarray]) -> np.ndarray:
        questions = Questions(inputs, np.arange(len(inputs.lengths)), metadata, self.networks[0].windowing)
        arrays = on_device(inputs)
        return vote([predictor(arrays, questions) for predictor in self.predictors])
