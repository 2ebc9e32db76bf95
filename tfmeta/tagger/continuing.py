"""The recipe of a training that goes on from a saved model."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tfmeta.corpus import Corpus
from tfmeta.corpus.metadata import TEXT_ID, TEXT_LENGTH, field_names
from tfmeta.errors import TfmetaError
from tfmeta.recipes import Recipe, load_recipe
from tfmeta.recipes.recipe import BUNDLED_VECTORS
from tfmeta.tagger.contents import Contents
from tfmeta.tagger.folder import read_folder
from tfmeta.tagger.tagger import Tagger
from tfmeta.texts.tables import column_name

log = logging.getLogger(__name__)

# The keys that decide which weights a model has.
SHAPE_KEYS = (
    *(
        "embedding_size",
        "characters",
        "pos",
        "pos_size",
        "metadata",
        "categories",
        "numbers",
        "metadata_entry",
    ),
    *("character_size", "character_filters", "highway"),
    *("encoder", "pretrained", "pretrained_layers"),
    *("lstm_units", "transformer_width", "similarity", "similarity_size", "ensemble"),
)
# At the rates that first trained it, a few sentences would undo what a model has learned.
HIGHEST_RATE = 1e-3
FOR_ENCODERS = {
    "transformer_learning_rate": 2e-5,
    "learning_rate": 1e-4,
    "batch_size": 16,
    "epochs": 3,
}


def starting_point(
    preset: str | Path | None, settings: dict[str, Any], from_model: Tagger | str | Path | None
) -> tuple[Recipe, Contents | None]:
    wanted = load_recipe(preset, settings)
    if from_model is None:
        return wanted, None
    tables = () if wanted.vectors == (BUNDLED_VECTORS,) else wanted.vectors
    if isinstance(from_model, Tagger):
        start, from_model = from_model.contents, "The model"
    else:
        start = read_folder(from_model, tables, wanted.contextual)
    inputs = ("vectors", "learned_embeddings", "contextual", "contextual_loader")
    found = {key: getattr(start.recipe, key) for key in inputs}
    # Its teacher has done its work.
    changes: dict[str, Any] = {"teacher": "", "unlabelled": ()}
    changes |= {"fewest_batches": 1, "learning_rate": min(start.recipe.learning_rate, HIGHEST_RATE)}
    kept = start.recipe.override(changes | (FOR_ENCODERS if start.pretrained else {}))
    recipe = (wanted if preset else kept.override(settings)).override(found)
    for key in SHAPE_KEYS:
        if getattr(recipe, key) != getattr(start.recipe, key):
            cause = "--preset" if preset and key not in settings else "that setting"
            raise TfmetaError(
                f"{from_model} has {key} = {getattr(start.recipe, key)!r}, which cannot change.\n"
                f"Leave out {cause}, or train without --from."
            )
    return recipe, start


def without_absent_fields(recipe: Recipe, corpora: Sequence[Corpus]) -> Recipe:
    """A model may go on with corpora that lack its fields."""
    present = {TEXT_ID, TEXT_LENGTH, *(name for corpus in corpora for name in field_names(corpus))}
    if absent := [field for field in recipe.metadata if column_name(field) not in present]:
        log.warning(f"the corpora have no {', '.join(absent)}; every value counts as missing.")
    return recipe.override(
        {
            "metadata": [field for field in recipe.metadata if field not in absent],
            "categories": (),
            "numbers": (),
        }
    )
