import pytest

from tfmeta.corpus import read_corpus
from tfmeta.corpus.metadata import field_values, is_numeric, require_fields, short_names
from tfmeta.errors import TfmetaError

CLEAN = "txt_id,l1,score\n007,Español,3.5\n8,Italian,4\n9,Italian,\n"
VALUES = [{"l1": "Español", "score": "3.5"}, {"l1": "Italian", "score": "4"}, {"l1": "Italian", "score": ""}]


@pytest.fixture
def read(write, tmp_path):
    for name in ("007", "8", "9"):
        write(f"essays/{name}.txt", "Hope M_died .\n")

    def read_with(table=None, encoding="utf-8", **options):
        if table:
            write("metadata.csv", table, encoding)
        return read_corpus(tmp_path, **options)

    return read_with


def metadata(corpus):
    return [text.metadata for text in corpus.texts]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    "table",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        "Our essays,,\nExported by,Jo,\n\n" + CLEAN.replace("\n8", "\n,,\n8") + "Total,,7.5\n",
        " L1 , Score ,Test Taker\n Español ,3.5, 7\nItalian,4.0,08\nitalian.,n/a,9.txt\n",
        CLEAN.replace("txt_id", "TOEFL11 ID"),
        CLEAN.replace("txt_id", "Student").replace("\n007", "\nanna,French,1\n007"),
        "Exported by,Jo\n" + CLEAN.replace("txt_id", "Student"),
        CLEAN.replace("\n007", "\n5,French,1\n007") + "8,Italian,4\n",
    ],
)
def test_tables_as_people_save_them(table, encoding, read):
    assert metadata(read(table, encoding)) == VALUES


def test_a_header_that_column_names_may_look_like_a_row(read):
    assert metadata(read(CLEAN.replace("txt_id", "Term 2"), columns={"text_id": "Term 2"})) == VALUES


def test_a_workbook(read, tmp_path, write_xlsx):
    rows = [["Essays"], ["id", "l1", "score"], [7, "Español", 3.5], [8, "Italian", 4], [9, "", ""]]
    write_xlsx(tmp_path / "Metadata.xlsx", [["Notes"]], rows, merged="B4:B5")
    assert metadata(read()) == VALUES


def test_a_table_among_the_essays(read, write):
    write("essays/metadata.csv", CLEAN)
    assert metadata(read()) == VALUES


def test_columns_are_mapped(read):
    corpus = read(CLEAN.replace("l1", "Native Language"), columns={"l1": "native language"})
    assert metadata(corpus) == VALUES


def test_rival_id_columns(read):
    table = "row,taker,l1\n7,9,JPN\n8,8,ITA\n9,7,ARA\n"
    with pytest.raises(TfmetaError, match="'row', 'taker' could each hold the text ids"):
        read(table)
    assert field_values(read(table, columns={"text_id": "taker"}), "l1") == ["ARA", "ITA", "JPN"]
    assert field_values(read(table.replace("taker", "essay id")), "L1") == ["ARA", "ITA", "JPN"]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (CLEAN + "08,French,4\n", "rows 3 and 5 both describe the text 8, and differ in l1"),
        (CLEAN.partition("\n")[2], "no header"),
        (CLEAN.replace("score", "L1"), 'more than one column "l1"'),
        (CLEAN.replace("3.5", "3,5"), "row 2 has more cells"),
        (CLEAN.replace("8,Italian,4", "8,4"), "row 3 has 2 cells"),
    ],
)
def test_ambiguous_tables_are_refused(table, cause, read):
    with pytest.raises(TfmetaError, match=cause):
        read(table)


def test_a_table_of_other_texts_is_ignored_unless_given(read, tmp_path):
    assert metadata(read("id,l1\nx1,ITA\n")) == [{}, {}, {}]
    with pytest.raises(TfmetaError, match="holds ids of the texts"):
        read(metadata_file=tmp_path / "metadata.csv")


def test_required_fields(read):
    bare, full, partial = read(), read(CLEAN), read(CLEAN.replace("8,Italian,4\n", ""))
    require_fields([bare, full], ["l1", "text_id", "text_length"])
    assert field_values(bare, "l1") == ["", "", ""]
    assert field_values(bare, "text_length") == ["3", "3", "3"]
    with pytest.raises(TfmetaError, match=r'metadata.csv has no column "l2".\n.*Did you mean "l1"'):
        require_fields([full], ["l2"])
    with pytest.raises(TfmetaError, match="has no metadata"):
        require_fields([bare], ["l1"])
    with pytest.raises(TfmetaError, match="no row for the text 8"):
        require_fields([partial], ["l1"])


def test_numbers_and_categories():
    assert is_numeric("score", ["3.125", "", "-4"], ())
    assert not is_numeric("score", ["3", "4"], ["score"])
    assert not is_numeric("text_id", ["3", "4"], ())
    assert not is_numeric("level", ["A1", "B2", "3"], ())
    assert not is_numeric("score", ["", ""], ())


@pytest.mark.parametrize("odd", ["1,234", "1.234", "about 300", "inf"])
def test_an_odd_value_among_numbers_is_refused(odd):
    with pytest.raises(TfmetaError, match=f"but also '{odd}'"):
        is_numeric("words", ["310", odd, "950"], ())


def test_long_values_get_distinct_short_names():
    opening = "Do you agree or disagree with this claim? "
    names = short_names([opening + "Cars will vanish.", opening + "Facts matter.", "P1"])
    assert list(names.values()) == ["[1] Do you agree or disagree…", "[2] Do you agree or disagree…", "P1"]


@pytest.mark.parametrize(
    ("field", "values", "expected"),
    [
        ("question", [1, 2, 3, 4, 5, 6] * 9, False),
        ("question", [1.0, 2.0, ""] * 9, False),
        ("Prompt", range(101, 140), False),
        ("writer_id", range(5000, 5040), False),
        ("year", [2019, 2020, 2021] * 9, True),
        ("age", range(18, 60), True),
        ("score", [2.5, 3, 3.5] * 9, True),
        ("text_length", [10, 12] * 9, True),
    ],
)
def test_numbers_that_name_groups_are_categories_unless_told_otherwise(field, values, expected):
    values = list(map(str, values))
    assert is_numeric(field, values) == expected
    assert is_numeric(field, values, numbers=[field]) and not is_numeric(field, values, categories=[field])
