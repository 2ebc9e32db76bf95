import pytest
from python_calamine import CalamineWorkbook

from tfmeta.errors import TfmetaError
from tfmeta.reports import workbook


def test_text_stays_text_and_numbers_stay_numbers(tmp_path):
    texts = ["=1+1", "007", "1/2", "TRUE", "https://example.org", "<r><b/></r>", "a\x1bb", "_x0041_", "é"]
    workbook.write_workbook(tmp_path / "a.xlsx", {"one": [texts], "two": [["n"], [3, 0.5, None, True]]})
    book = CalamineWorkbook.from_path(tmp_path / "a.xlsx")
    assert book.get_sheet_by_name("one", load_merged_cells=False).to_python() == [texts]
    assert book.get_sheet_by_name("two", load_merged_cells=False).to_python()[1] == [3, 0.5, "", 1]


@pytest.mark.parametrize(
    ("rows", "cause"), [([["a"]] * 3, "2 rows"), ([["a" * 40_000]], "32,767 characters")]
)
def test_what_does_not_fit_is_refused(rows, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_ROWS", 2)
    with pytest.raises(TfmetaError, match=cause):
        workbook.write_workbook(tmp_path / "a.xlsx", {"one": rows})
