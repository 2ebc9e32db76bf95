"""The model folder: JSON and plain arrays, so that opening one runs no code. See docs/models.md."""

import json
import shutil
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from tfmeta.errors import TfmetaError
from tfmeta.features.fields import Field
from tfmeta.features.tables import open_table
from tfmeta.recipes import Recipe
from tfmeta.storage import atomic_folder, hidden_sibling
from tfmeta.tagger.contents import Contents
from tfmeta.tagger.sources import (
    Source,
    describe_contextual,
    find_contextual,
    find_tables,
    remember,
)

FORMAT, FORMAT_VERSION = "tfmeta model", 1
MANIFEST, CARD, WEIGHTS, WORDS, TABLES = "model.json", "card.json", "weights.npz", "words.npz", "tables"
LARGEST_COPIED_TABLE = 100 * 10**6
# What file managers leave in any folder.
LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")


class Manifest(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    recipe: Recipe
    threshold: float
    widths: dict[str, int]
    fields: list[Field]
    tables: list[Source]
    contextual: Source | None
    contextual_probe: list[float]


def format_version(folder: Path) -> int | None:
    """Return None unless the folder is a tfmeta model."""
    try:
        header = json.loads((folder / MANIFEST).read_bytes())
        return int(header["format_version"]) if header["format"] == FORMAT else None
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        return None


def check_destination(folder: Path, overwrite: bool) -> None:
    """Refuse a place where saving would destroy something, or would fail after the training is done."""
    if folder.exists():
        if not folder.is_dir() or (
            format_version(folder) is None and any(path.name not in LITTER for path in folder.iterdir())
        ):
            raise TfmetaError(f"{folder} exists and is not a tfmeta model. Give --out a new or empty folder.")
        names = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.name not in LITTER}
        if names and not overwrite:
            raise TfmetaError(f"{folder} already holds a model. Add --overwrite to replace it.")
        own = {MANIFEST, CARD, WEIGHTS, WORDS, TABLES, *(f"{TABLES}/{index}" for index in range(len(names)))}
        if foreign := sorted(names - own):
            raise TfmetaError(
                f"{folder / foreign[0]} is no part of the model, and would be lost. Move it first."
            )
        if folder.resolve().is_mount() or folder.samefile(Path.cwd()):
            raise TfmetaError(
                f"{folder} itself cannot be replaced. Use a folder in it: --out {folder / 'model'}"
            )
    try:
        probe = hidden_sibling(folder.resolve())
        probe.mkdir(parents=True)
        probe.rmdir()
    except OSError as error:
        raise TfmetaError(f"{folder} cannot be written ({error.strerror}). Choose another --out.") from None


def write_folder(folder: Path, contents: Contents, overwrite: bool) -> None:
    check_destination(folder, overwrite)
    recipe = contents.recipe
    tables = [
        Source(name=name, digest=open_table(path).digest)
        for name, path in zip(contents.table_names, recipe.vectors, strict=True)
    ]
    contextual = describe_contextual(recipe.contextual) if recipe.contextual else None
    names = {"vectors": [table.name for table in tables], "contextual": contextual.name if contextual else ""}
    manifest = Manifest(
        recipe=recipe.override(names),
        threshold=contents.threshold,
        widths=contents.widths,
        fields=list(contents.fields),
        tables=tables,
        contextual=contextual,
        contextual_probe=list(contents.probe),
    )
    members = enumerate(contents.weights)
    weights = {f"{member}/{name}": value for member, own in members for name, value in own.items()}
    words = np.frombuffer(json.dumps(list(contents.words)).encode(), np.uint8)
    try:
        with atomic_folder(folder.resolve()) as draft:
            (draft / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")
            (draft / CARD).write_text(json.dumps(contents.card, indent=2) + "\n", encoding="utf-8")
            # A learned table is mostly zeros. Other weights do not shrink.
            (np.savez if recipe.vectors else np.savez_compressed)(
                draft / WEIGHTS, allow_pickle=False, **weights
            )
            np.savez(draft / WORDS, words=words, vectors=contents.vectors, seen=contents.seen)
            for index, table in enumerate(map(open_table, recipe.vectors)):
                if table.unpacked.stat().st_size < LARGEST_COPIED_TABLE:
                    (draft / TABLES).mkdir(exist_ok=True)
                    shutil.copyfile(table.unpacked, draft / TABLES / str(index))
                else:
                    remember(table.digest, str(table.path))
    except OSError as error:
        raise TfmetaError(
            f"The model cannot be saved in {folder} ({error.strerror}). Nothing there changed."
        ) from None


def read_folder(folder: Path, vectors: Sequence[str | Path] = (), contextual: str = "") -> Contents:
    manifest = read_manifest(folder)
    try:
        card = json.loads((folder / CARD).read_bytes())
        stored, known = (read_arrays(folder / name) for name in (WEIGHTS, WORDS))
        words, known_vectors, seen = json.loads(known["words"].tobytes()), known["vectors"], known["seen"]
    except (
        OSError,
        ValueError,
        KeyError,
        EOFError,
        NotImplementedError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise damaged(folder, error) from None
    members: dict[str, dict[str, np.ndarray]] = {}
    for key, value in stored.items():
        member, _, name = key.partition("/")
        members.setdefault(member, {})[name] = value
    if len(members) != manifest.recipe.ensemble:
        raise damaged(folder, f"{WEIGHTS} does not hold {manifest.recipe.ensemble} networks")

    copies = [folder / TABLES / str(index) for index in range(len(manifest.tables))]
    found: dict[str, Any] = {
        "vectors": find_tables(manifest.tables, copies, vectors),
        "contextual": find_contextual(manifest.contextual, contextual),
    }
    return Contents(
        recipe=manifest.recipe.override(found),
        table_names=[table.name for table in manifest.tables],
        widths=manifest.widths,
        fields=manifest.fields,
        weights=list(members.values()),
        threshold=manifest.threshold,
        words=words,
        vectors=known_vectors,
        probe=manifest.contextual_probe,
        seen=seen,
        card=card,
    )


def read_manifest(folder: Path) -> Manifest:
    version = format_version(folder)
    if not folder.exists():
        raise TfmetaError(f"There is no model at {folder}. Make one with: tfmeta train --out {folder}")
    if version is None and (folder / WEIGHTS).exists():
        raise damaged(folder, f"{MANIFEST} cannot be read")
    if version is None:
        raise TfmetaError(f"{folder} is not a tfmeta model: it has no {MANIFEST} that `tfmeta train` wrote.")
    if version > FORMAT_VERSION:
        raise TfmetaError(
            f"{folder} was saved by a newer tfmeta, in format {version}.\n"
            f"This one reads formats up to {FORMAT_VERSION}. Upgrade tfmeta."
        )
    try:
        return Manifest.model_validate_json((folder / MANIFEST).read_bytes())
    except ValidationError as error:
        first = error.errors()[0]
        raise damaged(folder, f"{MANIFEST}, {'.'.join(map(str, first['loc']))}: {first['msg']}") from None


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    with path.open("rb") as file:
        return dict(np.lib.npyio.NpzFile(file, allow_pickle=False))


def damaged(folder: Path, cause: object) -> TfmetaError:
    return TfmetaError(f"The model {folder} is damaged ({cause}).\nCopy it again, or train a new one.")
