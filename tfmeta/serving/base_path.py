"""TF Serving's base path: a folder of numbered versions for each model, and `models.config`."""

import logging
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from google.protobuf import text_format
from tensorflow_serving.config.model_server_config_pb2 import ModelConfig, ModelServerConfig

from tfmeta.errors import TfmetaError
from tfmeta.storage import atomic_file

log = logging.getLogger(__name__)

CONFIG, LOCK = "models.config", ".export.lock"
# The server looks only at folders whose name is a number.
DRAFT = ".draft"
# Where the server's container sees the base path.
MOUNT = "/models"
STRING_OR_COMMENT = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|(#.*)""")


def versions(folder: Path) -> list[int]:
    return [int(path.name) for path in folder.glob("*") if re.fullmatch("[0-9]+", path.name)]


def check_model_folder(folder: Path) -> None:
    if not re.fullmatch("[A-Za-z0-9][A-Za-z0-9_.-]*", folder.name) or folder.name.isdigit():
        raise TfmetaError(
            f'"{folder.name}" cannot name a served model. End --out with a name of letters, digits, "_", "." '
            'and "-", as in saved_models/essays. The version number is added for you.'
        )
    if set("[*?") & set(str(folder)):
        raise TfmetaError(
            f"TensorFlow reads [, * and ? as wildcards, so it cannot load from {folder}.\n"
            "Choose another --out."
        )
    others = [path for path in folder.glob("[!.]*") if not path.name.isdigit()]
    if folder.is_file() or folder.name == CONFIG or (others and not versions(folder)):
        raise TfmetaError(f"{folder} holds something other than exports. Give --out a new or empty folder.")
    read_config(folder.parent / CONFIG)


@contextmanager
def next_version(folder: Path) -> Iterator[tuple[Path, Path]]:
    """Yield a draft to fill, and the version folder that it becomes if the block ends without an error."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    draft = folder / DRAFT
    with FileLock(folder.parent / LOCK):
        shutil.rmtree(draft, ignore_errors=True)  # left by an export that was killed
        version = folder / str(max(versions(folder), default=0) + 1)
        try:
            draft.mkdir(parents=True)
            yield draft, version
            draft.rename(version)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
            with suppress(OSError):
                folder.rmdir()
        update_config(folder)


def read_config(path: Path) -> tuple[ModelServerConfig, list[str]]:
    """Return the configuration and its comments."""
    try:
        text = path.read_text(encoding="utf-8") if path.exists() else ""
        return text_format.Parse(text, ModelServerConfig()), [*filter(None, STRING_OR_COMMENT.findall(text))]
    except (text_format.ParseError, UnicodeDecodeError) as error:
        raise TfmetaError(
            f"{path} is not a configuration for TF Serving ({error}).\nCorrect it, or remove it."
        ) from None


def plain_entry(name: str) -> ModelConfig:
    return ModelConfig(name=name, base_path=f"{MOUNT}/{name}", model_platform="tensorflow")


def update_config(folder: Path) -> None:
    """List this model, and drop those that were deleted, which stall the server. Edited entries stay."""
    path = folder.parent / CONFIG
    config, comments = read_config(path)
    entries = config.model_config_list.config
    deleted = [
        entry
        for entry in entries
        if entry == plain_entry(entry.name) and not versions(folder.parent / entry.name)
    ]
    new = folder.name not in [entry.name for entry in entries]
    for entry in deleted:
        log.info(f'"{entry.name}" has no versions left, and is no longer listed in {path}.')
        entries.remove(entry)
    if new:
        entries.append(plain_entry(folder.name))
    if new or deleted:
        with atomic_file(path) as draft:
            draft.write_text("\n".join([*comments, text_format.MessageToString(config)]), encoding="utf-8")
