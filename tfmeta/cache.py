"""Arrays that are worth keeping between runs, but can always be made again."""

import logging
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np

from tfmeta.storage import atomic_file

Arrays = dict[str, np.ndarray]

log = logging.getLogger(__name__)


def cached_arrays(entry: Path, build: Callable[[], Arrays], is_current: Callable[[Arrays], bool]) -> Arrays:
    """Return the arrays in `entry`. One process at a time builds them, if missing, damaged or stale."""
    if arrays := load_arrays(entry, is_current):
        return arrays
    from filelock import FileLock  # slow to import, and most runs have returned by now

    with ExitStack() as lock:
        # A cache that cannot be locked cannot be written either, which is reported below.
        with suppress(OSError):
            lock.enter_context(FileLock(f"{entry}.lock"))
        if arrays := load_arrays(entry, is_current):
            return arrays
        arrays = build()
        store_arrays(entry, arrays)
        return arrays


def store_arrays(entry: Path, arrays: Arrays) -> None:
    try:
        with atomic_file(entry) as draft, draft.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)
    except OSError as error:
        log.warning(
            f"cannot write to {entry.parent} ({error.strerror}), so every run repeats this work. "
            "Set TFMETA_CACHE to a folder that has room and can be written."
        )


def load_arrays(entry: Path, is_current: Callable[[Arrays], bool] = bool) -> Arrays | None:
    # An .npz checksums its members. Damage surfaces as nearly any error of zipfile's or numpy's.
    with suppress(Exception), entry.open("rb") as file:
        arrays = dict(np.load(file, allow_pickle=False))
        if is_current(arrays):
            return arrays
    return None
