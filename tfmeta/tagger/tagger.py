"""A trained model, as users call it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tfmeta.corpus import Corpus, Sentence, Text, as_corpus, for_learning
from tfmeta.errors import TfmetaError
from tfmeta.features.fields import UNKNOWN, Field
from tfmeta.hashing import digest
from tfmeta.runtime import start_tensorflow
from tfmeta.scoring.evaluation import Evaluation, evaluate_predictions
from tfmeta.tagger.contents import Contents
from tfmeta.tagger.folder import check_destination, write_folder
from tfmeta.tagger.overlap import overlap_warning
from tfmeta.tagger.texts import TOKENS_AT_ONCE, Chunk, Metadata, TextTagger
from tfmeta.texts.tables import column_name

if TYPE_CHECKING:
    import keras

    from tfmeta.tagger.engine import Engine

TRAINED_IN_KERAS = "The weights were changed through Tagger.model after these scores were taken."


class Tagger(TextTagger):
    """TensorFlow is imported when the first word is tagged, so that a wrong call is refused at once."""

    def __init__(self, contents: Contents) -> None:
        super().__init__(contents.fields)
        self._contents = contents
        self.recipe, self.threshold, self.card = contents.recipe, contents.threshold, contents.card

    @property
    def contents(self) -> Contents:
        """The model as it is now. The user may have set its threshold, or trained it through `model`."""
        contents = replace(self._contents, threshold=self.threshold)
        if "model" not in vars(self):
            return contents
        weights = [network.get_weights() for network in self.engine.networks]
        if digest(weights) == digest(contents.weights):
            return contents
        # Rounding to 8 bits again would undo small updates.
        recipe = contents.recipe.override({"weight_bits": 32})
        card = contents.card | {"caveats": [*dict.fromkeys([*contents.card["caveats"], TRAINED_IN_KERAS])]}
        return replace(contents, weights=weights, recipe=recipe, card=card)

    @cached_property
    def engine(self) -> "Engine":
        start_tensorflow()
        from tfmeta.tagger.engine import Engine

        return Engine(self._contents)

    @cached_property
    def model(self) -> "keras.Model":
        """The functional model from `model_inputs` to float[sentences, longest], each word's probability."""
        return self.engine.model()

    def model_inputs(self, sentences: Sequence[Sequence[str]], metadata: Metadata = None) -> dict[str, Any]:
        """Return the arrays that `model` takes for the tokenised sentences of one text."""
        if not len(sentences) or any(isinstance(words, str) or not len(words) for words in sentences):
            raise TfmetaError('model_inputs takes a list of words for each sentence: [["Time", "flies"]].')
        text = Text("text", tuple(Sentence("", tuple(words), ()) for words in sentences))
        values = self._field_inputs(text, metadata)
        rows = self.engine.encode(sentences).as_rows()
        return rows | {name: np.full(len(sentences), value) for name, value in values.items()}

    def probabilities(
        self, corpus: Corpus | str | Path, metadata: Metadata = None, cached: bool = False
    ) -> np.ndarray:
        """Return each token's probability. `cached` shares contextual features with `train` and `cv`."""
        corpus = as_corpus(corpus)
        texts = [(text, text.sentences) for text in corpus.texts]
        chunks = self._chunks(texts, metadata, len(corpus.labels) if cached else TOKENS_AT_ONCE)
        return np.concatenate([self._predict(chunk, cached) for chunk in chunks])

    def evaluate(
        self,
        corpus: Corpus | str | Path | None = None,
        metadata: Metadata = None,
        *,
        keep_unannotated: bool = False,
    ) -> Evaluation:
        labelled = for_learning(as_corpus(corpus), keep_unannotated)
        evaluation = evaluate_predictions(
            labelled, self.probabilities(labelled, metadata, bool(self.recipe.contextual)) >= self.threshold
        )
        warning = overlap_warning(self._contents.seen, labelled)
        return replace(evaluation, caveats=(*evaluation.caveats, warning)) if warning else evaluation

    def save(self, folder: str | Path, overwrite: bool = False) -> None:
        check_destination(Path(folder).expanduser(), overwrite)
        write_folder(Path(folder).expanduser(), self.contents, overwrite)

    def _judge(self, chunk: Chunk) -> tuple[np.ndarray, np.ndarray]:
        probabilities = self._predict(chunk)
        return probabilities, probabilities >= self.threshold

    def _field_input(self, field: Field, value: str) -> Any:
        encoded = field.encode([value])[0]
        if value and not field.numeric and encoded == UNKNOWN:
            self._notice_unseen({column_name(field.name): value})
        return encoded

    def _predict(self, chunk: Chunk, cached: bool = False) -> np.ndarray:
        metadata = {name: np.array([values[name] for *_, values in chunk]) for name in chunk[0][2]}
        inputs = self.engine.encode([sentence.words for _, sentence, _ in chunk], cached)
        return self.engine.probabilities(inputs, metadata)
