"""What `tag` reads: files, folders, standard input and corpora. Running text streams."""

import logging
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from tfmeta.corpus.labels import MARKED_WORD
from tfmeta.corpus.locating import Location, by_text_id, locate
from tfmeta.corpus.metadata import TEXT_LENGTH
from tfmeta.corpus.metadata_table import find_metadata
from tfmeta.corpus.model import Corpus, Sentence, Text
from tfmeta.corpus.reading import read_location
from tfmeta.corpus.running_text import split_blocks
from tfmeta.corpus.tracks import find_token_lists
from tfmeta.downloads import resolve
from tfmeta.errors import TfmetaError, some
from tfmeta.texts.documents import text_blocks
from tfmeta.texts.files import decode_blocks, using_encoding
from tfmeta.texts.tables import column_name

logger = logging.getLogger(__name__)

Source = tuple[Text, Iterator[Sentence]]
STANDARD_INPUT = "stdin"


def read_texts(
    paths: Iterable[Path | str],
    *,
    metadata_file: Path | str | None = None,
    columns: Mapping[str, str] | None = None,
    tokens: Mapping[str, Path | str] | None = None,
    fields: Collection[str] | None = None,
    tracks: bool = True,
    encoding: str | None = None,
    on_unreadable: Callable[[TfmetaError], None] | None = None,
) -> Iterable[Source]:
    """Return each text with its sentences. `-`, or no path at all, is standard input.

    All paths are checked at once. Running text is read only as its sentences are asked for, so its `Text`
    holds none, unless the model's `fields` include the text's length. A corpus file is read whole;
    without `tracks` the token lists beside it are not. Nor is a metadata table, if `fields` is empty.
    """
    metadata = fields is None or bool(fields or columns)
    with using_encoding(encoding):
        found = [
            (location, source)
            for location in locate_all(paths)
            for source in sources_at(location, metadata_file, columns or {}, tokens or {}, tracks, metadata)
        ]
    if on_unreadable and len(found) > 1:
        found = [(location, (text, skipping(each, on_unreadable))) for location, (text, each) in found]
    counts = Counter(text.id for _, (text, _) in found)
    sources = []
    for location, (text, sentences) in found:
        if location and counts[text.id] > 1:  # two inputs use one id
            text = replace(text, id=str(location.texts.get(text.id) or location.path / text.id))
        sources.append((text, sentences))
    if repeated := [name for name, count in Counter(text.id for text, _ in sources).items() if count > 1]:
        raise TfmetaError(f"The text {some(repeated)} is given twice. Name each input once.")
    return map(held_whole, sources) if TEXT_LENGTH in map(column_name, fields or ()) else sources


def read_any(
    path: Path | str,
    *,
    metadata_file: Path | str | None,
    columns: Mapping[str, str],
    tokens: Mapping[str, Path | str],
    encoding: str | None = None,
    on_unreadable: Callable[[TfmetaError], None] | None = None,
) -> Corpus:
    """Read anything that `tag` takes, running text included, as a corpus."""
    with using_encoding(encoding):
        (location,) = locate_all([path])
        if location and is_corpus(location, tokens):
            return read_location(location, metadata_file, columns, tokens)
    sources = running_texts(location, metadata_file, columns, metadata=True)
    corpus = Corpus(Path(path).name, tuple(held_whole(source)[0] for source in sources))
    if not corpus.sentences:
        raise TfmetaError(f"{path} holds no words. Check that it was saved in full.")
    return corpus


def sources_at(
    location: Location | None,
    metadata_file: Path | str | None,
    columns: Mapping[str, str],
    tokens: Mapping[str, Path | str],
    tracks: bool,
    metadata: bool,
) -> list[Source]:
    if location and is_corpus(location, tokens):
        corpus = read_location(location, metadata_file, columns, tokens, tracks, metadata)
        return [(text, iter(text.sentences)) for text in corpus.texts]
    return running_texts(location, metadata_file, columns, metadata)


def running_texts(
    location: Location | None, metadata_file: Path | str | None, columns: Mapping[str, str], metadata: bool
) -> list[Source]:
    if location is None:
        streams = {STANDARD_INPUT: split_blocks(decode_blocks(sys.stdin.buffer, "stdin"), "stdin")}
    else:
        streams = {name: split_blocks(text_blocks(path), path) for name, path in location.texts.items()}
    folders = location.folders if location and metadata else ()
    rows = find_metadata(folders, streams, metadata_file, columns).rows
    return [(Text(name, (), rows.get(name, {})), stream) for name, stream in streams.items()]


def locate_all(paths: Iterable[Path | str]) -> list[Location | None]:
    """None is standard input. Neighbouring files of one folder become one location, as they share a table."""
    groups: list[list[Location]] = []
    for path in list(paths) or ["-"]:
        group = [] if str(path) == "-" else [locate(resolve(path).expanduser())]
        last = groups[-1] if groups else []
        if group and last and group[0].texts and last[0].texts and group[0].folders == last[0].folders:
            last += group
        else:
            groups.append(group)
    return [
        replace(group[0], texts=by_text_id([path for each in group for path in each.texts.values()]))
        if group
        else None
        for group in groups
    ]


def is_corpus(location: Location, tokens: Mapping[str, Path | str]) -> bool:
    if location.kind != "text" or find_token_lists(location.folders, location.texts, tokens):
        return True
    for path in location.texts.values():
        if MARKED_WORD.search(next(text_blocks(path), "")):
            logger.info(f"{path} has M_ marks. They are taken for labels, and hidden from the model.")
            return True
    return False


def skipping(
    sentences: Iterator[Sentence], on_unreadable: Callable[[TfmetaError], None]
) -> Iterator[Sentence]:
    try:
        yield from sentences
    except TfmetaError as error:
        on_unreadable(error)


def held_whole(source: Source) -> Source:
    text = replace(source[0], sentences=tuple(source[1]))
    return text, iter(text.sentences)
