"""Tables with a row per sentence: the VUA shared task's, and those with a list of labels."""

import ast
import json
import re
from collections.abc import Iterable
from contextlib import suppress

from tfmeta.corpus.building import CorpusBuilder
from tfmeta.corpus.formats.reader import table_reader
from tfmeta.corpus.formats.tables import (
    LABEL_NAMES,
    SENTENCE_ID,
    SENTENCE_NAMES,
    TEXT_ID,
    Column,
    CorpusTable,
    RowValues,
    exactly,
)
from tfmeta.corpus.labels import IGNORED, are_labels, parse_label, strip_marks
from tfmeta.corpus.model import UNLABELLED
from tfmeta.errors import TfmetaError

# Python writes commas between the strings of a list, and NumPy does not.
STRING = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
LIST_OF_STRINGS = re.compile(rf"[\[(]\s*+(?:(?:{STRING.pattern})[\s,]*+)*+[\])]")
LABEL = re.compile(r"""[^\s,;|'"\[\]()]+""")


def read_shared_task(records: Iterable[RowValues], builder: CorpusBuilder) -> None:
    for where, row in records:
        builder.add(
            where, (row["txt_id"], row["sentence_id"]), *strip_marks(row["sentence_txt"].split(), where)
        )


def read_gao(records: Iterable[RowValues], builder: CorpusBuilder) -> None:
    for where, row in records:
        labels = parse_labels(row["label_seq"], where)
        builder.add(where, (row["txt_id"], row["sen_ix"]), row["sentence"].split(), labels)
        if "genre" in row:
            genre = row["genre"].lower()
            if builder.metadata.setdefault(row["txt_id"], {"genre": genre})["genre"] != genre:
                raise TfmetaError(f"{where} gives the text {row['txt_id']!r} a second genre. Correct one.")


def read_melbert(records: Iterable[RowValues], builder: CorpusBuilder) -> None:
    for where, row in records:
        builder.add(where, melbert_ids(row), row["sentence"].split(), parse_labels(row["label"], where))


def melbert_ids(row: dict[str, str]) -> tuple[str, str] | None:
    """The index is `TEXT SENTENCE` in VUA, and a mere row name in other corpora."""
    parts = row["index"].rsplit(maxsplit=1)
    return (parts[0], parts[1]) if len(parts) == 2 else None


def read_lists(records: Iterable[RowValues], builder: CorpusBuilder) -> None:
    for where, row in records:
        words, labels = parse_words(row.pop("tokens"), where), parse_labels(row.pop("labels"), where)
        text_id, sentence_id = row.pop("text_id", None), row.pop("sentence_id", None)
        ids = None if text_id is None else (text_id, sentence_id or builder.next_id(text_id))
        builder.add_phrases(where, ids, words, labels)
        if text_id:
            builder.describe(text_id, row)


def parse_labels(cell: str, where: str) -> list[int]:
    return [
        UNLABELLED if label in (*IGNORED, "null", "None") else parse_label(label, where)
        for label in LABEL.findall(cell)
    ]


def parse_words(cell: str, where: str) -> list[str]:
    """Read a list as JSON, Python or NumPy writes it, or words between spaces."""
    words = None
    if cell.startswith("["):
        with suppress(ValueError, RecursionError):
            words = list(map(str, json.loads(cell)))
    if words is None and not LIST_OF_STRINGS.fullmatch(cell):
        return cell.split()
    try:
        if words is None:
            words = [ast.literal_eval(word) if "\\" in word else word[1:-1] for word in STRING.findall(cell)]
        "".join(words).encode()  # a backslash can spell half a surrogate pair
    except (SyntaxError, ValueError):
        raise TfmetaError(
            f"{where}: {cell[:40]!r} is not a list of words. Correct its backslashes."
        ) from None
    return words


def are_label_lists(cells: list[str]) -> bool:
    """One label for a whole text, or a list of its topics, does not make a corpus."""
    lists = list(map(LABEL.findall, cells))
    several = any(len(labels) > 1 or cell.startswith("[") for labels, cell in zip(lists, cells, strict=True))
    return several and are_labels([label for labels in lists for label in labels])


def labels_its_words(table: CorpusTable) -> bool:
    """Where the words are not a list, most rows must have as many labels as words."""
    pairs = list(zip(table.cells("tokens"), table.cells("labels"), strict=True))
    fitting = [
        words[:1] == "[" or len(words.split()) == len(LABEL.findall(labels)) for words, labels in pairs
    ]
    return 2 * sum(fitting) >= len(pairs)


SHARED_TASK = table_reader(
    exactly("txt_id", "sentence_id", "sentence_txt"),
    read_shared_task,
    has_token_lists=True,
    may_be_prose=True,
    marks_only=True,
)
GAO = table_reader(exactly("txt_id", "sen_ix", "sentence", "label_seq"), read_gao)
MELBERT = table_reader(
    exactly("index", "sentence") | {"label": Column(("label",), are_label_lists)}, read_melbert
)
LISTS = table_reader(
    {
        "labels": Column(LABEL_NAMES, are_label_lists),
        "tokens": Column(
            ("tokens|words", r"token|word|forms|toks|\w+_(tokens|words)|(token|word)_list", *SENTENCE_NAMES)
        ),
        "text_id": TEXT_ID,
        "sentence_id": SENTENCE_ID,
    },
    read_lists,
    labels_its_words,
    may_be_prose=True,
)
