from types import SimpleNamespace

import pytest

from tfmeta.recipes import Recipe
from tfmeta.studies import local
from tfmeta.studies.backlog import Backlog
from tfmeta.studies.study import Run


@pytest.mark.parametrize(
    ("gpus", "free_gb", "jobs", "settings", "places"),
    [
        (0, 64, None, {}, [None] * 8),
        (0, 6.5, None, {}, [None] * 4),
        (0, 6.5, None, {"contextual": "hf://some/encoder"}, [None] * 2),
        (0, 19, None, {"encoder": "pretrained"}, [None] * 3),
        (0, 0.2, None, {}, [None]),
        (0, 64, 99, {}, [None] * 10),
        (3, 64, None, {}, [0, 1, 2]),
        (2, 64, 4, {}, [0, 1, 0, 1]),
    ],
)
def test_workers_fit_the_machine(monkeypatch, gpus, free_gb, jobs, settings, places):
    monkeypatch.setattr(local, "visible_gpus", lambda: gpus)
    monkeypatch.setattr(local.loky, "cpu_count", lambda: 8)
    monkeypatch.setattr(
        local.psutil, "virtual_memory", lambda: SimpleNamespace(available=int(free_gb * 2**30))
    )
    assert local.worker_places(jobs, [Recipe(), Recipe(**settings)] * 5) == places


def test_two_workers_share_at_most_one_model():
    backlog = Backlog([Run("", "", Recipe(), "", model, 0, "text", [], None) for model in "abcde" * 6])
    last, builds = [None, None], 0
    for turn in range(30):
        worker = turn % 2
        run = backlog.choose(last[worker], [other for other in [last[1 - worker]] if other], blocked=())
        backlog.remove([run])
        builds += last[worker] is None or last[worker].model != run.model
        last[worker] = run
    assert (builds, backlog.runs) == (6, [])
