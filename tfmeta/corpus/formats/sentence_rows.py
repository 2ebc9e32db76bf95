"""Tables with a row per sentence: the VUA shared task's, Gao et al.'s and MelBERT's."""

from collections.abc import Iterable

from tfmeta.corpus.building import CorpusBuilder
from tfmeta.corpus.labels import parse_label, strip_marks
from tfmeta.errors import TfmetaError

Record = tuple[str, dict[str, str]]  # where a row is, and its cells by column


def read_shared_task(records: Iterable[Record], builder: CorpusBuilder) -> None:
    for where, row in records:
        builder.add(
            where, (row["txt_id"], row["sentence_id"]), *strip_marks(row["sentence_txt"].split(), where)
        )
    builder.forget_labels_unless_marked()


def read_gao_sequences(records: Iterable[Record], builder: CorpusBuilder) -> None:
    for where, row in records:
        labels = parse_labels(row["label_seq"], where)
        builder.add(where, (row["txt_id"], row["sen_ix"]), row["sentence"].split(), labels)
        if "genre" in row:
            genre = row["genre"].lower()
            if builder.metadata.setdefault(row["txt_id"], {"genre": genre})["genre"] != genre:
                raise TfmetaError(f"{where} gives the text {row['txt_id']!r} a second genre. Correct one.")


def read_melbert_sequences(records: Iterable[Record], builder: CorpusBuilder) -> None:
    for where, row in records:
        builder.add(where, melbert_ids(row), row["sentence"].split(), parse_labels(row["label"], where))


def melbert_ids(row: dict[str, str]) -> tuple[str, str] | None:
    """The index is `TEXT SENTENCE` in VUA, and a mere row name in other corpora."""
    parts = row["index"].rsplit(maxsplit=1)
    return (parts[0], parts[1]) if len(parts) == 2 else None


def parse_labels(cell: str, where: str) -> list[int]:
    return [parse_label(label, where) for label in cell.strip("[]").replace(",", " ").split()]
