"""How a metadata field divides texts: into groups, or along a scale of numbers or dates."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from tfmeta.corpus.metadata import field_values, is_numeric
from tfmeta.corpus.model import Corpus
from tfmeta.errors import TfmetaError
from tfmeta.scoring.groups import texts_by_value

MIN_TREND_VALUES = 3
MAX_TREND_POINTS = 60
DATE_FORMATS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y-%m", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y"),
    *("%d-%m-%Y", "%m-%d-%Y", "%d %B %Y", "%d %b %Y", "%d-%b-%Y", "%B %d, %Y", "%b %d, %Y", "%B %Y", "%b %Y"),
)
TIME_OF_DAY = re.compile(r"[T ]\d\d?:\d\d.*")


@dataclass(frozen=True)
class Division:
    field: str
    # The indexes of the texts with each value; "" is the missing one. On a scale, a value can be a range.
    groups: dict[str, list[int]]
    # For a scale: each text's place on it, which is NaN if its value is missing.
    positions: np.ndarray | None = None


def divide(corpus: Corpus, field: str, categories: Collection[str] = ()) -> Division:
    """Numbers and dates make a scale, unless the field is one of `categories` or has only two values."""
    groups = texts_by_value(corpus, field)
    values = [value for value in groups if value]
    if len(values) < MIN_TREND_VALUES or field in categories:
        return Division(field, groups)
    is_number = is_numeric(field, field_values(corpus, field))
    places = [float(value) for value in values] if is_number else _days(field, values)
    if places is None or len(set(places)) < MIN_TREND_VALUES:
        return Division(field, groups)
    positions = np.full(len(corpus.texts), np.nan)
    for value, place in zip(values, places, strict=True):
        positions[groups[value]] = place
    points = {}
    for indexes in np.array_split(np.argsort(places), min(len(places), MAX_TREND_POINTS)):
        members = [values[index] for index in indexes]
        name = members[0] if len(members) == 1 else f"{members[0]} to {members[-1]}"
        points[name] = [text for value in members for text in groups[value]]
    return Division(field, points, positions)


def _days(field: str, values: list[str]) -> list[float] | None:
    """Return the day that each value names, or None if they are not all dates."""
    dates = [TIME_OF_DAY.sub("", value) for value in values]
    readings = set()
    for form in DATE_FORMATS:
        with suppress(ValueError):
            readings.add(tuple(float(datetime.strptime(date, form).toordinal()) for date in dates))
    if len(readings) > 1:
        raise TfmetaError(
            f'The dates of the field "{field}", such as {dates[0]}, could have the day or the month first. '
            "Write them as in 2024-01-31."
        )
    return list(readings.pop()) if readings else None
