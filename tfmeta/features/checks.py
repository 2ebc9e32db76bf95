"""What can be checked of a recipe's inputs before TensorFlow is imported."""

import logging
from collections.abc import Sequence

from tfmeta.corpus.metadata import field_values, is_numeric, require_fields, unknown_field
from tfmeta.corpus.model import Corpus
from tfmeta.errors import TfmetaError
from tfmeta.features.arrays import CHARACTERS, CONTEXTUAL, HASHES, MASK, PIECES, POS, VECTORS
from tfmeta.pretrained.handles import check_encoder, check_handle, handle_digest
from tfmeta.recipes import Recipe
from tfmeta.recipes.recipe import BUNDLED_VECTORS
from tfmeta.vectors import open_table

log = logging.getLogger(__name__)

STAND_INS = {
    "vectors": "pretrained word vectors (--vectors), so it uses the bundled or learned ones",
    "contextual": "ELMo (--contextual)",
}


def check_inputs(recipe: Recipe, corpora: Sequence[Corpus], has_encoder: bool = False) -> None:
    """A model that is fine-tuned `has_encoder` already."""
    require_fields(corpora, recipe.metadata)
    for field in (*recipe.categories, *recipe.numbers):
        if not any(value for corpus in corpora for value in field_values(corpus, field)):
            raise unknown_field(corpora, field)
    for field in recipe.metadata:
        if field in (VECTORS, HASHES, CHARACTERS, PIECES, POS, CONTEXTUAL, MASK):
            raise TfmetaError(
                f'"{field}" names an input of the network. Rename it with --column NAME={field}.'
            )
        values = [value for corpus in corpora for value in field_values(corpus, field)]
        is_numeric(field, values, recipe.categories, recipe.numbers)
    for table in recipe.vectors:
        open_table(table)
    if recipe.contextual:
        check_handle(recipe.contextual)
    if bool(recipe.pretrained) != (recipe.encoder == "pretrained"):
        raise TfmetaError(
            'pretrained = HANDLE and encoder = "pretrained" go together.\n'
            "Start from --preset accurate, and choose the encoder with --set pretrained=hf://NAME."
        )
    if recipe.pretrained and not has_encoder:
        check_encoder(recipe.pretrained)
    if recipe.unlabelled and not recipe.teacher:
        raise TfmetaError("Unlabelled text needs a model to label it. Add --set teacher=MODEL.")
    for name in recipe.paper_inputs:
        if getattr(recipe, name) in ("", (), (BUNDLED_VECTORS,)):
            log.warning(f"this run lacks the paper's {STAND_INS[name]}.")


def input_digests(recipe: Recipe) -> dict[str, str]:
    """Identify the content of each table and pretrained model that the recipe names."""
    digests = {table: open_table(table).digest for table in recipe.vectors}
    return digests | {
        handle: handle_digest(handle) for handle in (recipe.contextual, recipe.pretrained) if handle
    }
