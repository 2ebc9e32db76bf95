"""The formats of labelled corpora."""

from pathlib import Path

from tfmeta.corpus.formats import conll, corrected, sentence_rows, target_rows, tei, token_rows
from tfmeta.corpus.formats.reader import CorpusFile, Reader

# To add a format, write a module with a Reader and list it here. The first that recognises a file reads it.
READERS: dict[str, Reader] = {
    "tei": tei.TEI,
    "corrected": corrected.TABLE,
    "corrected-jsonl": corrected.LINES,
    "shared-task": sentence_rows.SHARED_TASK,
    "gao": sentence_rows.GAO,
    "melbert-words": target_rows.MELBERT,
    "target-index": target_rows.INDEXED,
    "target-span": target_rows.SPANS,
    "target-word": target_rows.NAMED,
    "melbert-sentences": sentence_rows.MELBERT,
    "label-lists": sentence_rows.LISTS,
    "token-rows": token_rows.TOKEN_ROWS,
    "conll": conll.CONLL,
}
CORPUS_ENDINGS = (
    *("", ".txt", ".text", ".csv", ".tsv", ".xlsx", ".jsonl", ".ndjson"),
    *dict.fromkeys(ending for reader in READERS.values() for ending in reader.endings),
)


def corpus_format(path: Path) -> str | None:
    """Return the key in `READERS` of a file's format, or None if the file is no labelled corpus."""
    return format_of(CorpusFile(path))


def format_of(file: CorpusFile) -> str | None:
    if file.ending not in CORPUS_ENDINGS:
        return None
    return next((name for name, reader in READERS.items() if reader.recognises(file)), None)
