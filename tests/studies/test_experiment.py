import csv
import json
from contextlib import nullcontext
from pathlib import Path

import pytest
from click.testing import CliRunner

from tfmeta.cli.experiment import command
from tfmeta.errors import TfmetaError
from tfmeta.notices import NoticeFilter
from tfmeta.reports.study.findings import findings
from tfmeta.studies import experiment, running
from tfmeta.studies.analysis import analyse
from tfmeta.studies.planning import plan_study
from tfmeta.studies.results import open_results

EXPERIMENTS = Path(__file__).parents[2] / "experiments"
HOSTILE = "=[bold]<i>$x_1$ & 100%"
PLANTED = f"""
folds = 2
[corpora.essays]
[recipe]
epochs = 12
validation_share = 0
threshold = 0.5
ensemble = 1
lstm_units = 16
embedding_size = 8
similarity = false
[conditions.none]
[conditions."{HOSTILE}"]
metadata = ["group"]
[conditions.same]
"""


@pytest.fixture(scope="module")
def planted(essays, workers, tmp_path_factory):
    home = tmp_path_factory.mktemp("planted")
    (home / "planted.toml").write_text(PLANTED)
    arguments = ["planted.toml", "--data", f"essays={essays}"]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)
        patch.setattr("sys.argv", ["tfmeta", "experiment", *arguments])
        patch.setattr(running, "start_workers", lambda *options: nullcontext(workers))
        done = CliRunner().invoke(command, arguments, catch_exceptions=False)
    assert done.exit_code == 0, done.stderr
    return done.stdout, next(home.glob("runs/planted/study-*"))


def test_a_planted_effect_is_found(planted):
    stdout, folder = planted
    results = json.loads((folder / "results.json").read_text())
    rows = {row["condition"]: row["comparison"] for row in results["rows"]}
    assert rows[HOSTILE]["low"] > 0.05
    assert rows[HOSTILE]["p_holm"] < 0.05
    assert rows["same"]["p_holm"] == 1
    assert rows["none (other seeds)"]["p_holm"] is None
    assert results["command"].startswith("tfmeta experiment planted.toml --data essays=")
    assert f'"{HOSTILE}" is better than "none"' in stdout
    assert 'no other difference from "none" was detectable' in stdout
    assert 'new seeds alone changed "none"' in stdout


def test_a_difference_that_fails_only_the_correction_is_stated_with_its_figures(planted, monkeypatch):
    stdout, folder = planted
    assert "may be" not in stdout.lower()
    monkeypatch.setattr("tfmeta.studies.analysis.holm", lambda values: [0.2] * len(values))
    lines = findings(analyse(open_results(folder)))
    assert f'"{HOSTILE}" may be better than "none": +' in lines[0] and "corrected p of 0.2" in lines[0]
    assert 'no other difference from "none"' in lines[1] and lines[-1].startswith('"May be" marks')


def test_names_stay_text_in_every_report(planted):
    _, folder = planted
    page = (folder / "report.html").read_text()
    assert "<i>" not in page
    assert "=[bold]&lt;i&gt;$x_1$ &amp; 100%" in page
    assert "<mark>bright</mark>" in page
    assert "http" not in page
    assert (
        r"={[}bold{]}\textless{}i\textgreater{}\$x\_1\$ \& 100\% & " in (folder / "results.tex").read_text()
    )
    rows = list(csv.DictReader((folder / "results.csv").read_text("utf-8-sig").splitlines()))
    assert rows[1]["condition"] == f"'{HOSTILE}"


class Planned(Exception):
    pass


@pytest.fixture
def plan(monkeypatch):
    """Run the command up to the point where it would train, and return its plan."""

    def stop(study, corpora, **options):
        raise Planned(plan_study(study, corpora, "", NoticeFilter()))

    monkeypatch.setattr(experiment, "run_study", stop)

    def run(*arguments):
        try:
            return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False).stderr
        except Planned as planned:
            return planned.args[0]

    return run


def names(plan):
    return [condition.name for condition in plan.record.conditions]


def test_the_metadata_file_expands_over_the_fields(plan):
    file = EXPERIMENTS / "metadata.toml"
    fields = ["prompt", "l1", "proficiency", "text_length", "all"]
    by_text = plan(file)
    varied = [f"{field}/{entry}" for field in fields for entry in ("word", "sentence")]
    assert names(by_text) == ["none", *varied, "none (other seeds)"]
    assert len(by_text.runs) == 12 * 3 * 10
    assert any("--split sentence" in caveat for caveat in by_text.record.caveats)
    assert "text_id/word" in names(plan(file, "--split", "sentence", "--seeds", 1))
    assert names(plan(file, "--metadata", "l1", "--no-noise")) == ["none", "l1/word", "l1/sentence"]
    assert names(plan(file, "--only", "all/*", "--seeds", 1)) == ["none", "all/word", "all/sentence"]


def test_the_ordering_file_splits_the_demo_in_two(plan):
    planned = plan(EXPERIMENTS / "ordering.toml", "--data", "demo", "--seeds", 1)
    first, second = ({text.id for text in one.corpus.texts} for one in planned.folded.values())
    assert first and second and first.isdisjoint(second)
    assert [corpus.base for corpus in planned.record.corpora] == ["first", "second"]
    runs = {run.label: run for run in planned.runs}
    forward, backward = (
        runs[f"{name}/sequential, seed 0, fold 1"] for name in ("first-second", "second-first")
    )
    assert [part.tolist() for part in forward.train] == [part.tolist() for part in backward.train[::-1]]
    assert len(planned.runs) == 7 * 10


