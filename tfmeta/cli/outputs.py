"""Keeps --out from destroying a file."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import click

from tfmeta.errors import TfmetaError

MODEL_ENDINGS = (".json", ".npz", "")

overwrite_option = click.option("--overwrite", is_flag=True, help="Replace the file that --out names.")


def check_out(
    out: Path,
    overwrite: bool,
    paths: Sequence[str],
    reading: Mapping[str, Any],
    model: Mapping[str, Any] | None = None,
) -> None:
    """Refuse to replace an input at all, and any other file without --overwrite.

    `paths`, `reading` and `model` are the command's arguments of those names.
    """
    check_outs([out], overwrite, paths, reading, model or {})


def check_outs(
    outs: Sequence[Path],
    overwrite: bool,
    paths: Sequence[str],
    reading: Mapping[str, Any],
    model: Mapping[str, Any],
    others: Sequence[Path | None] = (),
) -> None:
    """Do as `check_out` for several files. `others` are the command's further inputs."""
    existing = {out: out.stat() for out in outs if out.is_file()}
    if not existing:
        return
    for source in chain(filter(None, others), inputs(paths, reading, model)):
        with suppress(OSError, ValueError):
            same = os.fstat(sys.stdin.fileno()) if source == "-" else Path(source).expanduser().stat()
            if lost := [out for out, status in existing.items() if os.path.samestat(status, same)]:
                raise TfmetaError(f"{lost[0]} is an input, which would be lost. Choose another --out.")
    if not overwrite:
        raise TfmetaError(f"{next(iter(existing))} exists. Add --overwrite to replace it.")


def inputs(
    paths: Sequence[str], reading: Mapping[str, Any], model: Mapping[str, Any]
) -> Iterator[Path | str]:
    from tfmeta.corpus.locating import input_files

    yield from paths
    yield from filter(
        None, [reading["metadata_file"], *reading["tokens"].values(), *model.get("vectors", ())]
    )
    if model.get("path"):
        yield from (path for path in model["path"].expanduser().glob("**/*") if path.suffix in MODEL_ENDINGS)
    yield from input_files(paths)
