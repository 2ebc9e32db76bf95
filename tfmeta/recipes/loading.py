"""Recipes from preset names and TOML files."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tfmeta.errors import TfmetaError, suggest
from tfmeta.recipes.recipe import BUNDLED_VECTORS, Recipe

PRESETS = {path.stem: path for path in sorted((Path(__file__).parent / "presets").glob("*.toml"))}


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise TfmetaError(f"{path} is not valid TOML in UTF-8: {error}.") from None


def load_recipe(preset: str | Path | None = None, settings: Mapping[str, Any] | None = None) -> Recipe:
    """Return a preset (`fast` by default) or the recipe in a TOML file, with `settings` on top."""
    name = str(preset or "fast")
    path = PRESETS.get(name, Path(name).expanduser())
    if not path.is_file():
        raise TfmetaError(
            f'"{name}" is neither a preset nor a file.\n'
            f"The presets are: {', '.join(PRESETS)}.{suggest(name, PRESETS)}"
        )
    keys, settings = read_toml(path), settings or {}
    recipe = Recipe().override(keys, str(path)).override(settings)
    if "vectors" in (*keys, *settings) or recipe.encoder == "pretrained":
        return recipe
    return recipe.override({"vectors": BUNDLED_VECTORS})
