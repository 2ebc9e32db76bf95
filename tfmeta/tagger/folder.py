"""The model folder: JSON and plain arrays, so that opening one runs no code. See docs/models.md."""

import json
import shutil
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic import Field as Bounds

from tfmeta.errors import TfmetaError
from tfmeta.features.encoded import VECTORS
from tfmeta.features.fields import Field
from tfmeta.features.pretrained import Architecture, Pretrained, Vocabulary, VocabularyKind
from tfmeta.features.tables import open_table
from tfmeta.recipes import Recipe
from tfmeta.storage import LITTER, atomic_folder
from tfmeta.tagger.contents import Contents
from tfmeta.tagger.sources import (
    Source,
    describe_contextual,
    find_contextual,
    find_tables,
    remember,
    shared_name,
)
from tfmeta.training.quantising import Restored

FORMAT, FORMAT_VERSION = "tfmeta model", 3
MANIFEST, CARD, WEIGHTS, WORDS, TABLES = "model.json", "card.json", "weights.npz", "words.npz", "tables"
PIECES = "pieces.npz"
BUNDLED = Path(__file__).parents[1] / "assets" / "model"
LARGEST_COPIED_TABLE = 100 * 10**6


class Manifest(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    recipe: Recipe
    threshold: Annotated[float, Bounds(ge=0, le=1)]
    widths: dict[str, int]
    fields: list[Field]
    tables: list[Source]
    contextual: Source | None
    contextual_probe: list[float]
    architecture: Architecture | None = None
    vocabulary: VocabularyKind | None = None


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
        own = {MANIFEST, CARD, WEIGHTS, WORDS, PIECES, TABLES}
        own |= {f"{TABLES}/{index}" for index in range(len(names))}
        if foreign := sorted(names - own):
            raise TfmetaError(
                f"{folder / foreign[0]} is no part of the model, and would be lost. Move it first."
            )
        if folder.resolve().is_mount() or folder.samefile(Path.cwd()):
            raise TfmetaError(
                f"{folder} itself cannot be replaced. Use a folder in it: --out {folder / 'model'}"
            )
    try:
        folder.resolve().parent.mkdir(parents=True, exist_ok=True)
        TemporaryDirectory(prefix=".", dir=folder.resolve().parent).cleanup()
    except OSError as error:
        raise TfmetaError(f"{folder} cannot be written ({error.strerror}). Choose another --out.") from None


def write_folder(folder: Path, contents: Contents, overwrite: bool) -> None:
    """Without `overwrite`, this model goes beside any that another run has saved there meanwhile."""
    if overwrite:
        check_destination(folder, overwrite)
    recipe = contents.recipe
    tables = [
        Source(name=name, digest=open_table(path).digest)
        for name, path in zip(contents.table_names, recipe.vectors, strict=True)
    ]
    contextual = describe_contextual(recipe.contextual) if recipe.contextual else None
    names: dict[str, Any] = {
        "vectors": [table.name for table in tables],
        "contextual": contextual.name if contextual else "",
    }
    names |= {"pretrained": shared_name(recipe.pretrained), "teacher": shared_name(recipe.teacher)}
    names["unlabelled"] = list(map(shared_name, recipe.unlabelled))
    names["learned_embeddings"] = recipe.learns_words  # the copy of the bundled table is one like any other
    pretrained = contents.pretrained
    manifest = Manifest(
        recipe=recipe.override(names),
        threshold=contents.threshold,
        widths=contents.widths,
        fields=list(contents.fields),
        tables=tables,
        contextual=contextual,
        contextual_probe=list(contents.probe),
        architecture=pretrained.architecture if pretrained else None,
        vocabulary=pretrained.vocabulary.kind if pretrained else None,
    )
    members = enumerate(own.stored if isinstance(own, Restored) else own for own in contents.weights)
    weights = {f"{member}/{name}": value for member, own in members for name, value in own.items()}
    words = np.frombuffer(json.dumps(list(contents.words)).encode(), np.uint8)
    try:
        with atomic_folder(folder.resolve(), overwrite) as draft:
            (draft / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")
            (draft / CARD).write_text(json.dumps(contents.card, indent=2) + "\n", encoding="utf-8")
            # A learned table is mostly zeros. Other weights hardly shrink.
            save = np.savez_compressed if recipe.learns_words else np.savez
            save(draft / WEIGHTS, allow_pickle=False, **weights)
            np.savez(
                draft / WORDS,
                words=words,
                vectors=contents.vectors,
                seen=contents.seen,
                validated=contents.validated,
            )
            if pretrained:
                np.savez_compressed(draft / PIECES, allow_pickle=False, **pretrained.vocabulary.arrays)
            for index, table in enumerate(map(open_table, recipe.vectors)):
                if table.unpacked.stat().st_size < LARGEST_COPIED_TABLE:
                    (draft / TABLES).mkdir(exist_ok=True)
                    shutil.copyfile(table.unpacked, draft / TABLES / str(index))
                else:
                    remember(table.digest, str(table.path))
    except FileExistsError as error:
        raise TfmetaError(str(error)) from None
    except OSError as error:
        raise TfmetaError(
            f"The model cannot be saved in {folder} ({error.strerror}). Nothing there changed."
        ) from None


def read_folder(name: str | Path, vectors: Sequence[str | Path] = (), contextual: str = "") -> Contents:
    """Unless a folder has that name, "bundled" is the model that comes with the package."""
    folder = Path(name).expanduser()
    folder = BUNDLED if str(name) == "bundled" and not folder.exists() else folder
    manifest, pretrained = read_manifest(folder), None
    try:
        card = json.loads((folder / CARD).read_bytes())
        stored, known = read_arrays(folder / WEIGHTS), read_arrays(folder / WORDS)
        if manifest.architecture and manifest.vocabulary:
            pretrained = Pretrained(
                manifest.architecture, Vocabulary(manifest.vocabulary, read_arrays(folder / PIECES))
            )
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
        member, _, role = key.partition("/")
        members.setdefault(member, {})[role] = value
    if bool(pretrained) != (manifest.recipe.encoder == "pretrained"):
        raise damaged(folder, f"{MANIFEST} does not describe its encoder")
    if len(members) != manifest.recipe.ensemble:
        raise damaged(folder, f"{WEIGHTS} does not hold {manifest.recipe.ensemble} networks")

    recipe, width = manifest.recipe, manifest.widths.get(VECTORS, 0)
    if [field.name for field in manifest.fields] != list(recipe.metadata) or len(manifest.tables) != len(
        recipe.vectors
    ):
        raise damaged(folder, f"the fields or tables in {MANIFEST} are not those of its recipe")
    if known_vectors.shape != (len(words), width) or not isinstance(card, dict):
        raise damaged(folder, f"{WORDS} or {CARD} does not belong to {MANIFEST}")

    copies = [folder / TABLES / str(index) for index in range(len(manifest.tables))]
    found: dict[str, Any] = {
        "vectors": find_tables(manifest.tables, copies, vectors),
        "contextual": find_contextual(manifest.contextual, contextual),
    }
    if manifest.format_version < 3 and manifest.contextual:
        found["contextual_loader"] = "keras-hub"
    return Contents(
        recipe=manifest.recipe.override(found),
        table_names=[table.name for table in manifest.tables],
        widths=manifest.widths,
        fields=manifest.fields,
        weights=list(map(Restored, members.values())),
        threshold=manifest.threshold,
        words=words,
        vectors=known_vectors,
        probe=manifest.contextual_probe,
        pretrained=pretrained,
        seen=seen,
        validated=known.get("validated", seen[:0]),  # format 1 has none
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
        if first["type"] == "extra_forbidden":
            raise TfmetaError(
                f'{folder} has the key "{first["loc"][-1]}", which this tfmeta does not know.\n'
                f"Upgrade tfmeta or, if {MANIFEST} was edited, restore it."
            ) from None
        raise damaged(folder, f"{MANIFEST}, {'.'.join(map(str, first['loc']))}: {first['msg']}") from None


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    with path.open("rb") as file:
        return dict(np.lib.npyio.NpzFile(file, allow_pickle=False))


def damaged(folder: Path, cause: object) -> TfmetaError:
    return TfmetaError(f"The model {folder} is damaged ({cause}).\nCopy it again, or train a new one.")
