"""`tfmeta cv`"""

from pathlib import Path
from typing import Any

import click

from tfmeta.cli.options import corpus_options, data_option, json_option, recipe_options
from tfmeta.cli.study_options import SPLITS, command_line, running_options


@click.command("cv")
@data_option
@click.option("--folds", type=click.IntRange(min=2), default=10, show_default=True, metavar="N")
@click.option(
    "--split",
    type=SPLITS,
    default="text",
    show_default=True,
    help="Keep each text in one fold, or deal out sentences as published figures did.",
)
@click.option(
    "--from",
    "from_model",
    type=click.Path(path_type=Path),
    metavar="MODEL",
    help="Fine-tune this model in each fold. Texts that it has seen are left out.",
)
@click.option(
    "--compare/--no-compare",
    default=True,
    help="Also score the recipe without --metadata, or the --from model as it was.  [default: compare]",
)
@recipe_options
@corpus_options
@running_options
@json_option
def command(
    data: str | None,
    preset: str | None,
    settings: dict[str, Any],
    reading: dict[str, Any],
    as_json: bool,
    **running: Any,
) -> None:
    """Cross-validate a recipe on a corpus."""
    from tfmeta.corpus import read_corpus
    from tfmeta.reports.console import print_json, progress
    from tfmeta.reports.study.terminal import print_cross_validation
    from tfmeta.studies.cross_validation import run_cross_validation

    validation = run_cross_validation(
        read_corpus(data, **reading),
        preset,
        settings,
        command=command_line("cv"),
        progress=progress,
        **running,
    )
    if as_json:
        print_json(validation.as_json())
    else:
        print_cross_validation(validation)
    if validation.results.folder:
        from tfmeta.reports.study.files import write_reports

        write_reports(validation.analysis)
