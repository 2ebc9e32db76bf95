import subprocess
import sys

import pytest

from tfmeta.storage import atomic_file, atomic_folder

WAITING_WRITER = """
import pathlib, sys
from tfmeta.storage import atomic_file
with atomic_file(pathlib.Path(sys.argv[1])) as draft:
    draft.write_text("slow")
    print(flush=True)
    input()
"""


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def write(path, text):
    with atomic_file(path) as draft:
        draft.write_text(text)


@pytest.mark.parametrize("killed", [True, False])
def test_a_later_run_clears_a_killed_runs_draft_and_never_a_live_ones(killed, tmp_path):
    command = [sys.executable, "-c", WAITING_WRITER, tmp_path / "slow.txt"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        if killed:
            writer.kill()
            writer.wait()
        assert "slow" in contents(tmp_path).values()
        write(tmp_path / "later.txt", "later")
        writer.communicate(None if killed else b"\n")
    assert contents(tmp_path) == {"later.txt": "later"} | ({} if killed else {"slow.txt": "slow"})
    assert not list(tmp_path.glob(".*"))


def test_two_runs_to_one_file_keep_both_results(tmp_path):
    out = tmp_path / "a.csv"
    with pytest.raises(FileExistsError, match=r"a-2\.csv"), atomic_file(out, overwrite=False) as draft:
        draft.write_text("slow")
        write(out, "quick")
    assert contents(tmp_path) == {"a.csv": "quick", "a-2.csv": "slow"}


def test_two_runs_to_one_folder_keep_both_results(tmp_path):
    out = tmp_path / "model"
    out.mkdir()
    (out / ".DS_Store").touch()
    with pytest.raises(FileExistsError, match="model-2"), atomic_folder(out, overwrite=False) as slow:
        (slow / "a").write_text("slow")
        with atomic_folder(out, overwrite=False) as quick:
            (quick / "a").write_text("quick")
    assert contents(tmp_path) == {"model/a": "quick", "model-2/a": "slow"}


def test_a_folder_survives_a_run_that_is_killed_while_replacing_it(tmp_path):
    program = """
import os, pathlib, sys
from tfmeta.storage import atomic_folder
rename = pathlib.Path.rename
pathlib.Path.rename = lambda old, new: (rename(old, new), os._exit(9))
with atomic_folder(pathlib.Path(sys.argv[1])):
    pass
"""
    write(tmp_path / "model" / "a", "old")
    assert subprocess.run([sys.executable, "-c", program, tmp_path / "model"]).returncode == 9
    write(tmp_path / "later.txt", "later")
    assert contents(tmp_path) == {"model/a": "old", "later.txt": "later"}
