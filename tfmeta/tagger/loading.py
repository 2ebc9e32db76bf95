"""Opening a saved model."""

from collections.abc import Sequence
from pathlib import Path

from tfmeta.recipes import Recipe
from tfmeta.tagger.folder import BUNDLED, read_folder
from tfmeta.tagger.tagger import Tagger


def load(
    path: str | Path | None = None, vectors: Sequence[str | Path] = (), contextual: str | Path = ""
) -> Tagger:
    """Open a model folder, or the bundled model. `vectors` and `contextual` locate inputs that it lacks."""
    given = Recipe().override({"vectors": vectors, "contextual": contextual})
    return Tagger(read_folder(BUNDLED if path is None else path, given.vectors, given.contextual))
