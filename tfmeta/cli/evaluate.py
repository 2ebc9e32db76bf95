"""`tfmeta evaluate`"""

from typing import Any

import click

from tfmeta.cli.options import corpus_options, json_option, meta_option, model_options


@click.command("evaluate")
@model_options
@click.option("--data", metavar="PATH", help="A labelled corpus.  [default: the demo]")
@meta_option
@click.option("--keep-unannotated", is_flag=True, help="Score VUA's unannotated stretch too.")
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
