"""`tfmeta evaluate`"""

from typing import Any

import click

from tfmeta.cli.options import corpus_options, json_option, meta_option, model_options, pairs_option
from tfmeta.errors import TfmetaError


@click.command("evaluate")
@model_options
@click.option("--data", metavar="PATH", help="A labelled corpus.  [default: the demo]")
@meta_option
@pairs_option(
    "--set", "settings", metavar="keep_unannotated=true", help="Score VUA's unannotated stretch too."
)
@corpus_options
@json_option
def command(
    model: dict[str, Any],
    data: str | None,
    meta: dict[str, str],
    settings: dict[str, str],
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """Score a model on a labelled corpus."""
    from tfmeta.corpus import read_corpus
    from tfmeta.recipes import Recipe
    from tfmeta.reports.scores import print_evaluation
    from tfmeta.tagger import load

    if settings.keys() - {"keep_unannotated"}:
        raise TfmetaError("evaluate takes the recipe from the model, and can --set only keep_unannotated.")
    keep_unannotated = Recipe().override(settings).keep_unannotated
    evaluation = load(**model).evaluate(read_corpus(data, **reading), meta, keep_unannotated=keep_unannotated)
    print_evaluation(evaluation, as_json)
