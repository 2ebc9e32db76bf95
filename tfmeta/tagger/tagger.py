"""A trained model, as users open and call it."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tfmeta.corpus import Corpus, Sentence, Text, as_corpus, labelled_subset
from tfmeta.corpus.pos import CLAWS_TAGS
from tfmeta.errors import TfmetaError
from tfmeta.features.fields import UNKNOWN, Field
from tfmeta.hashing import digest
from tfmeta.inference import PRECISIONS
from tfmeta.recipes import Recipe
from tfmeta.runtime import may_have_gpu
from tfmeta.scoring.evaluation import Evaluation, evaluate_predictions
from tfmeta.tagger.folder import BUNDLED, ModelState, check_destination, read_folder, write_folder
from tfmeta.tagger.metadata import Metadata
from tfmeta.tagger.provenance import overlap_warning
from tfmeta.tagger.runner import Request, Runner
from tfmeta.tagger.texts import TOKENS_PER_CHUNK, Chunk, Predictions, TextTagger, in_chunks
from tfmeta.texts.tables import column_name

if TYPE_CHECKING:
    import keras

    from tfmeta.tagger.engine import Engine

# Python's share of the work keeps no more threads busy.
MAX_THREADS = 8


class Tagger(TextTagger):
    """A trained model, as `load` and `train` return it. TensorFlow is imported only if it is needed.

    It can be pickled, and works in forked and spawned processes.

    Args:
        state: The model's recipe, weights and card.
        precision: As for `load`.

    Attributes:
        threshold: A word is marked from this probability on.
        recipe: How the model was built and trained.
        card: What it learned from, its validation scores and its terms of use.
        threads: How many threads may run a model of the bundled one's shape.

    Example:
        >>> import tfmeta
        >>> (sentence,) = tfmeta.load().tag("Our hopes faded.")
        >>> sentence.metaphors
        [False, False, True, False]
    """

    def __init__(self, state: ModelState, precision: str | None = None) -> None:
        super().__init__(state.fields)
        if precision not in (None, *PRECISIONS):
            raise TfmetaError(f'precision is {" or ".join(PRECISIONS)}, not "{precision}".')
        # A GPU may take over in the middle of a run, which must not change the probabilities.
        self._runner = Runner(state, precision or ("float32" if may_have_gpu() else "int8"))
        self.threads = min(os.cpu_count() or 1, MAX_THREADS)
        self.recipe, self.threshold, self.card = state.recipe, state.threshold, state.card

    def __repr__(self) -> str:
        name = "bundled" if self._runner.bundled else self.recipe.encoder
        fields = f", metadata {', '.join(field.name for field in self.fields)}" if self.fields else ""
        return f"<Tagger: {name}, threshold {self.threshold:.3g}{fields}>"

    @property
    def state(self) -> ModelState:
        """The model as it is now. The user may have set its threshold, or trained it through `model`."""
        return replace(self._runner.state(), threshold=self.threshold)

    @property
    def engine(self) -> "Engine":
        self._runner = self._runner.unshared()
        return self._runner.engine()

    @property
    def model(self) -> "keras.Model":
        """The functional model from `model_inputs` to float[sentences, longest], each word's probability."""
        self._runner = self._runner.unshared()
        return self._runner.model()

    def model_inputs(self, sentences: Sequence[Sequence[str]], metadata: Metadata = None) -> dict[str, Any]:
        """Return the arrays that `model` takes.

        Args:
            sentences: The sentences of one text, each a list of words.
            metadata: The text's value for each of the model's fields.

        Example:
            >>> import tfmeta
            >>> tagger = tfmeta.load()
            >>> tuple(tagger.model(tagger.model_inputs([["Time", "flies"], ["Yes"]])).shape)
            (2, 2)
        """
        if not len(sentences) or any(isinstance(words, str) or not len(words) for words in sentences):
            raise TfmetaError('model_inputs takes a list of words for each sentence: [["Time", "flies"]].')
        text = Text("text", tuple(Sentence("", tuple(words), ()) for words in sentences))
        values = self._field_inputs(text, metadata)
        rows = self.engine.encode(sentences).as_rows()
        return rows | {name: np.full(len(sentences), value) for name, value in values.items()}

    def probabilities(
        self, corpus: Corpus | str | Path, metadata: Metadata = None, cached: bool = False
    ) -> np.ndarray:
        """Return each token's probability of being a metaphor.

        Args:
            corpus: A corpus or its path. It needs no labels.
            metadata: Values that hold for all texts, in place of their own.
            cached: Whether to keep contextual features on disk, where `train` and `cv` find them too.

        Example:
            >>> import tfmeta
            >>> corpus = tfmeta.read_corpus()
            >>> len(tfmeta.load().probabilities(corpus)) == len(corpus.words)
            True
        """
        corpus = as_corpus(corpus)
        texts = [(text, text.sentences) for text in corpus.texts]
        chunks = in_chunks(self._rows(texts, metadata), len(corpus.labels) if cached else TOKENS_PER_CHUNK)
        return np.concatenate([self._predict(chunk, cached)[:, 0].copy() for chunk in chunks])

    def evaluate(
        self,
        corpus: Corpus | str | Path | None = None,
        metadata: Metadata = None,
        *,
        keep_unannotated: bool = False,
    ) -> Evaluation:
        """Score the model on each track of a labelled corpus, by word class and by metadata field.

        Args:
            corpus: A corpus or its path. The default is the demo corpus.
            metadata: Values that hold for all texts, in place of their own.
            keep_unannotated: Whether to score the part of VUA that was never annotated.

        Example:
            >>> import tfmeta
            >>> tfmeta.load().evaluate().tracks["all_pos"].f1 > 0.7
            True
        """
        labelled = labelled_subset(as_corpus(corpus), keep_unannotated)
        evaluation = evaluate_predictions(
            labelled, self.probabilities(labelled, metadata, bool(self.recipe.contextual)) >= self.threshold
        )
        warning = overlap_warning(self._runner.loaded.seen, labelled)
        return replace(evaluation, caveats=(*evaluation.caveats, warning)) if warning else evaluation

    def save(self, folder: str | Path, overwrite: bool = False) -> None:
        """Write a model folder, with whatever `model.fit` has changed.

        Args:
            folder: A new or empty folder.
            overwrite: Whether to replace a model that it holds.

        Example:
            >>> import tfmeta
            >>> tfmeta.load().save("copy")
            >>> tfmeta.load("copy").threshold == tfmeta.load().threshold
            True
        """
        check_destination(Path(folder).expanduser(), overwrite)
        write_folder(Path(folder).expanduser(), self.state, overwrite)

    def _predict_chunks(self, chunks: Iterable[Chunk]) -> Iterator[tuple[Chunk, Predictions]]:
        return ((chunk, self._marks(rows)) for chunk, rows in self._predict_ahead(chunks))

    def _predict_ahead(self, chunks: Iterable[Chunk]) -> Iterator[tuple[Chunk, np.ndarray]]:
        """LiteRT runs a chunk while Python writes out the one before it and reads the one after it."""
        if not self._runner.lite_engine():
            yield from ((chunk, self._predict(chunk)) for chunk in chunks)
            return
        pool = ThreadPoolExecutor(1)
        try:
            started = ((chunk, pool.submit(self._predict, chunk)) for chunk in chunks)
            for (chunk, future), _ in pairwise(chain(started, [None])):  # type: ignore[misc]
                yield chunk, future.result()
        finally:
            pool.shutdown(cancel_futures=True)  # so Ctrl-C does not wait for the chunk ahead

    def _predict_marks(self, chunk: Chunk) -> Predictions:
        return self._marks(self._predict(chunk))

    def _marks(self, rows: np.ndarray) -> Predictions:
        marks = rows[:, 0], rows[:, 0] >= self.threshold
        if rows.shape[1] == 1:
            return marks
        return *marks, np.array(CLAWS_TAGS, object)[rows[:, 2].astype(int)], rows[:, 1]

    def _field_input(self, field: Field, value: str) -> Any:
        encoded = field.encode([value])[0]
        if value and not field.numeric and encoded == UNKNOWN:
            self._notice_unseen({column_name(field.name): value})
        return encoded

    def _predict(self, chunk: Chunk, cached: bool = False) -> np.ndarray:
        return self._runner.predict(Request.of(chunk), self.threads, cached)


def load(
    path: str | Path | None = None,
    vectors: Sequence[str | Path] = (),
    contextual: str | Path = "",
    precision: str | None = None,
    encoder: Any = None,
) -> Tagger:
    """Open a saved model.

    Args:
        path: A model folder. The default is the bundled model.
        vectors: The files of vector tables that were too large to be copied into the folder.
        contextual: The address or folder of its contextual model, if this machine does not know it.
        precision: "int8" or "float32", for the products of a model of the bundled one's shape. The default
            is "int8", which is faster, except on a machine with a GPU.
        encoder: For a model that was trained with a Keras layer of your own: such a layer, or its classes.

    Example:
        >>> import tfmeta
        >>> tfmeta.load().recipe.encoder
        'pretrained'
    """
    given = Recipe().override({"vectors": vectors, "contextual": contextual})
    state = read_folder(BUNDLED if path is None else path, given.vectors, given.contextual, encoder)
    tagger = Tagger(state, precision)
    if path is None or (str(path) == "bundled" and not Path(path).exists()):
        tagger._runner.bundled = digest(state.card)
    return tagger
