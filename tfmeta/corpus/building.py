"""What every reader does with the sentences that it finds."""

import logging
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tfmeta.corpus.metadata_table import loose_value
from tfmeta.corpus.model import UNLABELLED, Corpus, Sentence, Text
from tfmeta.errors import TfmetaError, some
from tfmeta.limits import check_sentence

logger = logging.getLogger(__name__)

NO_TEXT_IDS = (
    "{name} has no text ids, so each sentence counts as a text: "
    "sentences of one document may lie on both sides of a fold."
)


class CorpusBuilder:
    """Collects sentences into texts, which keep the order of their first sentence."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.texts: dict[str, dict[str, Sentence]] = {}
        self.metadata: dict[str, dict[str, str]] = {}
        self.varying: dict[str, set[str]] = {}  # for a column, the texts within which it varies
        self.has_ids = True
        self.label_patterns: dict[tuple[int, ...], tuple[int, ...]] = {}

    def add(
        self,
        where: str,
        ids: tuple[str, str] | None,
        words: Sequence[str],
        labels: Sequence[int],
        tracks: Mapping[str, tuple[int, ...]] | None = None,
        spans: tuple[tuple[int, int], ...] | None = None,
    ) -> None:
        """Add a sentence under its text id and sentence id. Without ids it is a text of its own."""
        check_sentence(words, where)
        check_labels(words, labels, where)
        if not words:
            return
        if ids is None:
            ids = str(len(self.texts) + 1), "1"
            self.has_ids = False
        text_id, sentence_id = ids[0], ids[1].removesuffix(".0")  # pandas may save whole numbers so
        if not (text_id and sentence_id):
            raise TfmetaError(f"{where} has no {'sentence' if text_id else 'text'} id. Fill it in.")
        sentences = self.texts.setdefault(text_id, {})
        if sentence_id in sentences:
            raise TfmetaError(
                f"{where} repeats sentence {sentence_id!r} of text {text_id!r}. Remove or renumber one."
            )
        # Words and patterns of labels repeat, so each is stored once.
        shared_words, pattern = tuple(map(sys.intern, words)), tuple(labels)
        shared_labels = self.label_patterns.setdefault(pattern, pattern)
        sentences[sentence_id] = Sentence(sentence_id, shared_words, shared_labels, tracks or {}, spans)

    def add_phrases(
        self, where: str, ids: tuple[str, str] | None, phrases: Sequence[str], labels: Sequence[int]
    ) -> None:
        """Like `add`, where a label may be for several words, such as "give up", or for mere white space."""
        check_labels(phrases, labels, where)
        words = " ".join(phrases).split()
        if words != phrases:
            labels = [label for phrase, label in zip(phrases, labels, strict=True) for _ in phrase.split()]
        self.add(where, ids, words, labels)

    def next_id(self, text_id: str) -> str:
        """Return the id of a text's next sentence, where the file gives none."""
        return str(len(self.texts.get(text_id, ())) + 1)

    def describe(self, text_id: str, cells: dict[str, str]) -> None:
        """Take a row's other cells as its text's fields. A column that varies within a text is no field."""
        known = self.metadata.setdefault(text_id, cells)
        if known != cells:
            for name, value in cells.items():
                if loose_value(known.setdefault(name, value)) != loose_value(value):
                    self.varying.setdefault(name, set()).add(text_id)

    def forget_labels_unless_marked(self) -> None:
        """Text without a single mark was never annotated; it is not all literal."""
        if not any(1 in sentence.labels for text in self.texts.values() for sentence in text.values()):
            for text in self.texts.values():
                for key, sentence in text.items():
                    text[key] = replace(sentence, labels=(UNLABELLED,) * len(sentence.words))

    def corpus(self) -> Corpus:
        if not self.texts:
            raise TfmetaError(f"{self.path} holds no sentences. Check that it was saved in full.")
        filled = {name for cells in self.metadata.values() for name, value in cells.items() if value}
        fields = filled - self.varying.keys() - {""}
        for name in sorted(filled - fields - {""}):
            if 2 * len(self.varying[name]) <= len(self.texts):  # a slip, not a column about words
                logger.warning(
                    f'In {self.path}, the column "{name}" is no metadata field, '
                    f"as it varies within the text {some(sorted(self.varying[name]), 3)}."
                )
        texts = []
        for text_id, sentences in self.texts.items():
            metadata = {
                name: value for name, value in self.metadata.get(text_id, {}).items() if name in fields
            }
            texts.append(Text(text_id, tuple(sentences.values()), metadata))
        name = self.path.resolve().name
        return Corpus(name, tuple(texts), () if self.has_ids else (NO_TEXT_IDS.format(name=name),))


def check_labels(words: Sequence[str], labels: Sequence[int], where: str) -> None:
    if len(labels) != len(words):
        raise TfmetaError(f"{where} has {len(words)} words but {len(labels)} labels. Each word needs one.")
