"""`tfmeta tag`"""

import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tfmeta.cli.options import PLACE, corpus_options, meta_option, model_options, words_option
from tfmeta.errors import TfmetaError

if TYPE_CHECKING:
    from tfmeta.tagger.tagger import TextTagger

FORMATS = ("text", "marked", "jsonl", "csv", "conll", "html", "answer")


@click.command("tag")
@click.argument("paths", nargs=-1, type=PLACE, metavar="[FILE|DIR|-]...")
@model_options
@click.option("--server", metavar="URL", help="Ask TF Serving, as in http://localhost:8501/v1/models/NAME.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=60,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for each answer of --server.",
)
@words_option
@meta_option
@click.option("--format", type=click.Choice(FORMATS), help="[default: by the ending of --out, or text]")
@click.option(
    "--track", type=click.Choice(["all_pos", "verbs"]), help="The token list that --format answer answers."
)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Write here, not to stdout.")
@click.option("--overwrite", is_flag=True, help="Replace the file that --out names.")
@corpus_options
def command(
    paths: tuple[str, ...],
    model: dict[str, Any],
    server: str | None,
    timeout: float,
    words: str,
    meta: dict[str, str],
    format: str | None,
    track: str | None,
    out: Path | None,
    overwrite: bool,
    reading: dict[str, Any],
) -> None:
    """Mark the metaphors in text files, Word files, folders, corpora or standard input."""
    from tfmeta.corpus.sources import read_texts
    from tfmeta.reports.tagged import choose_track, write_tagged
    from tfmeta.storage import atomic_file

    ending = out.suffix[1:].lower() if out else ""
    format = format or (ending if ending in FORMATS else "text")
    if track and format != "answer":
        raise TfmetaError("--track chooses the token list of --format answer, and does nothing without it.")
    if out and out.is_file() and not overwrite:
        raise TfmetaError(f"{out} exists. Add --overwrite to replace it.")
    tagger = open_tagger(model, server, timeout)
    fields = [field.name for field in tagger.fields]
    texts = read_texts(paths, **reading, fields=fields, tracks=format == "answer")
    if format == "answer":
        # The token list chooses the words.
        texts, words = list(texts), "all"
        track = choose_track((sentence for text, _ in texts for sentence in text.sentences), track)
    sentences = tagger.tag_texts(texts, words=words, metadata=meta)
    if out is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        write_tagged(sentences, format, sys.stdout, words=words, track=track)
        return
    # Without the byte order mark, spreadsheets read a CSV file in the system's own encoding.
    encoding = "utf-8-sig" if format == "csv" else "utf-8"
    with atomic_file(out) as draft, draft.open("w", encoding=encoding, newline="") as stream:
        write_tagged(sentences, format, stream, words=words, track=track)


def open_tagger(model: dict[str, Any], server: str | None, timeout: float) -> "TextTagger":
    if server is None:
        from tfmeta.tagger import load

        return load(**model)
    if any(model.values()):
        raise TfmetaError(
            "--server takes the place of --model, --vectors and --contextual. Give one or the other."
        )
    from tfmeta.serving.client import RemoteTagger

    return RemoteTagger(server, timeout)
