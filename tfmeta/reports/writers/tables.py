"""A row per token, as CSV or as a workbook."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

from tfmeta.corpus.cells import guard, guard_apostrophe
from tfmeta.corpus.formats.corrected import COLUMNS, field_column
from tfmeta.corpus.tagged import TaggedSentence
from tfmeta.reports.workbook import write_workbook
from tfmeta.reports.writers import Output
from tfmeta.reports.writers.parts import DECIMALS, csv_lines, tokens


def header(fields: Sequence[str]) -> list[str]:
    return [*COLUMNS, *map(field_column, fields)]


def rows(
    tagged: TaggedSentence,
    fields: Sequence[str],
    text: Callable[[str], str],
    number: Callable[[float], object],
) -> list[tuple[object, ...]]:
    """`text` and `number` turn users' text and a probability into cells."""
    ids = text(tagged.text_id), text(tagged.sentence.id)
    metadata = [text(tagged.metadata.get(field, "")) for field in fields]
    return [
        (*ids, position, text(word), *span, number(p), int(mark), label, text(lemma), *rest, *metadata)
        for position, (word, span, p, mark, label, (lemma, *rest)) in enumerate(tokens(tagged), 1)
    ]


def csv_table(sentences: Iterable[TaggedSentence], output: Output) -> Iterator[str]:
    yield csv_lines([list(map(guard, header(output.fields)))])
    for tagged in sentences:
        yield csv_lines(rows(tagged, output.fields, guard, f"{{:.{DECIMALS}f}}".format))


def xlsx_table(sentences: Iterable[TaggedSentence], output: Output) -> Iterator[bytes]:
    body = chain.from_iterable(rows(tagged, output.fields, guard_apostrophe, float) for tagged in sentences)
    book = io.BytesIO()
    write_workbook(book, {"tokens": chain([header(output.fields)], body)})
    yield book.getvalue()
