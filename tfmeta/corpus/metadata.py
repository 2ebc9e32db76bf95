"""The fields of a corpus's texts, as models and reports use them."""

import re
import textwrap
from collections.abc import Collection, Iterable, Sequence

from tfmeta.corpus.model import Corpus, Text
from tfmeta.errors import TfmetaError, some, suggest
from tfmeta.limits import check_field_values
from tfmeta.texts.tables import column_name

TEXT_ID, TEXT_LENGTH = "text_id", "text_length"
NUMBER = re.compile(r"[+-]?([0-9]{1,30}(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-2]?[0-9])?")
NUMBER_WITH_SEPARATORS = re.compile(r"[+-]?[0-9]{1,3}([,. ][0-9]{3})+([.,][0-9]+)?")
NO_NUMBER = {"n/a", "na", "#n/a", "nan", "null", "none", "-", "?"}
CODE, MAX_CODES = re.compile(r"[0-9]{1,3}(\.0)?"), 12
GROUP_FIELD = re.compile(
    r"(.+_)?(id|code|prompt|topic|task|l1|language|genre|group|school|author|speaker)(_(no|num|number))?"
)
MAX_NAME_LENGTH = 32


def text_value(text: Text, field: str) -> str:
    """Return one text's value, trimmed, or "" if it is missing."""
    name = column_name(field)
    if name == TEXT_ID:
        return text.id
    if name == TEXT_LENGTH and name not in text.metadata:
        return str(sum(len(sentence.words) for sentence in text.sentences))
    return text.metadata.get(field, text.metadata.get(name, "")).strip()


def field_values(corpus: Corpus, field: str) -> list[str]:
    """Return each text's value. A field that the corpus lacks is missing in every text."""
    return [text_value(text, field) for text in corpus.texts]


def field_names(corpus: Corpus) -> list[str]:
    """Return the corpus's fields, without the built-in `text_id` and `text_length`."""
    names = dict.fromkeys(name for text in corpus.texts for name in text.metadata)
    return [name for name in names if name not in (TEXT_ID, TEXT_LENGTH)]


def require_fields(corpora: Sequence[Corpus], fields: Iterable[str]) -> None:
    """Refuse a field that no corpus has, and a text without a row in a table that has the field."""
    for field in fields:
        name = column_name(field)
        holders = [corpus for corpus in corpora if name in map(column_name, field_names(corpus))]
        if not holders and name not in (TEXT_ID, TEXT_LENGTH):
            raise unknown_field(corpora, field)
        for corpus in holders:
            if absent := [text.id for text in corpus.texts if not {name, field} & text.metadata.keys()]:
                raise TfmetaError(
                    f"{corpus.metadata_source or corpus.name} has no row for the text {some(absent)}. "
                    f'Add a row for each text; its cell for "{field}" may be empty.'
                )
        check_field_values(len({value for corpus in corpora for value in field_values(corpus, field)}), field)


def unknown_field(corpora: Sequence[Corpus], field: str) -> TfmetaError:
    names = list(dict.fromkeys(name for corpus in corpora for name in field_names(corpus)))
    hint = suggest(field, [*names, TEXT_ID, TEXT_LENGTH])
    if not names:
        return TfmetaError(
            f'There is no field "{field}": {some(corpus.name for corpus in corpora)} has no metadata. '
            f"Put a metadata.csv that names its texts beside it, or use --metadata-file.{hint}\n"
            "A corpus's own further columns become fields only if it also has a column text_id."
        )
    sources = dict.fromkeys(
        corpus.metadata_source or corpus.name for corpus in corpora if field_names(corpus)
    )
    return TfmetaError(
        f'{some(sources)} has no column "{field}".\nIts columns are: {some(names, 30)}.'
        f"{hint or f' Map one with --column {field}=HEADER.'}"
    )


def is_numeric(
    field: str, values: Iterable[str], categories: Collection[str] = (), numbers: Collection[str] = ()
) -> bool:
    """Tell a quantity from a category. Numbers with something else among them could be either."""
    if column_name(field) in (TEXT_ID, *map(column_name, categories)):
        return False
    present = [value for value in values if value]
    others = [value for value in present if not NUMBER.fullmatch(value)] or possible_thousands(present)
    if others and 2 * sum(not NUMBER_WITH_SEPARATORS.fullmatch(value) for value in others) < len(present):
        raise TfmetaError(
            f'The field "{field}" holds numbers, but also {some(map(repr, dict.fromkeys(others)), 3)}. '
            f"Write plain numbers such as 1234 or 1.5, or leave the cell empty, "
            f"or make the field a category with --set categories={field}."
        )
    if column_name(field) in map(column_name, numbers) and others:
        raise TfmetaError(f'The field "{field}" cannot be a number: it holds {some(map(repr, others), 1)}.')
    if column_name(field) in (TEXT_LENGTH, *map(column_name, numbers)):
        return bool(present) and not others
    return bool(present) and not others and not are_codes(field, present)


def are_codes(field: str, numbers: list[str]) -> bool:
    """Tell whether numbers name groups, as prompts 1 to 6 do: by the field's name, or as a few recur."""
    distinct = set(numbers)
    if GROUP_FIELD.fullmatch(column_name(field)):
        return True
    return len(distinct) <= min(MAX_CODES, len(numbers) / 2) and all(map(CODE.fullmatch, distinct))


def possible_thousands(numbers: list[str]) -> list[str]:
    """Beside 310 and 950, 1.234 is more likely over a thousand than near one."""
    pointed = [number for number in numbers if "." in number]
    if all(re.fullmatch(r"[1-9][0-9]{0,2}\.[0-9]{3}", number) for number in pointed):
        largest = max((float(number) for number in numbers if "." not in number), default=0)
        return [number for number in pointed if 10 * float(number) < largest]
    return []


def short_names(values: Iterable[str]) -> dict[str, str]:
    """Return a distinct name for each value that fits a report, such as the first words of a prompt."""
    distinct = sorted(set(values))
    names = {value: value for value in distinct}
    for number, value in enumerate((value for value in distinct if len(value) > MAX_NAME_LENGTH), 1):
        names[value] = f"[{number}] {textwrap.wrap(value, MAX_NAME_LENGTH - 6)[0]}…"
    return names
