"""From texts to tagged sentences, whether the model runs here or on a server."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np

from tfmeta.corpus import Sentence, Text
from tfmeta.corpus.metadata import TEXT_ID, TEXT_LENGTH, text_value
from tfmeta.corpus.pos import is_content_word
from tfmeta.corpus.tagged import TaggedSentence
from tfmeta.errors import TfmetaError, suggest
from tfmeta.features.encoded import sendable
from tfmeta.features.fields import Field
from tfmeta.texts.tables import column_name

log = logging.getLogger(__name__)

TOKENS_AT_ONCE = 32_768
Metadata = Mapping[str, object] | None
# Each sentence with its text and the input for each field.
Chunk = list[tuple[Text, Sentence, dict[str, Any]]]


class TextTagger(ABC):
    def __init__(self, fields: Sequence[Field]) -> None:
        self.fields = fields
        self._noticed: set[tuple[str, ...]] = set()

    def tag(self, text: str, *, words: str = "content", metadata: Metadata = None) -> list[TaggedSentence]:
        """Tag running text. Each word's span is its place in `text`."""
        from tfmeta.corpus.running_text import split_text

        if not isinstance(text, str):
            raise TfmetaError(f"tag takes one string, not a {type(text).__name__}. Call it for each text.")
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
            for text, sentence, _ in chunk:
                start, end = end, end + len(sentence.words)
                marks = metaphors[start:end]
                if words == "content":
                    for position in compress(range(len(marks)), marks):
                        marks[position] = is_content_word(sentence.words[position], not position)
                yield TaggedSentence(text.id, sentence, values[start:end], marks, text.metadata)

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
                chunk.append((text, sentence, values))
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
            values = " or ".join(f'{name} = "{sendable(value)}"' for name, value in suspects.items())
            log.warning(f"training never saw {values}. This and any other such value count as unknown.")
