"""Opening a saved model."""

from collections.abc import Sequence
from pathlib import Path

from tfmeta.errors import TfmetaError
from tfmeta.tagger.folder import read_folder
from tfmeta.tagger.tagger import Tagger


def load(path: str | Path | None = None, vectors: Sequence[str | Path] = (), contextual: str = "") -> Tagger:
    """Open a model folder. `vectors` and `contextual` say where inputs are that it cannot find by itself."""
    if path is None:
        raise TfmetaError(
            "No model was given. Train one with `tfmeta train --out MODEL`, and add --model MODEL."
        )
    tables = [vectors] if isinstance(vectors, str | Path) else vectors
    return Tagger(read_folder(Path(path).expanduser(), tables, contextual))
