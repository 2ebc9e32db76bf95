"""`tfmeta agree`"""

import logging
from itertools import combinations
from pathlib import Path
from typing import Any

import click

from tfmeta.cli.options import PLACE, corpus_options, json_option
from tfmeta.cli.outputs import check_out, overwrite_option
from tfmeta.errors import TfmetaError
from tfmeta.reports.console import counted, print_json

logger = logging.getLogger(__name__)


@click.command("agree")
@click.argument("paths", nargs=-1, required=True, type=PLACE, metavar="FILE FILE...")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.html",
    help="Write a page in which to settle the disagreements.",
)
@overwrite_option
@corpus_options
@json_option
def command(
    paths: tuple[str, ...], out: Path | None, overwrite: bool, reading: dict[str, Any], as_json: bool
) -> None:
    """Measure the agreement between annotators.

    Each FILE is a saved review or a labelled corpus of the same texts.
    """
    from tfmeta.analysis.agreement import agreement
    from tfmeta.analysis.alignment import align
    from tfmeta.analysis.reviews import LabelledFile
    from tfmeta.corpus.locating import corpus_file
    from tfmeta.corpus.reading import read_corpora
    from tfmeta.reports.review.page import PAGE_ENDINGS, check_page_name
    from tfmeta.reports.review.settling import settling_page
    from tfmeta.reports.review.terminal import print_agreement
    from tfmeta.texts.files import using_encoding

    with using_encoding(reading["encoding"]):
        places = [corpus_file(Path(path).expanduser()) for path in paths]
    if len(places) < 2:
        raise click.UsageError("Give two files or more, one for each annotator.")
    for first, second in combinations(places, 2):
        if first.resolve() == second.resolve():
            raise TfmetaError(f"{second} is given twice. Give one file for each annotator.")
    for place in places:
        if place.suffix.lower() in PAGE_ENDINGS:
            raise TfmetaError(
                f"{place} is a page, which holds no labels. Open it, and give the file that it saves."
            )
    if out:
        check_page_name(out)
        check_out(out, overwrite, paths, reading)
    with using_encoding(reading["encoding"]):
        alignment = align(list(map(LabelledFile, read_corpora(paths, **reading), places)))
        summary = agreement(alignment)
    (print_json if as_json else print_agreement)(summary)
    if out:
        page = settling_page(alignment)
        page.save(out, overwrite)
        left = f"{counted(len(page.queue), 'sentence')} to settle" if page.queue else "nothing to settle"
        logger.info(f"Wrote {out}, with {left}. Open it in a browser, and save all the labels as one file.")
