"""From a path to a corpus with its tracks and metadata."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from tfmeta.corpus.building import CorpusBuilder
from tfmeta.corpus.files import read_start
from tfmeta.corpus.formats.bio import find_separator, read_bio
from tfmeta.corpus.formats.essays import read_essays
from tfmeta.corpus.formats.headed import SHARED_TASK, read_table
from tfmeta.corpus.formats.reviewed import read_reviewed_lines
from tfmeta.corpus.locating import Location, locate
from tfmeta.corpus.metadata_table import find_metadata
from tfmeta.corpus.model import Corpus
from tfmeta.corpus.tracks import find_token_lists, with_token_lists
from tfmeta.downloads import resolve

DEMO = Path(__file__).parents[1] / "assets" / "demo"
DEMO_CAVEAT = (
    "The demo corpus is synthetic and model-labelled. "
    "Its scores show the tool working and are no finding about learners."
)


def read_corpus(
    path: Path | str | None = None,
    *,
    metadata_file: Path | str | None = None,
    columns: Mapping[str, str] | None = None,
    tokens: Mapping[str, Path | str] | None = None,
) -> Corpus:
    """Read every token and mark of a file or folder in any known format; without a path, of the demo."""
    location = locate(DEMO if path is None else resolve(path).expanduser())
    builder = CorpusBuilder(location.path)
    official = True
    if location.kind == "text":
        read_essays(location.texts, builder)
    elif location.kind == "table":
        official = read_table(location.path, builder) is SHARED_TASK
    corpus = builder.corpus()
    corpus = with_token_lists(
        corpus, find_token_lists(location.folder if official else None, builder.texts, tokens or {})
    )
    table = find_metadata([location.folder], builder.texts, metadata_file, columns or {})
    texts = tuple(
        replace(text, metadata={**text.metadata, **table.rows.get(text.id, {})}) for text in corpus.texts
    )
    caveats = (DEMO_CAVEAT,) if location.folder.resolve() == DEMO.resolve() else corpus.caveats
    return replace(corpus, texts=texts, caveats=caveats, metadata_source=table.source)
