"""The state of a long training, kept on disk so that the same call resumes where it was stopped."""

import json
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import keras
import numpy as np

from tfmeta.cache import Arrays, load_arrays, store_arrays

log = logging.getLogger(__name__)

# Less work than this is cheaper to repeat than to save.
SECONDS_BETWEEN_CHECKPOINTS = 60


@dataclass
class StageProgress:
    """What the finished epochs of one stage have given."""

    records: list[dict[str, Any]] = field(default_factory=list)
    # Only if weights are averaged.
    average: Arrays = field(default_factory=dict)
    best: Arrays = field(default_factory=dict)


class Checkpoint:
    """One network's progress in one stage. Without a path, nothing is kept."""

    def __init__(self, path: Path | None, variables: Sequence[keras.Variable]) -> None:
        self.path, self.variables = path, variables
        self.saved_at = time.monotonic()

    def restore(self) -> StageProgress:
        stored = load_arrays(self.path) if self.path else None
        if not stored:
            return StageProgress()

        def part(prefix: str) -> Arrays:
            return {key.removeprefix(prefix): stored[key] for key in stored if key.startswith(prefix)}

        for variable, value in zip(self.variables, part("state/").values(), strict=True):
            variable.assign(value)
        progress = StageProgress(json.loads(stored["records"].item()), part("average/"), part("best/"))
        log.info(f"resuming from the checkpoint of epoch {len(progress.records)}, in {self.path}.")
        return progress

    def offer(self, progress: StageProgress) -> None:
        if self.path and time.monotonic() - self.saved_at >= SECONDS_BETWEEN_CHECKPOINTS:
            arrays = {f"state/{index}": variable.numpy() for index, variable in enumerate(self.variables)}
            arrays |= {f"average/{name}": value for name, value in progress.average.items()}
            arrays |= {f"best/{name}": value for name, value in progress.best.items()}
            store_arrays(self.path, arrays | {"records": np.array(json.dumps(progress.records))})
            self.saved_at = time.monotonic()
