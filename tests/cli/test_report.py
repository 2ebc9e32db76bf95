import csv
import json
from dataclasses import replace

import pytest
from click.testing import CliRunner

import tfmeta
from tests.saved_output import MARKUP, save, sentence, speeches
from tfmeta.cli.main import tfmeta as command
from tfmeta.texts.tables import read_sheets

TABLES = ["metaphors", "lemmas", "domains", "keyness", "texts"]


def run(*arguments):
    return CliRunner().invoke(command, ["report", *map(str, arguments)], catch_exceptions=False)


def read_csv(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return save(tmp_path_factory.mktemp("saved") / "speeches.jsonl", speeches())


@pytest.fixture(scope="module")
def written(saved, tmp_path_factory):
    out = tmp_path_factory.mktemp("findings")
    done = run(saved, "--by", "Party,year,note", "--sample", 80, "--out", out, "--json")
    return out, json.loads(done.stdout)


def test_rates_count_words_and_groups_have_their_own(written):
    summary, tagged = written[1], list(speeches())
    words = sum(any(map(str.isalnum, word)) for each in tagged for word in each.sentence.words)
    rate = summary["rate"]
    assert rate["low"] < rate["estimate"] < rate["high"]
    assert rate["estimate"] == pytest.approx(100 * sum(sum(each.metaphors) for each in tagged) / words)
    doves, hawks = (group["rate"]["estimate"] for group in summary["groups"]["party"].values())
    assert summary["differences"]["party"][0]["estimate"] == pytest.approx(doves - hawks)


def test_the_planted_differences_and_no_others_are_key(written):
    summary = written[1]
    key = {field: {(row["item"], row["group"]) for row in rows} for field, rows in summary["key"].items()}
    assert key == {
        "party": {("FIGHT", "Hawks"), ("fight", "Hawks")},
        "year": {("PLANT", "rising"), ("blossom", "rising")},
        "note": set(),
    }
    assert "year" not in summary["groups"] and summary["trends"]["year"]["last"] == "2005"
    assert summary["untested"] == {"note": "it needs two groups of at least two texts"}


def test_the_files_and_python_have_the_same_tables_and_text_stays_text(written, saved):
    out, found = written[0], tfmeta.report(saved, by=["party", "year", "note"])
    book = dict(
        zip(TABLES, ([row for _, row in rows] for rows in read_sheets(out / "report.xlsx")), strict=True)
    )
    assert list(found.tables) == TABLES and found.summary == written[1]
    for name, table in found.tables.items():
        header, *rows = book[name]
        in_csv = read_csv(out / f"{name}.csv")
        assert header == list(table) == list(in_csv[0]) and len(rows) == len(in_csv) == len(table[header[0]])
    row = next(row for row in read_csv(out / "metaphors.csv") if row["word"] == "shines")
    assert (row["left"], row["note"]) == (f"'=1+1 {MARKUP} שלום 😀 ", "'=SUM(A1)")
    assert (row["lemma"], row["domain"], row["probability"], row["position"]) == (
        "shine",
        "LIGHT",
        "0.9",
        "5",
    )
    assert "=SUM(A1)" in book["texts"][1]
    fight = next(row for row in read_csv(out / "domains.csv") if row["domain"] == "FIGHT")
    assert (fight["count"], fight["texts"], fight["lemmas"]) == ("80", "16", "fight")


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_every_format_of_saved_output_gives_the_same_report(written, tmp_path, ending):
    path = save(tmp_path / f"saved.{ending}", speeches())
    assert tfmeta.report(path, by="party,year,note").summary == written[1]


def test_a_folder_stands_for_the_saved_output_in_it(written, saved):
    assert tfmeta.report(saved.parent, by="party,year,note").summary == written[1]


def test_a_topic_keeps_its_sentences_and_is_compared_with_the_rest(saved):
    found = tfmeta.report(saved, about="econom*,whale")
    about = found.summary["about"]
    assert set(found.tables["metaphors"]["word"]) == {"flooded"} and found.summary["rate"]["estimate"] == 25
    assert [row["item"] for row in about["domains"] if row["key"]] == ["WATER"]
    assert "No sentence mentions “whale”." in found.findings
    assert tfmeta.report(saved, about="flood").summary["about"]["domains"] == []


def test_a_labelled_corpus_needs_no_model_and_a_label_overrules_a_saved_mark(tmp_path):
    summary = tfmeta.report(tfmeta.read_corpus()).summary
    assert (summary["source"], summary["metaphors"]) == ("marks", (tfmeta.read_corpus().labels == 1).sum())
    first, second = (sentence("a", number, "Hope M_faded", {}) for number in (1, 2))
    first = replace(first, sentence=replace(first.sentence, labels=(1, 0)))
    found = tfmeta.report(save(tmp_path / "a.jsonl", [first, second]))
    assert (found.summary["source"], found.tables["metaphors"]["word"]) == ("predicted", ["Hope", "faded"])


@pytest.mark.parametrize("line", ["Hope M_faded .", "Nothing happened ."])
def test_a_single_text_gets_a_report_without_tests(tmp_path, line):
    tagged = [sentence("a", number, text, {"year": "1"}) for number, text in enumerate([line] * 6 + ["No"])]
    done = run(save(tmp_path / "a.jsonl", tagged), "--by", "year", "--about", ".", "--out", tmp_path / "out")
    assert done.exit_code == 0 and "There is no test by year" in done.stdout and "interval" not in done.stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--by", "pary"], 'Did you mean "party"?'),
        (["--about", "whale"], 'mentions "whale"'),
        (["--words", "all"], "Tag the texts again"),
        (["--set", "categories=year"], "Add it to --by"),
        (["--no-bundled-domains"], "needs a table of your own"),
    ],
)
def test_a_wrong_call_writes_nothing(saved, tmp_path, options, message):
    done = run(saved, *options, "--out", tmp_path / "out")
    assert done.exit_code == 2 and message in done.stderr and not (tmp_path / "out").exists()


