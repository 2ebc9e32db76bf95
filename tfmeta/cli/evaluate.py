"""`tfmeta evaluate`"""

from typing import Any

import click

from tfmeta.cli.options import (
    corpus_options,
    data_option,
    json_option,
    meta_option,
    model_options,
    unannotated_options,
)


@click.command("evaluate")
@model_options
@data_option
@meta_option
@unannotated_options
@corpus_options
@json_option
def command(
    model: dict[str, Any],
    data: str | None,
    meta: dict[str, str],
    keep_unannotated: bool,
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """Score a model on a labelled corpus."""
    from tfmeta.corpus import read_corpus
    from tfmeta.reports.scores import print_evaluation
    from tfmeta.tagger import load

    evaluation = load(**model).evaluate(read_corpus(data, **reading), meta, keep_unannotated=keep_unannotated)
    print_evaluation(evaluation, as_json)
