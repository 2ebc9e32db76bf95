"""Files that list tokens by id, with or without labels: token lists, gold lists, answers, SKLL features."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from tfmeta.corpus.labels import MARK, label_of, parse_label
from tfmeta.corpus.model import UNLABELLED
from tfmeta.errors import TfmetaError
from tfmeta.texts.files import read_json_lines
from tfmeta.texts.tables import Row, read_sheets

THREE_PARTS = re.compile(r".+_[^_]+_[0-9]{1,9}")
FOUR_PARTS = re.compile(r"(.+_[0-9]+_[0-9]{1,9})_(.+)")
SKLL_SUFFIXES = (".jsonlines", ".ndj")


@dataclass
class TokenList:
    path: Path
    labels: dict[str, int] = field(default_factory=dict)  # by three-part id; all UNLABELLED, or none
    words: dict[str, str] = field(default_factory=dict)  # where the ids name their words
    verbs: list[str] = field(default_factory=list)  # where the file gives parts of speech

    @property
    def labelled(self) -> bool:
        return UNLABELLED not in self.labels.values()


def token_id(text_id: str, sentence_id: str, position: int) -> str:
    """Return the shared task's id of a token. `position` counts from 0, the id from 1."""
    return f"{text_id}_{sentence_id}_{position + 1}"


def sentence_of(token: str) -> tuple[str, str]:
    """Return the text id and the sentence id in a token's id."""
    text_id, sentence_id, _ = token.rsplit("_", 2)
    return text_id, sentence_id


def read_labels(path: Path | str) -> dict[str, int]:
    """Read a gold list or an answer file, keyed by three-part id."""
    listed = read_token_list(Path(path))
    if not listed.labelled:
        raise TfmetaError(f"{path} lists tokens but no labels. Give a file whose rows are id,label.")
    return listed.labels


def read_token_list(path: Path) -> TokenList:
    skll = path.suffix.lower() in SKLL_SUFFIXES
    rows = (row for row in (skll_rows(path) if skll else read_sheets(path)[0]) if any(row[1]))
    top = list(islice(rows, 200))
    first = next((n for n, (_, cells) in enumerate(top[:10]) if is_token_id(cells[0])), None)
    if first is None:
        raise TfmetaError(f"{path} lists no tokens. Its rows should be like TEXT_SENTENCE_OFFSET,LABEL.")
    top = top[first:]  # below any title and header
    with_words = 2 * sum(not THREE_PARTS.fullmatch(cells[0]) for _, cells in top) > len(top)
    labelled = 2 * sum(any(cells[1:2]) for _, cells in top) >= len(top)

    listed = TokenList(path)
    labels, is_id = listed.labels, (FOUR_PARTS if with_words else THREE_PARTS).fullmatch
    for line, cells in chain(top, rows):
        if not (match := is_id(cells[0])):
            raise TfmetaError(
                f"{path}, line {line}: {cells[0][:60]!r} is not a token id like {top[0][1][0]!r}."
            )
        key = cells[0]
        if with_words:
            key = match[1]
            listed.words[key] = match[2]
        if key in labels:
            raise TfmetaError(f"{path}, line {line} repeats the id {key}. Keep one row for each token.")
        if labelled:
            cell = cells[1] if len(cells) > 1 else ""
            label = label_of(cell)
            labels[key] = parse_label(cell, f"{path}, line {line} ({key})") if label is None else label
        else:
            labels[key] = UNLABELLED
        if skll and cells[2].startswith("V"):
            listed.verbs.append(key)
    return listed


def is_token_id(cell: str) -> bool:
    return len(cell) < 500 and bool(THREE_PARTS.fullmatch(cell) or FOUR_PARTS.fullmatch(cell))


def letters(word: str) -> str:
    return "".join(filter(str.isalnum, word.replace(MARK, ""))).casefold()


def skll_rows(path: Path) -> Iterator[Row]:
    for line, record in read_json_lines(path):
        try:
            tag = record.get("x", {}).get("stanford_postag", "")
            yield line, [str(record["id"]), str(record.get("y", "")), str(tag)]
        except (AttributeError, KeyError):
            raise TfmetaError(
                f'{path}, line {line} is not like {{"id": ..., "y": 0, "x": {{...}}}}.'
            ) from None
