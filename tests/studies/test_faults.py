import errno
import json
import os
import signal

import numpy as np
import psutil
import pytest

from tfmeta.corpus import read_corpus
from tfmeta.errors import TfmetaError
from tfmeta.studies import local, running
from tfmeta.studies.analysis import analyse


def saved_runs(out):
    return {path: path.stat().st_mtime_ns for path in out.glob("runs/[!.]*.npz")}


def all_gone(processes):
    def gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(gone, processes))


def starting_workers(process):
    """The children that are loading TensorFlow, oldest first, once there are two."""
    workers = [child for child in process.children() if child.memory_info().rss > 200e6]
    return sorted(workers, key=lambda child: (child.create_time(), child.pid)) if len(workers) == 2 else []


def test_a_killed_cv_leaves_no_worker_and_two_processes_resume_it(reference, start, wait_until, tmp_path):
    def run():
        return start("tfmeta", *reference.arguments, "--jobs", 1, "--out", tmp_path, cwd=reference.home)

    killed = run()
    wait_until(lambda: len(saved_runs(tmp_path)) >= 8)
    killed.suspend()  # or it could finish while its children are listed
    children = killed.children(recursive=True)
    killed.kill()
    wait_until(lambda: all_gone(children))
    finished = saved_runs(tmp_path)
    assert children
    assert len(finished) < 12

    outputs = [process.communicate() for process in [run(), run()]]
    assert [json.loads(stdout) for stdout, _ in outputs] == [reference.json] * 2
    notices = "".join(stderr for _, stderr in outputs)
    assert f"{len(finished)} of 12 runs are already done" in notices
    assert "12 of 12 runs are already done" in notices
    assert finished.items() <= saved_runs(tmp_path).items()
    assert reference.same_runs(tmp_path)


def test_ctrl_c_ends_quietly_and_leaves_no_worker(reference, start, wait_until, tmp_path):
    process = start("tfmeta", *reference.arguments, "--jobs", 2, "--out", tmp_path, cwd=reference.home)
    wait_until(lambda: starting_workers(process))
    children = process.children(recursive=True)
    os.killpg(process.pid, signal.SIGINT)
    _, stderr = process.communicate()
    assert process.returncode == 130
    assert "Traceback" not in stderr
    wait_until(lambda: all_gone(children))


def test_the_run_of_a_killed_worker_is_tried_again(reference, start, wait_until, tmp_path):
    process = start("tfmeta", *reference.arguments, "--jobs", 2, "--out", tmp_path, cwd=reference.home)
    wait_until(lambda: starting_workers(process))[-1].kill()
    stdout, stderr = process.communicate()
    assert "memory ran out" in stderr
    assert "once more, with --jobs 1" in stderr
    assert (process.returncode, json.loads(stdout)) == (0, reference.json)


def test_a_worker_that_is_killed_again_fails_with_the_cause(essays, make_study, monkeypatch):
    monkeypatch.setattr(local.Worker, "send", lambda worker, *call: psutil.Process(worker.process.pid).kill())
    results = running.run_study(make_study(), {"corpus": read_corpus(essays)}, jobs=1)
    with pytest.raises(TfmetaError, match=r"(?s)3 of 3 runs failed.*memory ran out.*--jobs"):
        results.raise_failures()


def test_a_failed_condition_does_not_lose_the_others(essays, make_study, run_study, tmp_path):
    study = make_study(folds=2, base={}, exploding={"metaphor_weight": 1e300})
    results = run_study(study, {"corpus": read_corpus(essays)}, out=tmp_path)
    assert len(saved_runs(tmp_path)) == 2
    assert [row.role for row in analyse(results).rows] == ["base", "baseline"]
    with pytest.raises(TfmetaError, match=r"(?s)2 of 4 runs failed.*exploding, seed 0, fold 1.*loss"):
        results.raise_failures()


def test_a_full_disk_is_named_and_keeps_what_was_saved(essays, make_study, run_study, tmp_path, monkeypatch):
    savez = np.savez

    def filling(path, **arrays):
        if saved_runs(tmp_path):
            path.write_bytes(b"PK")
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        savez(path, **arrays)

    monkeypatch.setattr(np, "savez", filling)
    with pytest.raises(TfmetaError, match=r"(?s)No space.*resumes"):
        run_study(make_study(folds=2), {"corpus": read_corpus(essays)}, out=tmp_path)
    [kept] = (tmp_path / "runs").iterdir()
    assert len(np.load(kept)["probabilities"])


def test_a_worker_that_has_grown_is_replaced_between_models(essays, make_study, run_study, workers):
    corpora, study = {"corpus": read_corpus(essays)}, make_study(folds=2, base={"lstm_units": 5})
    before = run_study(study, corpora)
    run_study(make_study(folds=2), corpora)
    [grown] = workers.workers
    grown.first_memory = 1
    after = run_study(study, corpora)
    assert not grown.process.is_alive()
    for key, run in before.runs.items():
        assert np.array_equal(run.probabilities, after.runs[key].probabilities)
