"""Where tfmeta keeps files, and how it writes them so that none is ever seen half-written."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs


def cache_folder(kind: str) -> Path:
    """Return the folder for one kind of cached file. It may not exist yet."""
    return Path(os.environ.get("TFMETA_CACHE") or platformdirs.user_cache_dir("tfmeta")) / kind


def file_stamp(path: Path) -> tuple[int, ...]:
    """Return the file's length and the two times that any write, or a copy onto it, changes."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def hidden_sibling(path: Path) -> Path:
    """Return an unused name on the same file system, so that a rename onto `path` is atomic."""
    return path.with_name(f".{uuid.uuid4().hex[:12]}.{path.name}")


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a path to write to. It replaces `path` only if the block ends without an error."""
    if path.exists() and not path.is_file():  # a device or a pipe is written to, not replaced
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = hidden_sibling(path)
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder to fill. It replaces `path` only if the block ends without an error."""
    draft, replaced = hidden_sibling(path), hidden_sibling(path)
    try:
        draft.mkdir(parents=True)
        yield draft
        if path.exists():
            path.rename(replaced)
        draft.rename(path)
    finally:
        if replaced.exists() and not path.exists():
            replaced.rename(path)
        shutil.rmtree(draft, ignore_errors=True)
    shutil.rmtree(replaced, ignore_errors=True)
