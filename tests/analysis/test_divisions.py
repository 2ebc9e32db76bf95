import numpy as np
import pytest

from tfmeta.analysis.divisions import MAX_TREND_POINTS, divide
from tfmeta.errors import TfmetaError


@pytest.mark.parametrize(
    "values",
    [
        ["2001", "1999", "2010"],
        ["2001-01-13", "1999-12-01 09:30:00", "2010-02-03"],
        ["13/01/2001", "01/12/1999", "03/02/2010"],
        ["1/13/2001", "12/1/1999", "2/3/2010"],
        ["13 January 2001", "1 December 1999", "3 February 2010"],
    ],
)
def test_numbers_and_dates_make_a_scale(make_corpus, values):
    division = divide(make_corpus(["a"] * 4, when=[*values, ""]), "when")
    assert list(division.groups.values()) == [[1], [0], [2]] and np.isnan(division.positions[3])


def test_names_two_numbers_and_declared_categories_make_groups(make_corpus):
    corpus = make_corpus(["a"] * 3, name="xyz", two=[1990, 2020, 1990], year=[1990, 2000, 2010])
    assert all(divide(corpus, field, ["year"]).positions is None for field in ("name", "two", "year"))


def test_dates_that_can_be_read_in_two_ways_are_refused(make_corpus):
    with pytest.raises(TfmetaError, match="day or the month first"):
        divide(make_corpus(["a"] * 3, day=["01/02/2020", "03/04/2020", "05/06/2020"]), "day")


def test_many_values_are_plotted_in_ranges(make_corpus):
    groups = divide(make_corpus(["a"] * 120, year=range(1900, 2020)), "year").groups
    assert len(groups) == MAX_TREND_POINTS and groups["1900 to 1901"] == [0, 1]
