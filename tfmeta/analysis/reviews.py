"""A labelled corpus with what a saved review says besides: who, how, borderline words and notes."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from tfmeta.analysis.marks import has_model_marks
from tfmeta.analysis.samples import PICKED, is_json_lines, sentence_ids
from tfmeta.corpus.formats.corrected import saved_lines
from tfmeta.corpus.locating import corpus_file
from tfmeta.corpus.model import UNLABELLED, Corpus
from tfmeta.texts.files import read_json_lines

# A judgement is a label or BORDERLINE, whose label is METAPHOR.
LITERAL, METAPHOR, BORDERLINE = 0, 1, 2
JUDGEMENTS = {LITERAL: "literal", METAPHOR: "metaphor", BORDERLINE: "borderline"}


def is_saved_review(path: Path) -> bool:
    return is_json_lines(file := corpus_file(path)) and PICKED in next(read_json_lines(file))[1]


@dataclass(frozen=True)
class LabelledFile:
    """`corpus` was read from `path`. A sentence is named by its index in the corpus."""

    corpus: Corpus
    path: Path | None = None

    @cached_property
    def lines(self) -> list[Mapping[str, Any]]:
        """Each sentence's line of JSONL. Other formats have empty ones."""
        saved = dict(saved_lines(self.path)) if self.path and is_json_lines(self.path) else {}
        return [saved.get(ids, {}) for ids in sentence_ids(self.corpus)]

    @cached_property
    def labelled(self) -> list[int]:
        sentences = enumerate(self.corpus.sentences)
        return [index for index, sentence in sentences if max(sentence.labels) != UNLABELLED]

    @cached_property
    def annotator(self) -> str:
        """The name, if all labels are one person's."""
        first, *others = {str(self.lines[index].get("annotator") or "") for index in self.labelled} or {""}
        return "" if others else first

    @cached_property
    def saw_marks(self) -> bool | None:
        """Whether the labels were given in sight of other marks, if the file says."""
        blind = [self.lines[index].get("blind") for index in self.labelled]
        if False in blind or (self.path and has_model_marks(self.path)):
            return True
        return False if all(blind) else None

    def names(self, index: int) -> set[str]:
        """Return all who had a part in a sentence's labels. A settled file has several."""
        line = self.lines[index]
        settled = line["annotators"] if isinstance(line.get("annotators"), list) else []
        return {str(name) for name in (line.get("annotator"), *settled) if name}

    def judgements(self, index: int) -> list[int]:
        judgements = list(self.corpus.sentences[index].labels)
        for position, token in enumerate(self.lines[index].get("tokens", ())):
            if token.get("borderline") and judgements[position] == METAPHOR:
                judgements[position] = BORDERLINE
        return judgements

    def notes(self, index: int) -> dict[int, str]:
        tokens = enumerate(self.lines[index].get("tokens", ()))
        return {position: str(token["note"]) for position, token in tokens if token.get("note")}
