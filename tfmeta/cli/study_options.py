"""What `cv` and `experiment` share."""

import shlex
import sys
from pathlib import Path

import click

from tfmeta.cli.options import Command

SPLITS = click.Choice(["text", "sentence"])


def running_options(command: Command) -> Command:
    for option in (
        click.option(
            "--out",
            type=click.Path(file_okay=False, path_type=Path),
            metavar="DIR",
            help="Keep the runs and reports here. The same command resumes.",
        ),
        click.option("--cluster", metavar="ADDRESS", help="Run on the workers of this Dask scheduler."),
        click.option(
            "--jobs",
            type=click.IntRange(min=1),
            metavar="N",
            help="Runs at a time.  [default: one per GPU, or as cores and free memory allow]",
        ),
    ):
        command = option(command)
    return command


def command_line(name: str) -> str:
    """Return the command as it was typed, for reports."""
    arguments = sys.argv[1:]
    return shlex.join(["tfmeta", *(arguments if arguments[:1] == [name] else [name, *arguments])])
