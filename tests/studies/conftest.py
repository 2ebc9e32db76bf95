import json
import random
import signal
import subprocess
import sys
import time
from contextlib import closing, nullcontext, suppress
from functools import partial
from types import SimpleNamespace

import psutil
import pytest

from tfmeta.recipes import load_recipe
from tfmeta.studies import running
from tfmeta.studies.local import LocalWorkers
from tfmeta.studies.study import Condition, Study

FILLERS = ["the", "old", "road", "river", "stone", "went", "under", "green", "house", "bird", "near"]
TINY = {"epochs": 2, "lstm_units": 8, "embedding_size": 8, "fewest_batches": 8, "characters": False}


@pytest.fixture(scope="session")
def essays(tmp_path_factory):
    """A corpus in which "storm" is always a metaphor, and "bright" is one in the texts of group b."""
    folder, rng = tmp_path_factory.mktemp("essays"), random.Random(0)
    (folder / "essays").mkdir()
    rows = ["txt_id,group"]
    for number in range(24):
        group, lines = "ab"[number % 2], []
        for _ in range(12):
            words = [*rng.choices(FILLERS, k=4), "M_" * (group == "b") + "bright"]
            words += ["M_storm"] * (rng.random() < 0.3)
            lines.append(" ".join(rng.sample(words, len(words))))
        (folder / "essays" / f"t{number}.txt").write_text("\n".join(lines))
        rows.append(f"t{number},{group}")
    (folder / "metadata.csv").write_text("\n".join(rows))
    return folder


@pytest.fixture(scope="session")
def make_study():
    def make(folds=3, seeds=(0,), corpora=("corpus",), **conditions):
        recipe = load_recipe(settings=TINY)
        listed = tuple(
            Condition(name, recipe.override(settings), corpora, seeds)
            for name, settings in (conditions or {"base": {}}).items()
        )
        return Study("A study", recipe, listed, dict.fromkeys(corpora, listed[0].name), folds, folds, "text")

    return make


@pytest.fixture
def run_study(workers, monkeypatch):
    monkeypatch.setattr(running, "start_workers", lambda *_: nullcontext(workers))
    return running.run_study


@pytest.fixture(scope="package")
def workers():
    """One worker for many tests, as starting TensorFlow is slow."""
    with closing(LocalWorkers([None])) as started:
        yield started


@pytest.fixture(scope="session")
def reference(cli, essays, tmp_path_factory):
    """An undisturbed `cv` by two local workers, with a table of vectors that only its own folder has."""
    home, rng = tmp_path_factory.mktemp("client"), random.Random(1)
    rows = (
        " ".join([word, *(f"{rng.gauss():.3f}" for _ in range(8))]) for word in [*FILLERS, "bright", "storm"]
    )
    (home / "vectors.txt").write_text("\n".join(rows) + "\n")
    arguments = ["cv", "--data", essays, "--vectors", "vectors.txt", "--folds", 12, "--json"]
    arguments += [f"--set={key}={value}" for key, value in (TINY | {"epochs": 4}).items()]
    done = cli(*arguments, "--jobs", 2, "--out", home / "out", cwd=home)
    assert done.returncode == 0, done.stderr

    def same_runs(out):
        from tfmeta.studies.results import open_results

        ours, theirs = (open_results(next(path.glob("study-*"))).runs for path in (home / "out", out))
        return len(ours) == 12 and all(
            (run.probabilities == theirs[key].probabilities).all() for key, run in ours.items()
        )

    return SimpleNamespace(
        home=home, arguments=arguments, json=json.loads(done.stdout), stderr=done.stderr, same_runs=same_runs
    )


@pytest.fixture
def start():
    """Start `python -m ...` without waiting for it. What is left of it ends with the test."""
    started = []

    def run(*arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        command = [sys.executable, "-m", *map(str, arguments)]
        # A shell makes its background jobs, and so these tests, deaf to Ctrl-C.
        hear = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        started.append(psutil.Popen(command, start_new_session=True, preexec_fn=hear, **pipes | options))
        return started[-1]

    yield run
    for process in started:
        with suppress(psutil.NoSuchProcess):
            process.kill()
        process.communicate()


@pytest.fixture(scope="session")
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 300
        while not (found := condition()):
            assert time.monotonic() < deadline, "gave up waiting"
            time.sleep(0.005)
        return found

    return wait
