import json

import pytest

from tfmeta import TfmetaError
from tfmeta.corpus.sources import read_texts

A, B = "Debts grew, and we sank.", "The town held its breath."
EXPECTED = {"r1": (A, {"age": "31"}), "r2": (B, {"age": "4"})}


def read(*paths, **options):
    def typed(sentences):
        return (
            " ".join(word for each in sentences for word in each.words).replace(" ,", ",").replace(" .", ".")
        )

    return {text.id: (typed(sentences), text.metadata) for text, sentences in read_texts(paths, **options)}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", f'id,age,text\nr1,31,"{A}"\nr2,4,{B}\n'),
        ("a.csv", f"Survey of 2020;;\r\n\r\nResponseId;Age;What happened?\r\nr1;31.0;{A}\r\n;;\r\nr2; 4;{B}"),
        ("a.tsv", f"\tQ7\tage\tparticipant\n0\t{A}\t31\tr1\n1\t{B}\t4\tr2\n"),
        (
            "a.jsonl",
            f'{{"text_id": "r1", "body": "{A}", "age": 31}}\n\n'
            f'{{"text_id": "r2", "body": "{B}", "meta": {{"age": 4}}}}',
        ),
    ],
)
def test_the_columns_are_found(name, content, write):
    assert read(write(name, content)) == EXPECTED


def test_a_workbook_with_a_sheet_of_notes(tmp_path, write_xlsx):
    notes = [["about"], ["Collected in the spring of 2020."]]
    rows = [["Survey"], ["id", "age", "answer"], ["r1", 31, A], ["r2", 4, B]]
    assert read(write_xlsx(tmp_path / "a.xlsx", notes, rows)) == EXPECTED


def test_rows_are_numbered_without_ids_and_empty_ones_are_named(write, caplog):
    assert read(write("a.csv", f"text\n{A}\n{B}\n")) == {"1": (A, {}), "2": (B, {})}
    found = read(write("b.csv", f"id;answer\np1;{A}\np2;\np1;{B}\n"))
    assert found == {"1": (A, {"id": "p1"}), "3": (B, {"id": "p1"})} and "no text in row 3" in caplog.text


def test_a_repeated_prompt_and_a_label_are_metadata(write):
    path = write("a.csv", f"task;Q1;label\nTell us about your year;{A};1\nTell us about your year;{B};0\n")
    assert read(path)["2"] == (B, {"task": "Tell us about your year", "label": "0"})


def test_column_decides(write):
    path = write("a.csv", f"user_id;post_id;Before;After\nu1;p1;{A};{B}\nu2;p2;{B};{A}\n")
    with pytest.raises(TfmetaError, match=r"'Before', 'After' could each hold the texts.*--column text="):
        read(path)
    with pytest.raises(TfmetaError, match=r"'user_id', 'post_id' could each hold the text ids"):
        read(path, columns={"text": "after"})
    found = read(path, write("b.txt", A), columns={"text": "after", "text_id": "post_id", "who": "user_id"})
    assert (found["p1"], found["b"]) == ((B, {"before": A, "who": "u1"}), (A, {}))


def test_a_row_past_a_limit_costs_only_itself(write):
    errors = []
    found = read(write("a.csv", f"id,text\nr1,{'x' * 3000}\nr2,{B}\n"), on_unreadable=errors.append)
    assert found == {"r1": ("", {}), "r2": (B, {})} and "text r1" in str(*errors)


def test_a_metadata_table_adds_fields(write):
    write("metadata.csv", "id,l1\nr1,ITA\n")
    assert read(write("a.csv", f"id;age;text\nr1;31;{A}\n")) == {"r1": (A, {"age": "31", "l1": "ITA"})}


def test_offsets_point_into_the_cell(write):
    cell = '  We said "no".\r\nThen we sank. ' + "Again. " * 20_000
    table = 'id,text\r\na,"{}"\r\n'.format(cell.replace('"', '""'))
    for path in write("a.csv", table), write("a.jsonl", json.dumps({"text": cell})):
        [(_, sentences)] = read_texts([path])
        assert all([cell[start:end] for start, end in each.spans] == list(each.words) for each in sentences)


@pytest.mark.parametrize(
    ("name", "content", "columns", "cause"),
    [
        ("a.csv", f"r1;{A}\nr2;{B}\n", {}, "no header"),
        ("a.csv", f"{B}\n{B[:-1]} again\n", {}, "no header"),
        ("a.csv", f"title;answer\n{A};not much\n{B};a lot\n", {}, "could each hold the texts"),
        ("a.csv", "id,age\nr1,31\n", {}, "--column text=HEADER"),
        ("a.csv", f"id,text\nr1,{A}\nr2,{B}\nr3,{B}\n", {}, "row 2 has more cells"),
        ("a.csv", f"id,answer\nr1,{B}\n", {"text": "anser"}, 'Did you mean "answer"'),
        ("a.csv", f"id,text\nr1,{B}\n", {"l1": "language"}, 'no column "language"'),
        ("a.csv", f"id,text\nr1,{B}\nr1,{B}!\n", {"text_id": "id"}, "row 3 repeats the id 'r1'"),
        ("a.jsonl", f'"{B}"', {}, "line 1 is not an object"),
        ("a.txt", B, {"text": "answer"}, "needs a table of texts"),
    ],
)
def test_refusals_name_the_cause(name, content, columns, cause, write):
    with pytest.raises(TfmetaError, match=cause):
        read(write(name, content), columns=columns)
