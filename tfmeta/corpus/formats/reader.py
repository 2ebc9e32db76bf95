"""What the reader of a corpus format provides."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tfmeta.corpus.building import CorpusBuilder


@dataclass(frozen=True)
class Reader:
    recognises: Callable[[Path], bool]
    read: Callable[[Path, CorpusBuilder], object]
