"""`tfmeta inspect`"""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from tfmeta.cli.options import (
    PLACE,
    corpus_options,
    json_option,
    list_option,
    meta_option,
    model_options,
    words_option,
)
from tfmeta.errors import TfmetaError

if TYPE_CHECKING:
    from tfmeta.corpus import Corpus

logger = logging.getLogger(__name__)


@click.command("inspect")
@click.argument("path", required=False, type=PLACE)
@list_option("--by", metavar="FIELD,FIELD", help="Summarise and compare the values of each field.")
@click.option(
    "--measure",
    type=click.Choice(["rate", "count"]),
    default="rate",
    show_default=True,
    help="Test each text's metaphors per 100 words, or its count, which grows with its length.",
)
@click.option(
    "--test",
    type=click.Choice(["welch", "student"]),
    default="welch",
    show_default=True,
    help="Welch's t-test and ANOVA, or the classic ones, which assume equal variances.",
)
@model_options
@meta_option
@words_option
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write texts.csv here, with a row per text.",
)
@corpus_options
@json_option
def command(
    path: str | None,
    by: list[str],
    measure: str,
    test: str,
    model: dict[str, Any],
    meta: dict[str, str],
    words: str,
    out: Path | None,
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """Count a corpus's metaphors and compare groups of texts.

    Without PATH it describes the demo corpus. Here --model has no default: with it, predictions are
    counted, and without it every mark, unless --words is given.
    """
    from tfmeta.corpus import read_corpus
    from tfmeta.corpus.metadata import require_fields
    from tfmeta.reports.console import print_json
    from tfmeta.reports.statistics import print_statistics, write_texts
    from tfmeta.scoring.statistics import Census

    fields = [field.lower() for field in by]
    corpus = read_input(path, reading) if model["path"] and path else read_corpus(path, **reading)
    require_fields([corpus], fields)
    if model["path"]:
        from tfmeta.tagger import load

        tagger = load(**model)
        census = Census(corpus, words, predicted=tagger.probabilities(corpus, meta) >= tagger.threshold)
    else:
        chosen = click.get_current_context().get_parameter_source("words") is not ParameterSource.DEFAULT
        census = Census(corpus, words if chosen else "all")
    statistics = census.describe(fields, measure, test)
    if out:
        logger.info("Wrote %s.", write_texts(census, out))
    if as_json:
        print_json(statistics)
    else:
        print_statistics(statistics)


def read_input(path: str, reading: dict[str, Any]) -> "Corpus":
    """Read anything that `tag` takes, running text included."""
    from dataclasses import replace

    from tfmeta.corpus import Corpus
    from tfmeta.corpus.sources import read_texts

    texts = (replace(text, sentences=tuple(sentences)) for text, sentences in read_texts([path], **reading))
    corpus = Corpus(Path(path).name, tuple(texts))
    if not corpus.sentences:
        raise TfmetaError(f"{path} holds no words. Check that it was saved in full.")
    return corpus
