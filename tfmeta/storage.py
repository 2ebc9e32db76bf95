"""Where tfmeta keeps files, and how it writes them so that none is ever seen half-written."""

import os
import shutil
import uuid
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

import platformdirs

# What file managers leave in a folder that is otherwise empty.
LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")
# What reading a damaged .npz or JSON file raises.
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError)
WORKSPACE, LOCK, NEW, OLD = ".tfmeta-draft-", "lock", "new", "old"
# A lock that is taken is a TimeoutError, and so an OSError. Some file systems have no locks at all.
NO_LOCK = (OSError, NotImplementedError)


def cache_folder(kind: str) -> Path:
    """Return the folder for one kind of cached file. It may not exist yet."""
    return Path(os.environ.get("TFMETA_CACHE") or platformdirs.user_cache_dir("tfmeta")) / kind


def file_stamp(path: Path) -> tuple[int, ...]:
    """Return the file's length and the two times that any write, or a copy onto it, changes."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


@contextmanager
def atomic_file(path: Path, overwrite: bool = True) -> Iterator[Path]:
    """Yield a path to write to. It becomes `path` only if the block ends without an error.

    Args:
        path: The file to write.
        overwrite: Whether a file that is there by then may be replaced.

    Raises:
        FileExistsError: It may not. The new file is then kept under another name, which the message gives.
    """
    if path.exists() and not path.is_file():  # a device or a pipe is written to, not replaced
        yield path
        return
    path = path.resolve()
    with _workspace(path.parent) as workspace:
        draft = workspace / NEW / path.name
        yield draft
        for place in _places(path):
            with suppress(FileExistsError):
                if not overwrite:
                    place.touch(exist_ok=False)  # of two runs, only one can claim the name
                break
        draft.replace(place)
    _check_place(path, place)


@contextmanager
def atomic_folder(path: Path, overwrite: bool = True) -> Iterator[Path]:
    """Like `atomic_file`, but yield an empty folder to fill. An empty folder at `path` is always replaced."""
    with _workspace(path.parent) as workspace:
        draft = workspace / NEW / path.name
        draft.mkdir()
        yield draft
        if overwrite:
            (workspace / OLD).mkdir()
            with suppress(FileNotFoundError):
                path.rename(workspace / OLD / path.name)
        else:
            _remove_if_empty(path)
        for place in _places(path):
            try:
                draft.rename(place)  # fails if another run's folder is there
                break
            except OSError:
                if not place.exists():
                    raise
    _check_place(path, place)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        for name in LITTER:
            (folder / name).unlink(missing_ok=True)
        folder.rmdir()


def _places(path: Path) -> Iterator[Path]:
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in count(2))


def _check_place(path: Path, place: Path) -> None:
    if place != path:
        raise FileExistsError(
            f"{path} appeared during this run, and was left as it is. This run's result is {place}."
        )


@contextmanager
def _workspace(parent: Path) -> Iterator[Path]:
    """Yield a hidden folder for a draft. Its lock ends with its process, so a later run can clear it."""
    from filelock import FileLock

    parent.mkdir(parents=True, exist_ok=True)
    for other in parent.glob(f"{WORKSPACE}*/{NEW}"):
        with suppress(*NO_LOCK):
            with FileLock(other.parent / LOCK, blocking=False):
                _restore(other.parent)
            shutil.rmtree(other.parent)
    workspace = parent / f"{WORKSPACE}{uuid.uuid4().hex[:12]}"
    workspace.mkdir()
    with ExitStack() as cleanup:
        with suppress(*NO_LOCK):
            cleanup.enter_context(FileLock(workspace / LOCK))
        try:
            (workspace / NEW).mkdir()  # only now, as other runs look for this
            yield workspace
        finally:
            _restore(workspace)
            cleanup.close()
            shutil.rmtree(workspace, ignore_errors=True)


def _restore(workspace: Path) -> None:
    """Put back a folder that was moved away for a new one that never came."""
    for old in workspace.glob(f"{OLD}/*"):
        if not (workspace.parent / old.name).exists():
            old.rename(workspace.parent / old.name)
