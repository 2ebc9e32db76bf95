"""The formats of labelled corpora."""

from pathlib import Path

from tfmeta.corpus.formats import bio, headed, reviewed
from tfmeta.corpus.formats.reader import Reader

# To add a format, write a module with a Reader and list it here. The first that recognises a file reads it.
READERS: dict[str, Reader] = {
    "conll": Reader(bio.recognises, bio.read_bio),
    "corrected-jsonl": Reader(reviewed.recognises_lines, reviewed.read_reviewed_lines),
    "table": Reader(headed.recognises, headed.read_table),
}
CORPUS_ENDINGS = (
    *("", ".txt", ".text", ".csv", ".tsv", ".xlsx", ".conll", ".conllu", ".bio", ".iob"),
    *(".jsonl", ".ndjson", ".xml", ".tei"),
)


def corpus_format(path: Path) -> str | None:
    """Return the key in `READERS` of a file's format, or None if the file is no labelled corpus."""
    if path.suffix.lower() not in CORPUS_ENDINGS:
        return None
    return next((name for name, reader in READERS.items() if reader.recognises(path)), None)
