"""`tfmeta vectors`: train fastText vectors on the user's own text."""

from collections.abc import Callable
from itertools import groupby
from pathlib import Path
from typing import Any

import click

from tfmeta.cli.options import PLACE, Command, corpus_options
from tfmeta.cli.outputs import check_out, overwrite_option


def count_option(name: str, default: int, most: int, help: str) -> Callable[[Command], Command]:
    return click.option(
        name, type=click.IntRange(1, most), metavar="N", default=default, show_default=True, help=help
    )


@click.command("vectors", short_help="Train word vectors on your own text.")
@click.argument("texts", nargs=-1, required=True, type=PLACE, metavar="TEXT...")
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.bin",
    help="The table.",
)
@overwrite_option
@count_option("--size", 100, 10_000, "Dimensions of a vector.")
@count_option("--epochs", 5, 10_000, "Passes over the text.")
@count_option("--window", 5, 1000, "Words of context on each side.")
@count_option("--min-count", 5, 10**9, "Rarer words get no row of their own.")
@count_option("--buckets", 200_000, 10**9, "Rows that character n-grams share.")
@click.option(
    "--seed", type=click.IntRange(0, 2**31 - 1), metavar="N", help="Train repeatably: gensim, one thread."
)
@click.option("--threads", type=click.IntRange(1, 1024), metavar="N", help="[default: one per core]")
@click.option("--engine", type=click.Choice(["gensim", "fasttext"]), help="[default: fasttext if installed]")
@corpus_options
def command(
    texts: tuple[str, ...], out: Path, overwrite: bool, reading: dict[str, Any], **settings: Any
) -> None:
    """Train fastText vectors on TEXT: files, folders, corpora, or - for standard input.

    Metaphor marks are removed first. The result is for --vectors, gensim and fastText alike.
    """
    if out.suffix.lower() != ".bin":
        raise click.BadParameter(f"{out} must end in .bin.", param_hint="--out")
    check_out(out, overwrite, texts, reading)

    from tfmeta.corpus.sources import read_texts
    from tfmeta.reports.console import printable, progress
    from tfmeta.vectors.fasttext_training import Settings, train_vectors

    # Inputs are read apart, so their text ids may repeat; a folder's .txt files are much quicker together.
    groups = groupby(texts, lambda name: Path(name).parent if name.endswith(".txt") else name)
    sources = [source for _, paths in groups for source in read_texts(list(paths), **reading)]
    sentences = (sentence.words for _, text in sources for sentence in text)
    trained = train_vectors(sentences, out, Settings(**settings), progress, overwrite)
    counts = f"{trained.words:,} words from {trained.tokens:,} tokens"
    click.echo(printable(f"{out}: {counts}, trained with {trained.engine}"))
