"""`tfmeta tag`"""

import io
import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tfmeta.cli.options import PLACE, WORDS, corpus_options, meta_option, model_options
from tfmeta.errors import TfmetaError

if TYPE_CHECKING:
    from tfmeta.tagger.texts import TextTagger

FORMATS = ("text", "marked", "jsonl", "csv", "conll", "html", "answer")
ENDINGS = {name: name for name in FORMATS} | {"htm": "html", "ndjson": "jsonl"}
# Other programs would take text under these endings for a damaged file.
FOREIGN_ENDINGS = ("doc", "docx", "odt", "rtf", "pdf", "xls", "xlsx", "ods", "tsv", "json", "xml")
# Three words or more, with no folder and no file ending.
SENTENCE = re.compile(r"(?!.*\.\w+$)(?:[^/\\ ]++ ++){2}[^/\\]+")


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
@click.option(
    "--words",
    type=WORDS,
    default="content",
    show_default=True,
    help="Mark only nouns, verbs, adjectives and adverbs, or every word.",
)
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

    format = format or (format_of(out) if out else "text")
    if track and format != "answer":
        raise TfmetaError("--track chooses the token list of --format answer, and does nothing without it.")
    check_places(paths, out, overwrite)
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


def check_places(paths: tuple[str, ...], out: Path | None, overwrite: bool) -> None:
    for path in paths:
        # Path.exists fails for a sentence that is too long to be a name.
        if SENTENCE.fullmatch(path) and not os.path.lexists(path):
            raise TfmetaError(f'There is no file "{path[:60]}". To tag a sentence: echo "TEXT" | tfmeta tag')
    if out and out.is_file():
        if any(Path(path).exists() and out.samefile(path) for path in paths):
            raise TfmetaError(f"{out} is an input, which would be lost. Choose another --out.")
        if not overwrite:
            raise TfmetaError(f"{out} exists. Add --overwrite to replace it.")


def format_of(out: Path) -> str:
    ending = out.suffix[1:].lower()
    if ending in FOREIGN_ENDINGS:
        raise TfmetaError(
            f"tfmeta does not write .{ending} files. End --out with .html, which word processors open, "
            ".csv for a spreadsheet, .jsonl or .txt, or give --format."
        )
    return ENDINGS.get(ending, "text")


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
