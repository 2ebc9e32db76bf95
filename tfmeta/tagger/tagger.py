"""A trained model, as users call it."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tfmeta.corpus import Corpus, Sentence, Text, for_learning, read_corpus
from tfmeta.corpus.metadata import TEXT_ID, TEXT_LENGTH, text_value
from tfmeta.corpus.pos import content_words
from tfmeta.corpus.tables import column_name
from tfmeta.corpus.tagged import TaggedSentence
from tfmeta.errors import TfmetaError, suggest
from tfmeta.features.fields import UNKNOWN
from tfmeta.runtime import start_tensorflow
from tfmeta.scoring.evaluation import Evaluation, evaluate_predictions
from tfmeta.tagger.contents import Contents, overlap_warning
from tfmeta.tagger.folder import write_folder

if TYPE_CHECKING:
    import keras

    from tfmeta.tagger.engine import Engine

log = logging.getLogger(__name__)

TOKENS_AT_ONCE = 32_768
Metadata = Mapping[str, object] | None


class Tagger:
    """TensorFlow is imported when the first word is tagged, so that a wrong call is refused at once."""

    def __init__(self, contents: Contents) -> None:
        self.contents = contents
        self.recipe, self.threshold, self.card = contents.recipe, contents.threshold, contents.card
        self._noticed: set[str] = set()

    @cached_property
    def engine(self) -> "Engine":
        start_tensorflow()
        from tfmeta.tagger.engine import Engine

        return Engine(self.contents)

    @cached_property
    def model(self) -> "keras.Model":
        """The functional model from `model_inputs` to float[sentences, longest], each word's probability."""
        return self.engine.model()

    def model_inputs(self, sentences: Sequence[Sequence[str]], metadata: Metadata = None) -> dict[str, Any]:
        """Return the arrays that `model` takes for the tokenised sentences of one text."""
        text = Text("text", tuple(Sentence("", tuple(words), ()) for words in sentences))
        values = self._field_inputs(text, metadata)
        rows = self.engine.encode(sentences).as_rows()
        return rows | {name: np.full(len(sentences), value) for name, value in values.items()}

    def tag(self, text: str, *, words: str = "content", metadata: Metadata = None) -> list[TaggedSentence]:
        """Tag running text. Each word's span is its place in `text`."""
        from tfmeta.corpus.running_text import split_text

        whole = Text("text", tuple(split_text(text)))
        return list(self.tag_texts([(whole, whole.sentences)], words=words, metadata=metadata))

    def tag_texts(
        self,
        texts: Iterable[tuple[Text, Iterable[Sentence]]],
        *,
        words: str = "content",
        metadata: Metadata = None,
    ) -> Iterator[TaggedSentence]:
        """Tag any amount of text in bounded memory. `metadata` holds for all texts, in place of their own."""
        if words not in ("content", "all"):
            raise TfmetaError(f'words is "content" or "all", not "{words}".')
        for chunk in self._chunks(texts, metadata, TOKENS_AT_ONCE):
            probabilities, end = self._predict(chunk), 0
            metaphors, values = (probabilities >= self.threshold).tolist(), probabilities.tolist()
            for text_id, sentence, _ in chunk:
                start, end = end, end + len(sentence.words)
                marks = metaphors[start:end]
                if words == "content" and any(marks):
                    marks = [a and b for a, b in zip(marks, content_words(sentence.words), strict=True)]
                yield TaggedSentence(text_id, sentence, values[start:end], marks)

    def probabilities(self, corpus: Corpus, metadata: Metadata = None, cached: bool = False) -> np.ndarray:
        """Return each token's probability. `cached` shares contextual features with `train` and `cv`."""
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
        labelled = for_learning(
            corpus if isinstance(corpus, Corpus) else read_corpus(corpus), keep_unannotated
        )
        evaluation = evaluate_predictions(
            labelled, self.probabilities(labelled, metadata, bool(self.recipe.contextual)) >= self.threshold
        )
        warning = overlap_warning(self.contents.seen, labelled)
        return replace(evaluation, caveats=(*evaluation.caveats, warning)) if warning else evaluation

    def save(self, folder: str | Path, overwrite: bool = False) -> None:
        write_folder(Path(folder).expanduser(), self.contents, overwrite)

    def _chunks(
        self, texts: Iterable[tuple[Text, Iterable[Sentence]]], metadata: Metadata, size: int
    ) -> Iterator[list[tuple[str, Sentence, dict[str, Any]]]]:
        # If the texts are all at hand, one that lacks a field is refused before any is tagged.
        for text, _ in texts if isinstance(texts, Sequence) else ():
            self._field_inputs(text, metadata)
        chunk, tokens = [], 0
        for text, sentences in texts:
            values = self._field_inputs(text, metadata)
            for sentence in sentences:
                chunk.append((text.id, sentence, values))
                tokens += len(sentence.words)
                if tokens >= size:
                    yield chunk
                    chunk, tokens = [], 0
        if chunk:
            yield chunk

    def _predict(self, chunk: list[tuple[str, Sentence, dict[str, Any]]], cached: bool = False) -> np.ndarray:
        metadata = {name: np.array([values[name] for *_, values in chunk]) for name in chunk[0][2]}
        inputs = self.engine.encode([sentence.words for _, sentence, _ in chunk], cached)
        return self.engine.probabilities(inputs, metadata)

    def _field_inputs(self, text: Text, metadata: Metadata) -> dict[str, Any]:
        """Return the network's input for each field, and refuse a text that lacks one."""
        names = [column_name(field.name) for field in self.contents.fields]
        given = {
            column_name(name): "" if value is None else str(value).strip()
            for name, value in (metadata or {}).items()
        }
        if unused := [name for name in given if name not in names]:
            raise TfmetaError(
                f'The model has no field "{unused[0]}". It takes {", ".join(names) or "no metadata"}.'
                + suggest(unused[0], names)
            )
        inputs = {}
        for name, field in zip(names, self.contents.fields, strict=True):
            if name not in (*given, *text.metadata, TEXT_ID, TEXT_LENGTH):
                raise TfmetaError(
                    f'The model needs the field "{name}", and the text "{text.id}" has none.\n'
                    f"Give it with --meta {name}=VALUE or --metadata-file. An empty value means unknown."
                )
            value = given[name] if name in given else text_value(text, name)
            inputs[field.name] = field.encode([value])[0]
            if value and not field.numeric and inputs[field.name] == UNKNOWN and name not in self._noticed:
                self._noticed.add(name)
                log.info(
                    f'training never saw {name} = "{value}". This and any other such value count as unknown.'
                )
        return inputs
