"""What can be checked of a recipe's inputs before TensorFlow is imported."""

import logging
from collections.abc import Sequence

from tfmeta.corpus.metadata import field_values, is_numeric, require_fields, unknown_field
from tfmeta.corpus.model import Corpus
from tfmeta.errors import TfmetaError
from tfmeta.features.encoded import CHARACTERS, CONTEXTUAL, HASHES, MASK, POS, VECTORS
from tfmeta.features.handles import check_handle, handle_digest
from tfmeta.features.tables import open_table
from tfmeta.recipes import Recipe

log = logging.getLogger(__name__)

STAND_INS = {
    "vectors": "pretrained word vectors (--vectors), so it learns its own from the training texts",
    "contextual": "ELMo (--contextual)",
}


def check_inputs(recipe: Recipe, corpora: Sequence[Corpus]) -> None:
    require_fields(corpora, recipe.metadata)
    for field in recipe.categories:
        if not any(value for corpus in corpora for value in field_values(corpus, field)):
            raise unknown_field(corpora, field)
    for field in recipe.metadata:
        if field in (VECTORS, HASHES, CHARACTERS, POS, CONTEXTUAL, MASK):
            raise TfmetaError(
                f'"{field}" names an input of the network. Rename it with --column NAME={field}.'
            )
        is_numeric(
            field, [value for corpus in corpora for value in field_values(corpus, field)], recipe.categories
        )
    for table in recipe.vectors:
        open_table(table)
    if recipe.contextual:
        check_handle(recipe.contextual)
    for name in recipe.paper_inputs:
        if not getattr(recipe, name):
            log.info(f"this run lacks the paper's {STAND_INS[name]}.")


def input_digests(recipe: Recipe) -> dict[str, str]:
    """Identify the content of each table and contextual model that the recipe names."""
    digests = {table: open_table(table).digest for table in recipe.vectors}
    return digests | ({recipe.contextual: handle_digest(recipe.contextual)} if recipe.contextual else {})
