"""Tables with a row per target: Gao et al.'s verbs, MelBERT's words, MOH-X, TroFi and LCC's spans."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from tfmeta.corpus.building import CorpusBuilder
from tfmeta.corpus.formats.reader import table_reader
from tfmeta.corpus.formats.sentence_rows import melbert_ids
from tfmeta.corpus.formats.tables import (
    LABEL_NAMES,
    SENTENCE_ID,
    SENTENCE_NAMES,
    TEXT_ID,
    Column,
    CorpusTable,
    RowValues,
    exactly,
    parse_whole_number,
)
from tfmeta.corpus.labels import are_labels, parse_label
from tfmeta.corpus.model import UNLABELLED, VERBS
from tfmeta.corpus.token_lists import THREE_PARTS, letters
from tfmeta.errors import TfmetaError

Ids = tuple[str, str] | None
Cells = dict[str, str]

SPAN = re.compile(r"[\[(]?\s*([0-9]{1,9})[\s,;]+([0-9]{1,9})\s*[\])]?")
VERB_INDEXES = ("verb_idx", "v_index", "verb_index")
INDEXES = (*VERB_INDEXES, "w_index", "word_idx", "word_index", "target_idx", "target_index", "token_index")
# MOH-X, TroFi and LCC repeat fewer of their sentences than this, and are counted by their rows.
MAX_CHANCE_REPEATS = 0.05


class Target(NamedTuple):
    where: str
    ids: Ids
    words: tuple[str, ...]
    positions: range
    label: int


def read_targets(
    locate: Callable[[Cells, tuple[str, ...], str], tuple[Ids, range]],
    records: Iterable[RowValues],
    builder: CorpusBuilder,
) -> None:
    """`locate` gives a row's ids, if any, and the positions of its target among the sentence's words."""
    targets, verbs, sentences = [], True, {}  # type: ignore[var-annotated]
    for where, row in records:
        if (words := sentences.get(row["sentence"])) is None:
            words = sentences[row["sentence"]] = tuple(row["sentence"].split())
        ids, positions = locate(row, words, where)
        targets.append(Target(where, ids, words, positions, parse_label(row["label"], where)))
        verbs = verbs and (row.get("pos", "")[:1] in ("V", "v") or not row.keys().isdisjoint(VERB_INDEXES))
    for where, ids, words, labels in merged(targets):
        labelled = tuple(position for position, label in enumerate(labels) if label != UNLABELLED)
        builder.add(where, ids, words, labels, {VERBS: labelled} if verbs else None)


def merged(targets: list[Target]) -> list[tuple[str, Ids, tuple[str, ...], list[int]]]:
    """Merge the rows of one sentence.

    Published files name some targets twice. Such a row gets a copy of the sentence, with an id like `45#2`,
    so that every row is scored once, as in published figures.
    """
    by_words = len({target.words for target in targets}) < (1 - MAX_CHANCE_REPEATS) * len(targets)
    sentences = []
    copies: dict[object, list[tuple[tuple[str, ...], list[int]]]] = {}
    for where, ids, words, positions, label in targets:
        own = copies.setdefault(ids or words, []) if ids or by_words else []
        free = (old for same, old in own if same == words and all(old[at] == UNLABELLED for at in positions))
        if (labels := next(free, None)) is None:
            labels = [UNLABELLED] * len(words)
            own.append((words, labels))
            own_ids = (ids[0], f"{ids[1]}#{len(own)}") if ids and len(own) > 1 else ids
            sentences.append((where, own_ids, words, labels))
        labels[positions.start : positions.stop] = [label] * len(positions)
    return sentences


def ids_of(row: Cells) -> Ids:
    if "text_id" in row and "sentence_id" in row:
        return row["text_id"], row["sentence_id"]
    return melbert_ids(row) if "index" in row else None


def by_index(row: Cells, words: tuple[str, ...], where: str) -> tuple[Ids, range]:
    column = next(name for name in INDEXES if name in row)
    at = parse_whole_number(row[column], column, where)
    if at >= len(words):
        raise TfmetaError(f"{where}: {column} is {at}, past its {len(words)} words. It counts from 0.")
    if at and letters(words[at]) != letters(row.get("word", words[at])) == letters(words[at - 1]):
        raise TfmetaError(f"{where}: {column} is {at}, but {row['word']!r} is at {at - 1}. It counts from 0.")
    return ids_of(row), range(at, at + 1)


def by_span(row: Cells, words: tuple[str, ...], where: str) -> tuple[Ids, range]:
    span = SPAN.fullmatch(row["span1"])
    if not (span and int(span[1]) < int(span[2]) <= len(words)):
        raise TfmetaError(
            f"{where}: {row['span1'][:40]!r} is not a span of its {len(words)} words. "
            "Count words between spaces from 0, without the end: [2, 3] is the third word."
        )
    return ids_of(row), range(int(span[1]), int(span[2]))


def by_word(row: Cells, words: tuple[str, ...], where: str) -> tuple[Ids, range]:
    ids, places = ids_of(row), occurrences(row["word"], words)
    if THREE_PARTS.fullmatch(row.get("id", "")):  # it may be a token id of the shared task
        text_id, sentence_id, offset = row["id"].rsplit("_", 2)
        if named := [place for place in places if place.start == int(offset) - 1]:
            return (text_id, sentence_id), named[0]
    if len(places) != 1:
        raise TfmetaError(
            f"{where}: its sentence has the word {row['word'][:40]!r} {len(places)} times. "
            "Spell it as the sentence does, or add a column word_index that counts words from 0."
        )
    return ids, places[0]


def occurrences(target: str, words: Iterable[str]) -> list[range]:
    """Find a word or phrase, whatever its case and the punctuation on it."""
    wanted, plain = ([letters(word) or word for word in side] for side in (target.split(), words))
    spans = (range(at, at + len(wanted)) for at, word in enumerate(plain) if [word] == wanted[:1])
    return [span for span in spans if plain[span.start : span.stop] == wanted]


def has_index(table: CorpusTable) -> bool:
    return any(name in table.names for name in INDEXES)


def names_its_words(table: CorpusTable) -> bool:
    pairs = zip(table.cells("word"), table.cells("sentence"), strict=True)
    return any(occurrences(word, sentence.split()) for word, sentence in pairs)


WORD = ("word|target|token", "target_word|verb")
COLUMNS = {
    "sentence": Column(SENTENCE_NAMES),
    "label": Column(LABEL_NAMES, are_labels),
    "text_id": TEXT_ID,
    "sentence_id": SENTENCE_ID,
}
MELBERT = table_reader(exactly("index", "label", "sentence", "w_index"), partial(read_targets, by_index))
INDEXED = table_reader(
    COLUMNS | {"word": Column(WORD[:1], optional=True)},
    partial(read_targets, by_index),
    has_index,
    may_be_prose=True,
)
SPANS = table_reader(
    COLUMNS | {"span1": Column(("span1|span",))}, partial(read_targets, by_span), may_be_prose=True
)
NAMED = table_reader(
    COLUMNS | {"word": Column(WORD)}, partial(read_targets, by_word), names_its_words, may_be_prose=True
)
