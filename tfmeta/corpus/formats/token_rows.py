"""Tables with a row per token and a column that tells its sentence or its text, as annotators keep them."""

from collections.abc import Iterable

from tfmeta.corpus.building import CorpusBuilder
from tfmeta.corpus.formats.reader import table_reader
from tfmeta.corpus.formats.tables import (
    LABEL_NAMES,
    SENTENCE_ID,
    TEXT_ID,
    WORD_NAMES,
    Column,
    CorpusTable,
    RowValues,
    has_predictions,
)
from tfmeta.corpus.labels import are_labels, label_table, parse_label
from tfmeta.errors import TfmetaError
from tfmeta.texts.tables import is_workbook


def read_token_rows(records: Iterable[RowValues], builder: CorpusBuilder) -> None:
    """An id that is left empty repeats the one above. Without sentence ids, an empty row ends a sentence."""
    sentences: dict[tuple[str, str | int], list[tuple[str, str, str]]] = {}
    text_id, last_line = "", 0
    sentence: str | int = 0  # its id, or else its first line
    for where, row in records:
        line = int(where.rpartition(" ")[2])
        text_id = row.pop("text_id", "") or text_id
        if "sentence_id" in row:
            sentence = row.pop("sentence_id") or sentence
        elif line > last_line + 1:
            sentence = line
        if (text_id, sentence) in sentences and (text_id, sentence) != next(reversed(sentences)):
            raise TfmetaError(
                f"{where} returns to an earlier sentence. Keep each sentence's rows together and in order, "
                "and add a column text_id if several texts number their sentences alike."
            )
        sentences.setdefault((text_id, sentence), []).append((where, row.pop("token"), row.pop("label")))
        last_line = line
        if text_id:
            builder.describe(text_id, row)
    known = label_table(cell for tokens in sentences.values() for _, _, cell in tokens)
    for (text_id, sentence), tokens in sentences.items():
        labels = [known[cell] if cell in known else parse_label(cell, where) for where, _, cell in tokens]
        ids = text_id, sentence if isinstance(sentence, str) else builder.next_id(text_id)
        builder.add_phrases(tokens[0][0], ids if text_id else None, [word for _, word, _ in tokens], labels)


def are_words(cells: list[str]) -> bool:
    return 2 * sum(len(cell.split()) == 1 for cell in cells) > len(cells)


def has_sentences(table: CorpusTable) -> bool:
    """Delimited text without ids is CoNLL."""
    has_ids = "sentence_id" in table.places or "text_id" in table.places
    return (has_ids or is_workbook(table.sheet.path)) and not has_predictions(table.header)


TOKEN_ROWS = table_reader(
    {
        "token": Column(WORD_NAMES, are_words),
        "label": Column(LABEL_NAMES, lambda cells: are_labels(cells) or not any(cells)),
        "text_id": TEXT_ID,
        "sentence_id": Column((*SENTENCE_ID.names, "sentence|sent"), optional=True),
    },
    read_token_rows,
    has_sentences,
)
