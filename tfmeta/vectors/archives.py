"""Gzipped and zipped tables, which are unpacked once because rows cannot be picked out of them."""

import gzip
import logging
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from tfmeta.errors import TfmetaError
from tfmeta.storage import atomic_file
from tfmeta.vectors.index import BadTable

_GZIP, _ZIP = b"\x1f\x8b\x08", b"PK\x03\x04"
_NOT_TABLES = (".", "readme", "license", "licence", "meta.json")

log = logging.getLogger(__name__)


def is_archive(path: Path) -> bool:
    return _signature(path).startswith((_GZIP, _ZIP))


def unpack(archive: Path, target: Path) -> None:
    """Write the table in `archive` to `target`. The caller holds the lock on `target`."""
    log.info(f"unpacking {archive.name} into {target.parent}, once.")
    try:
        for abandoned in target.parent.glob(f".*.{target.name}"):
            abandoned.unlink()
        with _open_member(archive) as member, atomic_file(target) as draft, draft.open("wb") as file:
            shutil.copyfileobj(member, file, 2**20)
    except (EOFError, ValueError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise BadTable(f"is truncated or damaged ({error}).\nCopy or download it again.") from None
    except RuntimeError as error:  # a password, or a compression that Python lacks
        raise TfmetaError(f"{archive} cannot be unpacked ({error}).\nUnpack it yourself.") from None
    except OSError as error:
        raise TfmetaError(
            f"{archive} cannot be unpacked into {target.parent} ({error.strerror}).\n"
            "Set TFMETA_CACHE to a folder that has room and can be written, or unpack the file yourself."
        ) from None


def _signature(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(_ZIP))


@contextmanager
def _open_member(archive: Path) -> Iterator[IO[bytes] | gzip.GzipFile]:
    if _signature(archive) != _ZIP:
        with gzip.open(archive) as stream:
            yield stream
        return
    with zipfile.ZipFile(archive) as folder:
        files = [member.filename for member in folder.infolist() if not member.is_dir()]
        tables = [name for name in files if not PurePosixPath(name).name.lower().startswith(_NOT_TABLES)]
        # fastText ships each .bin with a .vec, which is the same table without its subwords.
        tables = [name for name in tables if name.removesuffix(".vec") + ".bin" not in tables]
        if len(tables) != 1:
            raise TfmetaError(
                f"{archive} does not hold exactly one table, but: {', '.join(map(repr, files[:10]))}.\n"
                "Unpack it and give the table that you want."
            )
        with folder.open(tables[0]) as member:
            yield member
