"""Opening a saved model."""

from collections.abc import Sequence
from pathlib import Path

from tfmeta.errors import TfmetaError
from tfmeta.recipes import Recipe
from tfmeta.tagger.folder import read_folder
from tfmeta.tagger.tagger import Tagger


def load(
    path: str | Path | None = None, vectors: Sequence[str | Path] = (), contextual: str | Path = ""
) -> Tagger:
    """Open a model folder. `vectors` and `contextual` say where inputs are that it cannot find by itself."""
    if path is None:
        raise TfmetaError(
            "No model was given. Train one with `tfmeta train --out MODEL`, and add --model MODEL."
        )
    given = Recipe().override({"vectors": vectors, "contextual": contextual})
    return Tagger(read_folder(Path(path).expanduser(), given.vectors, given.contextual))