def test_the_ablation_has_one_held_out_set(plan):
    planned = plan(EXPERIMENTS / "ablation.toml", "--seeds", 1, "--epochs", 2)
    assert len(planned.runs) == 13
    assert len({run.test.tobytes() for run in planned.runs}) == 1
    assert {run.recipe.epochs for run in planned.runs} == {2}


def test_the_benchmark_trains_each_model_once_for_all_its_test_sets(plan):
    planned = plan(EXPERIMENTS / "benchmark.toml", "--data", "demo")
    assert len(planned.runs) == 3 * 2 * 3 + 1
    fast, gao = (
        next(run for run in planned.runs if run.label == f"{name}, seed 0") for name in ("fast", "fast/gao")
    )
    sizes = {name: len(one.corpus.sentences) for name, one in planned.folded.items()}
    assert len(fast.test) == sum(sizes.values()) - sizes["gao-test"] and fast.valid is None
    assert len(gao.test) == sizes["gao-test"] and len(gao.valid)
    assert [corpus.base for corpus in planned.record.tested] == ["fast", "fast/gao", "fast", "fast", "fast"]
    assert not planned.record.published and any("LCC's training set" in one for one in planned.record.caveats)
    assert names(plan(EXPERIMENTS / "benchmark.toml", "--data", "demo", "--only", "kumar")) == [
        "fast",
        "kumar",
    ]
    with pytest.raises(TfmetaError, match="tfmeta fetch vua"):
        plan(EXPERIMENTS / "benchmark.toml")


@pytest.mark.parametrize(("file", "runs"), [("kumar-gao.toml", 2), ("attention.toml", 6)])
def test_the_other_files_can_be_planned(plan, file, runs):
    assert len(plan(EXPERIMENTS / file, "--data", "demo", "--seeds", 1).runs) == runs


FIXED = "[corpora.a]\n[corpora.b]\nuse = 'test'\ndata = 'demo'\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fold = 3\n[corpora.a]\n[conditions.x]", 'unknown key "fold". Did you mean "folds"'),
        ("folds = 1\n[corpora.a]\n[conditions.x]", 'no valid "folds"'),
        ("[corpora.a]", 'no valid "conditions"'),
        ("[corpora.a]\n[conditions.x]\nepoch = 1", 'condition "x" .* Did you mean "epochs"'),
        ("[corpora.a]\n[recipe]\nepochs = 0\n[conditions.x]", r"\[recipe\] .* cannot have epochs"),
        ("[corpora.a]\n[corpora.b]\n[conditions.x]", "--data b=PATH"),
        ("[corpora.a]\n[conditions.x]\ntrain = ['c']", 'no corpus "c"'),
        ("[corpora.a]\nbase = 'y'\n[conditions.x]", 'no condition "y"'),
        ("[corpora.a]\n[conditions.x]\n[conditions.y]\nmetadata = ['genre']", 'condition "y": .* "genre"'),
        ("[corpora.a]\n[conditions.x]\nseed = 4", "changes seed"),
        ("[corpora.a]\n[conditions.x]\neach.epochs = [1, 2]", 'two conditions named "x"'),
        ("[corpora.a]\n[conditions.x]\n[conditions.y]\nteacher = 'm'", 'condition "y": .* test folds'),
        (f"{FIXED}[conditions.x]\ntrain = 'b'", 'cannot train on "b", whose use is "test"'),
        (f"{FIXED}[conditions.x]\nvalid = 'b'", 'cannot validate on "b"'),
        (f"{FIXED}[conditions.x]\ntest = 'a'", 'cannot be tested on "a"'),
        (f"{FIXED}[conditions.x]", 'Every sentence that "x" would learn from in "a" is tested'),
        ("[corpora.a]\nuse = 'test'\n[conditions.x]", "no corpus to train on"),
        ("[corpora.a]\nuse = 'train'\n[conditions.x]", "no corpus to test on"),
        ("[corpora.a]\nuse = 'dev'\n[conditions.x]", "corpora.a.use.*'validation'"),
        ("[corpora.a]\n[conditions.x]\nmodel = 'bundled'\nepochs = 1", 'takes no "epochs"'),
        ("[corpora.a]\n[conditions.x]\nmodel = 'absent'", 'condition "x": There is no model'),
        ("[corpora.a]\n[conditions.x]\nanswers = 'absent.csv'", "absent.csv does not exist"),
        ("[corpora.a]\n[conditions.x]\nanswers.c = 'f.csv'", 'no corpus "c"'),
        ("contrasts = [['x', 'y']]\n[corpora.a]\n[conditions.x]", 'no condition "y"'),
        ("contrasts = [['x', 'x']]\n[corpora.a]\n[conditions.x]", "cannot contrast"),
        ("[corpora.a", "not valid TOML"),
    ],
)
def test_a_wrong_file_is_refused_before_training(plan, tmp_path, text, message):
    (tmp_path / "wrong.toml").write_text(text)
    with pytest.raises(TfmetaError, match=message):
        plan(tmp_path / "wrong.toml", "--data", "a=demo")


def test_a_path_must_name_its_corpus_where_there_are_two(plan):
    assert 'start it with "first=" or "second="' in plan(EXPERIMENTS / "ordering.toml", "--data", "essays")
