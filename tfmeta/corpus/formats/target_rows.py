"""Tables with a row per target word: Gao et al.'s verbs, MelBERT's words, MOH-X and TroFi."""

import re
from collections.abc import Iterable

from tfmeta.corpus.building import CorpusBuilder
from tfmeta.corpus.formats.sentence_rows import Record, melbert_ids
from tfmeta.corpus.labels import parse_label
from tfmeta.corpus.model import UNLABELLED, VERBS
from tfmeta.errors import TfmetaError

Ids = tuple[str, str] | None


def read_verbs(records: Iterable[Record], builder: CorpusBuilder) -> None:
    targets = Targets()
    for where, row in records:
        ids = (row["text_idx"], row["sentence_idx"]) if {"text_idx", "sentence_idx"} <= row.keys() else None
        targets.add(where, ids, row, "verb_idx")
    targets.build(builder, verbs=True)


def read_melbert_words(records: Iterable[Record], builder: CorpusBuilder) -> None:
    targets, verbs = Targets(), True
    for where, row in records:
        targets.add(where, melbert_ids(row), row, "w_index")
        verbs = verbs and row.get("pos", "").upper().startswith("V")
    targets.build(builder, verbs)


def parse_whole_number(cell: str, what: str, where: str) -> int:
    if not (match := re.fullmatch(r"([0-9]{1,12})(\.0+)?", cell)):
        raise TfmetaError(f"{where}: {what} should be a whole number, not {cell[:40]!r}.")
    return int(match[1])


class Targets:
    """Merges the rows of one sentence.

    Published files name some targets twice. Such a row gets a copy of the sentence, with an id like `45#2`,
    so that every row is scored once, as in published figures.
    """

    def __init__(self) -> None:
        self.sentences: list[tuple[str, Ids, list[str], list[int]]] = []
        self.copies: dict[Ids, list[tuple[list[str], list[int]]]] = {}

    def add(self, where: str, ids: Ids, row: dict[str, str], column: str) -> None:
        words, position = row["sentence"].split(), parse_whole_number(row[column], column, where)
        if position >= len(words):
            raise TfmetaError(
                f"{where}: {column} is {position}, past its {len(words)} words. It counts from 0."
            )
        copies = self.copies.setdefault(ids, []) if ids else []
        labels = next((old for same, old in copies if same == words and old[position] == UNLABELLED), None)
        if labels is None:
            labels = [UNLABELLED] * len(words)
            copies.append((words, labels))
            own_ids = (ids[0], f"{ids[1]}#{len(copies)}") if ids and len(copies) > 1 else ids
            self.sentences.append((where, own_ids, words, labels))
        labels[position] = parse_label(row["label"], where)

    def build(self, builder: CorpusBuilder, verbs: bool) -> None:
        for where, ids, words, labels in self.sentences:
            positions = tuple(position for position, label in enumerate(labels) if label != UNLABELLED)
            builder.add(where, ids, words, labels, {VERBS: positions} if verbs else None)
