import csv
import json
import os

import pytest
from click.testing import CliRunner
from scipy import stats

from tfmeta.cli.main import tfmeta

ESSAYS = {
    "e1": ("Prices M_climb M_in spring .\nRents M_climb too and M_swalow pay .", "Low", "=1+1"),
    "e2": ("Her M_sharp reply M_coloured the day .", "low ", "[/red]"),
    "e3": ("We walk home .", "high", ""),
    "e4": ("A M_bright idea came to me today .", "high", ""),
    "e5": ("Nothing M_moves .", "", ""),
}


def run(*arguments):
    return CliRunner().invoke(tfmeta, ["inspect", *map(str, arguments)], catch_exceptions=False)


def inspect(*arguments):
    return json.loads(run(*arguments, "--json").stdout)


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "essays").mkdir()
    rows = ["txt_id,level,note,prompt_text"]
    for name, (text, level, note) in ESSAYS.items():
        (tmp_path / "essays" / f"{name}.txt").write_text(text)
        rows.append(f"{name},{level},{note},Why do prices climb sharply?")
    (tmp_path / "metadata.csv").write_text("\n".join(rows))
    return tmp_path


def test_every_token_and_mark_is_counted(corpus):
    found = inspect(corpus)
    assert [found[key] for key in ("texts", "sentences", "tokens", "metaphors")] == [5, 6, 34, 8]
    assert (found["source"], found["words"], found["metaphor_types"]) == ("marks", "all", 7)
    assert found["per_100_words"] == pytest.approx(800 / 28)  # six tokens are full stops
    assert found["count_per_text"] == pytest.approx({"mean": 1.6, "sd": stats.tstd([4, 2, 0, 1, 1])})
    assert (found["misspelled"], found["by_pos"]["other"]) == (1, 1)
    assert found["frequent"][0] == {"word": "climb", "count": 2, "in_prompt": True}
    assert [word["word"] for word in found["frequent"] if word["in_prompt"]] == ["climb"]


def test_content_words_alone_are_counted_on_request(corpus):
    found = inspect(corpus, "--words", "content")
    assert (found["words"], found["metaphors"]) == ("content", 7)


def test_rates_are_compared_by_welchs_test_without_missing_values(corpus):
    found = inspect(corpus, "--by", "Level")
    assert {value: group["texts"] for value, group in found["groups"]["level"].items()} == {
        "high": 2,
        "Low": 2,
        "": 1,
    }
    expected = stats.ttest_ind([0, 100 / 7], [400 / 10, 200 / 6], equal_var=False)
    assert (found["tests"]["level"]["statistic"], found["tests"]["level"]["p"]) == pytest.approx(
        tuple(expected)
    )


def test_the_papers_test_on_counts_equals_scipy(corpus):
    test = inspect(corpus, "--by", "level", "--measure", "count", "--test", "student")["tests"]["level"]
    assert (test["statistic"], test["p"]) == pytest.approx(tuple(stats.ttest_ind([0, 1], [4, 2])))


def test_tables_show_values_as_written_and_say_why_there_is_no_test(corpus):
    shown = run(corpus, "--by", "note,level").stdout
    for part in (
        "[/red]",
        "(missing)",
        "climb* 2",
        "note: no test, because",
        "Welch's t-test",
        "high minus Low",
    ):
        assert part in shown


def test_the_csv_has_a_row_per_text_and_replaces_only_its_own_kind(corpus, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    assert [run(corpus, "--out", out).exit_code for _ in range(2)] == [0, 0]
    rows = list(csv.DictReader((out / "texts.csv").read_text("utf-8-sig").splitlines()))
    assert [row["metaphors"] for row in rows] == ["4", "2", "0", "1", "1"]
    assert (rows[0]["text_id"], rows[0]["tokens"], rows[0]["note"]) == ("e1", "12", "'=1+1")
    (out / "texts.csv").write_text("my,own\n")
    assert run(corpus, "--out", out).exit_code == 2
    assert (out / "texts.csv").read_text() == "my,own\n"


def test_an_unlabelled_corpus_has_sizes_but_no_count_of_metaphors(corpus):
    for essay in (corpus / "essays").iterdir():
        essay.write_text(essay.read_text().replace("M_", ""))
    found = inspect(corpus, "--by", "level")
    assert (found["tokens"], found["metaphors"], found["source"]) == (34, None, "unlabelled")
    assert "--model" in run(corpus, "--by", "level", "--out", corpus / "out").stderr


def test_any_number_of_words_is_listed_and_three_groups_are_compared_in_pairs():
    found = inspect("--by", "l1", "--top", "25")
    assert {len(summary["frequent"]) for summary in [found, *found["groups"]["l1"].values()]} == {25}
    assert len(found["tests"]["l1"]["pairs"]) == 3
    shown = run("--by", "l1", "--top", "25").stdout
    last = found["groups"]["l1"]["ARA"]["frequent"][-1]
    assert f"{last['word']} {last['count']}" in shown and "p (Holm)" in shown


def test_an_unknown_field_is_refused(corpus):
    result = run(corpus, "--by", "levle")
    assert result.exit_code == 2
    assert 'Did you mean "level"?' in result.stderr


def test_the_demo_is_called_synthetic_and_needs_no_tensorflow(cli):
    result = cli("inspect", "--by", "l1", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "synthetic" in result.stdout
    assert "Welch's ANOVA" in result.stdout
    assert not {"tensorflow", "keras"} & {line.split("|")[-1].strip() for line in result.stderr.splitlines()}


def test_vuas_totals_hold_the_unannotated_stretch_and_its_rates_do_not(real_data):
    found = inspect(real_data / "vua/vuamc_corpus_train.csv", "--by", "genre")
    assert [found[key] for key in ("texts", "sentences", "tokens")] == [90, 12_109, 181_488]
    assert found["judged_tokens"] == 161_857
    assert sum(group["metaphors"] for group in found["groups"]["genre"].values()) == found["metaphors"]


def test_a_gold_list_gives_content_words_per_100_of_all_words(real_data):
    found = inspect(real_data / "vua/vuamc_corpus_test.csv")
    assert (found["words"], found["metaphors"], found["judged_tokens"]) == ("content", 3_982, 58_359)


def test_a_table_of_texts_is_counted_without_a_model(tmp_path):
    (tmp_path / "survey.csv").write_text(
        "id,answer\nr1,Our hopes faded at last.\nr2,We walked home. It rained.\n"
    )
    counted = json.loads(
        CliRunner().invoke(tfmeta, ["inspect", str(tmp_path / "survey.csv"), "--json"]).stdout
    )
    assert (counted["texts"], counted["sentences"], counted["metaphors"]) == (2, 3, None)
