"""A trained model, as users call it."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tfmeta.corpus import Corpus, Sentence, Text, as_corpus, for_learning
from tfmeta.corpus.metadata import TEXT_ID, TEXT_LENGTH, text_value
from tfmeta.corpus.pos import content_words
from tfmeta.corpus.tables import column_name
from tfmeta.corpus.tagged import TaggedSentence
from tfmeta.errors import TfmetaError, suggest
from tfmeta.features.fields import UNKNOWN, Field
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
# Each sentence with its text's id and the input for each field.
Chunk = list[tuple[str, Sentence, dict[str, Any]]]


class TextTagger(ABC):
    """From texts and their metadata to tagged sentences, whether the model runs here or on a server."""

    def __init__(self, fields: Sequence[Field]) -> None:
        self.fields = fields
        self._noticed: set[tuple[str, ...]] = set()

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
            values, metaphors = (array.tolist() for array in self._judge(chunk))
            end = 0
            for text_id, sentence, _ in chunk:
                start, end = end, end + len(sentence.words)
                marks = metaphors[start:end]
                if words == "content" and any(marks):
                    marks = [a and b for a, b in zip(marks, content_words(sentence.words), strict=True)]
                yield TaggedSentence(text_id, sentence, values[start:end], marks)

    @abstractmethod
    def _judge(self, chunk: Chunk) -> tuple[np.ndarray, np.ndarray]:
        """Return each token's probability, and whether it reaches the threshold."""

    @abstractmethod
    def _field_input(self, field: Field, value: str) -> Any:
        """Return what the model is given for a value as it was written."""

    def _chunks(
        self, texts: Iterable[tuple[Text, Iterable[Sentence]]], metadata: Metadata, size: int
    ) -> Iterator[Chunk]:
        checked = ((text, sentences, self._field_inputs(text, metadata)) for text, sentences in texts)
        chunk, tokens = [], 0
        # If the texts are all at hand, one that lacks a field is refused before any is tagged.
        for text, sentences, values in list(checked) if isinstance(texts, Sequence) else checked:
            for sentence in sentences:
                chunk.append((text.id, sentence, values))
                tokens += len(sentence.words)
                if tokens >= size:
                    yield chunk
                    chunk, tokens = [], 0
        if chunk:
            yield chunk

    def _field_inputs(self, text: Text, metadata: Metadata) -> dict[str, Any]:
        """Return the model's input for each field, and refuse a text that lacks one."""
        names = [column_name(field.name) for field in self.fields]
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
        for name, field in zip(names, self.fields, strict=True):
            if name not in (*given, *text.metadata, TEXT_ID, TEXT_LENGTH):
                raise TfmetaError(
                    f'The model needs the field "{name}", and the text "{text.id}" has none.\n'
                    f"Give it with --meta {name}=VALUE or --metadata-file. An empty value means unknown."
                )
            value = given[name] if name in given else text_value(text, name)
            inputs[field.name] = self._field_input(field, value)
        return inputs

    def _notice_unseen(self, suspects: Mapping[str, str]) -> None:
        """Say, once for these fields, that at least one of the values is new to the model."""
        if tuple(suspects) not in self._noticed:
            self._noticed.add(tuple(suspects))
            values = " or ".join(f'{name} = "{value}"' for name, value in suspects.items())
            log.info(f"training never saw {values}. This and any other such value count as unknown.")


class Tagger(TextTagger):
    """TensorFlow is imported when the first word is tagged, so that a wrong call is refused at once."""

    def __init__(self, contents: Contents) -> None:
        super().__init__(contents.fields)
        self.contents = contents
        self.recipe, self.threshold, self.card = contents.recipe, contents.threshold, contents.card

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
        labelled = for_learning(as_corpus(corpus), keep_unannotated)
        evaluation = evaluate_predictions(
            labelled, self.probabilities(labelled, metadata, bool(self.recipe.contextual)) >= self.threshold
        )
        warning = overlap_warning(self.contents.seen, labelled)
        return replace(evaluation, caveats=(*evaluation.caveats, warning)) if warning else evaluation

    def save(self, folder: str | Path, overwrite: bool = False) -> None:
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
