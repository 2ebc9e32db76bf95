"""The CSV and JSONL that `tfmeta tag` writes, once someone has filled in labels. Predictions never count."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tfmeta.corpus.building import CorpusBuilder
from tfmeta.corpus.cells import unguard
from tfmeta.corpus.formats.sentence_rows import Record
from tfmeta.corpus.formats.target_rows import parse_whole_number
from tfmeta.corpus.labels import parse_label
from tfmeta.corpus.model import UNLABELLED
from tfmeta.errors import TfmetaError
from tfmeta.texts.files import read_json_lines, read_start
from tfmeta.texts.tables import is_workbook

Token = tuple[str, int, tuple[int, int] | None]


def parse_token(word: str, label: str, start: str, end: str, where: str) -> Token:
    if len(word.split()) != 1:
        raise TfmetaError(f"{where}: a token must be one word, not {word[:40]!r}. Restore it.")
    span = None
    if start and end:
        span = parse_whole_number(start, "start", where), parse_whole_number(end, "end", where)
    return word.strip(), parse_label(label, where) if label else UNLABELLED, span


def add_sentence(builder: CorpusBuilder, where: str, ids: tuple[str, str], tokens: list[Token]) -> None:
    spans = tuple(span for _, _, span in tokens if span)
    words, labels = [word for word, _, _ in tokens], [label for _, label, _ in tokens]
    builder.add(where, ids, words, labels, spans=spans if len(spans) == len(tokens) else None)


def read_reviewed_rows(records: Iterable[Record], builder: CorpusBuilder) -> None:
    """The rows may have been sorted in any way."""
    sentences: dict[tuple[str, str], tuple[str, dict[int, Token]]] = {}
    for where, row in records:
        _, tokens = sentences.setdefault((unguard(row["text_id"]), unguard(row["sentence_id"])), (where, {}))
        position = parse_whole_number(row["position"], "position", where)
        if position in tokens:
            raise TfmetaError(
                f"{where} repeats position {position} of its sentence. Keep one row for each word."
            )
        word = unguard(row["token"])
        tokens[position] = parse_token(word, row["label"], row.get("start", ""), row.get("end", ""), where)
    for ids, (where, tokens) in sentences.items():
        positions = range(1, len(tokens) + 1)
        if absent := [position for position in positions if position not in tokens]:
            raise TfmetaError(
                f"{where}: sentence {ids[1]!r} of text {ids[0]!r} has no row for position {absent[0]}. "
                "Keep all rows of a sentence, and leave the label empty in those that were not reviewed."
            )
        add_sentence(builder, where, ids, [tokens[position] for position in positions])


def as_cell(value: Any) -> str:
    if isinstance(value, list | dict):
        raise TypeError(value)
    cell = "" if value is None else str(value)
    cell.encode()  # JSON can spell half a surrogate pair
    return cell


def recognises_lines(path: Path) -> bool:
    start = "" if is_workbook(path) else read_start(path).lstrip()
    return start.startswith("{") and '"tokens"' in start.partition("\n")[0]


def read_reviewed_lines(path: Path, builder: CorpusBuilder) -> None:
    for line, record in read_json_lines(path):
        where = f"{path}, line {line}"
        try:
            ids = as_cell(record["text_id"]).strip(), as_cell(record["sentence_id"]).strip()
            cells = [
                [as_cell(token.get(key)) for key in ("text", "label", "start", "end")]
                for token in record["tokens"]
            ]
        except (AttributeError, KeyError, TypeError, UnicodeError):
            raise TfmetaError(
                f"{where} is not a line of `tfmeta tag --format jsonl`, which is like "
                '{"text_id": "a", "sentence_id": "1", "tokens": [{"text": "word", "label": 0}]}.'
            ) from None
        tokens = [parse_token(word, label, start, end, where) for word, label, start, end in cells]
        add_sentence(builder, where, ids, tokens)
