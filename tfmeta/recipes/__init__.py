"""The typed recipe and its presets."""

from tfmeta.recipes.loading import PRESETS, load_recipe
from tfmeta.recipes.recipe import Recipe

__all__ = ["PRESETS", "Recipe", "load_recipe"]