def test_a_table_that_is_too_long_for_a_sheet_is_still_a_csv_file(saved, tmp_path, monkeypatch):
    monkeypatch.setattr("tfmeta.reports.corpus.files.MAX_ROWS", 100)
    tfmeta.report(saved).save(tmp_path)
    ((_, note),) = read_sheets(tmp_path / "report.xlsx")[0]
    assert "metaphors.csv" in note[0] and len(read_csv(tmp_path / "metaphors.csv")) > 100


def test_a_damaged_prediction_is_refused(saved, tmp_path):
    (tmp_path / "a.jsonl").write_text(saved.read_text("utf-8").replace("0.9", "null", 1), "utf-8")
    assert "damaged" in run(tmp_path / "a.jsonl", "--out", tmp_path).stderr


def test_no_earlier_report_sample_or_input_is_lost(written, saved, tmp_path):
    out = written[0]
    assert "Add --overwrite" in run(saved, "--out", out).stderr
    assert "never replaced" in run(saved, "--out", out, "--overwrite", "--sample", 5).stderr
    own = tmp_path / "domains.csv"
    own.write_text("lemma,domain\nfight,BOXING\n")
    assert "is an input" in run(saved, "--domains", own, "--out", tmp_path, "--overwrite").stderr
    done = run(saved, "--domains", own, "--no-bundled-domains", "--out", tmp_path / "out", "--json")
    assert json.loads(done.stdout)["domains"] == {"BOXING": 80}


def review(rows, path, done):
    """The reviewer agrees with the model, except that "fight" is literal, and labels some sentences."""
    ids = list(dict.fromkeys((row["text_id"], row["sentence_id"]) for row in rows))
    kept = {ids[number] for number in done}
    with path.open("w", encoding="utf-8", newline="") as stream:
        table = csv.DictWriter(stream, list(rows[0]))
        table.writeheader()
        for row in sorted(rows, key=lambda row: row["token"]):
            label = int(row["metaphor"] == "1" and row["token"] != "fight")
            table.writerow(row | {"label": label if (row["text_id"], row["sentence_id"]) in kept else ""})
    return path


@pytest.mark.parametrize("done", [80, 60])
def test_a_sample_that_is_corrected_from_its_top_corrects_the_rates(written, saved, tmp_path, done):
    out, plain = written
    path = review(read_csv(out / "sample.csv"), tmp_path / "review.csv", range(done))
    summary = json.loads(run(saved, "--by", "party", "--reviewed", path, "--out", tmp_path, "--json").stdout)
    truth = 100 * (plain["metaphors"] - 80) / plain["word_count"]
    assert summary["rate"]["low"] < truth < summary["rate"]["high"] < plain["rate"]["estimate"]
    assert (summary["reviewed_sentences"], summary["uncorrected_rate"]) == (done, plain["rate"])
    assert plain["differences"]["party"][0]["p"] < 0.05 < summary["differences"]["party"][0]["p"]
    assert "prediction-powered" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("done", "message"),
    [([*range(10), *range(11, 50)], "but not skip one"), (range(10), "at least 20"), ([], "has no labels")],
)
def test_an_unfinished_review_is_refused(written, saved, tmp_path, done, message):
    path = review(read_csv(written[0] / "sample.csv"), tmp_path / "review.csv", done)
    with pytest.raises(tfmeta.TfmetaError, match=message):
        tfmeta.report(saved, reviewed=path)


@pytest.mark.parametrize(
    ("picked", "message"),
    [
        (None, "not known to be a random sample"),
        ({"method": "uncertain"}, "not picked at random"),
        ({"method": "random", "seed": 7}, "not known to be a random sample"),
        ({"method": "random", "population": 99}, "the 560 sentences"),
        ({"method": "random", "population": 560}, None),
    ],
)
def test_other_sentences_count_only_with_a_record_that_fits(saved, tmp_path, picked, message):
    lines = [json.loads(line) | {"picked": picked} for line in saved.read_text("utf-8").splitlines()[::11]]
    for token in (token for line in lines for token in line["tokens"]):
        token["label"] = int(token["metaphor"])
    path = tmp_path / "review.jsonl"
    path.write_text("\n".join(map(json.dumps, lines)))
    if message:
        with pytest.raises(tfmeta.TfmetaError, match=message):
            tfmeta.report(saved, reviewed=path)
    else:
        assert tfmeta.report(saved, reviewed=path).summary["reviewed_sentences"] == len(lines)


def test_the_precision_reaches_the_model(tmp_path):
    text = "Refugees flooded the city. Their hopes were a thin thread, and the winter ate at it."
    (tmp_path / "story.txt").write_text(text)
    run(tmp_path / "story.txt", "--model", "bundled", "--precision", "float32", "--out", tmp_path / "out")
    found = [float(row["probability"]) for row in read_csv(tmp_path / "out" / "metaphors.csv")]

    def marked(precision):
        sentences = tfmeta.load(precision=precision).tag(text)
        pairs = (pair for each in sentences for pair in zip(each.probabilities, each.metaphors, strict=True))
        return [round(probability, 4) for probability, mark in pairs if mark]

    assert found == marked("float32") != marked("int8")
