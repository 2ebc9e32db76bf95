"""The names of contextual models: a TF-Hub or keras-hub address, or a local folder of either kind."""

import functools
import hashlib
import importlib.util
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tfmeta.errors import TfmetaError
from tfmeta.storage import file_stamp

HUB_FILES = ("tfhub_module.pb", "saved_model.pb")
ENCODER_FILE = "config.json"


def is_encoder(handle: str) -> bool:
    """Tell a keras-hub encoder from a TF-Hub module."""
    return handle.startswith("hf://") or Path(handle, ENCODER_FILE).is_file()


def is_remote(handle: str) -> bool:
    return handle.startswith(("hf://", "http://", "https://"))


def check_handle(handle: str) -> None:
    if not (is_remote(handle) or any(Path(handle, name).is_file() for name in (*HUB_FILES, ENCODER_FILE))):
        raise TfmetaError(
            f'"{handle}" is not a contextual model.\nGive a TF-Hub address (https://...), '
            "an encoder such as hf://FacebookAI/roberta-base, or a folder that holds one of them."
        )
    check_installed(
        handle, *(("safetensors", "encoders") if is_encoder(handle) else ("tensorflow_hub", "elmo"))
    )


def check_encoder(handle: str) -> None:
    if not is_encoder(handle):
        raise TfmetaError(
            f'"{handle}" is not a pretrained encoder.\nGive an address such as hf://FacebookAI/roberta-base, '
            f"or a folder that holds an encoder with its {ENCODER_FILE}."
        )
    check_handle(handle)


def check_installed(user: str, module: str, extra: str) -> None:
    if not importlib.util.find_spec(module):
        raise TfmetaError(
            f"{user} needs {module.replace('_', '-')}, which is not installed.\n"
            f'In your copy of tfmeta, run: pip install ".[{extra}]"'
        )


@contextmanager
def explained_failure(model: str) -> Iterator[None]:
    """Turn whatever goes wrong in fetching or reading a model into a TfmetaError."""
    try:
        yield
    except TfmetaError:
        raise
    except Exception as error:  # the hubs' clients raise errors of every kind
        # A hub that is out of reach may be reported as a missing file, so show the cause behind it too.
        causes = [each for each in (error, error.__cause__) if each is not None]
        cause = " ".join(next(iter(str(each).strip().splitlines()), type(each).__name__) for each in causes)
        raise TfmetaError(
            f"{model} cannot be loaded: {cause}\n"
            "Check the name and the connection, or download the model and give its folder."
        ) from None


def handle_digest(handle: str) -> str:
    """Identify a folder by its content, and anything else by its address."""
    if is_remote(handle):
        return hashlib.sha256(handle.encode()).hexdigest()
    digest = hashlib.sha256()
    # Hidden files are the notes of download tools and file managers.
    names = (path.relative_to(handle) for path in Path(handle).rglob("*") if path.is_file())
    for path in sorted(handle / name for name in names if not any(part[0] == "." for part in name.parts)):
        digest.update(_file_digest(path.resolve(), file_stamp(path)))
    return digest.hexdigest()


@functools.cache
def _file_digest(path: Path, stamp: tuple[int, ...]) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
