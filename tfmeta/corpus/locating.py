"""What a path holds: one corpus file, or a file per text."""

import logging
import re
import unicodedata
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from tfmeta.corpus.formats import corpus_format
from tfmeta.corpus.metadata_table import TABLE_NAMES
from tfmeta.corpus.token_lists import is_token_id
from tfmeta.corpus.tracks import track_of_file
from tfmeta.errors import TfmetaError, some
from tfmeta.texts.documents import is_document
from tfmeta.texts.files import check_file, files_in, read_start
from tfmeta.texts.tables import is_workbook

logger = logging.getLogger(__name__)

Kind = Literal["text", "table", "bio", "jsonl"]
TEXT_ENDINGS = (".txt", ".text", ".md", ".docx")
KINDS: dict[str, Kind] = {
    **dict.fromkeys(["", *TEXT_ENDINGS], "text"),
    **dict.fromkeys([".csv", ".tsv", ".xlsx", ".conll", ".conllu", ".bio", ".iob", ".xml", ".tei"], "table"),
    **dict.fromkeys([".jsonl", ".ndjson"], "jsonl"),
}
ESSAY_FOLDERS = ("essays_with_labels", "essays")  # the first that exists is read
CELL = re.compile(r'[^\s",;|]+')
ABOUT_THE_DATA = re.compile(r"(?i:readme)\b|LICEN[CS]E\b|(?i:licen[cs]e)(\.|$)")


@dataclass(frozen=True)
class Location:
    path: Path
    kind: Kind
    folders: tuple[Path, ...]  # where token lists and metadata may lie
    texts: dict[str, Path] = field(default_factory=dict)  # by text id, for the kind "text"


def kind_of(path: Path) -> Kind:
    check_file(path)
    kind = KINDS.get(path.suffix.lower())
    if kind is None:
        raise TfmetaError(
            f"{path} is a {path.suffix} file, which tfmeta does not read. "
            f"Save it as one of: {', '.join(filter(None, KINDS))}."
        )
    if kind == "jsonl" or is_workbook(path) or is_document(path):
        return kind
    start = read_start(path)
    if start.startswith(("%PDF-", "{\\rtf")):
        raise TfmetaError(
            f"{path} holds PDF or RTF, which tfmeta does not read. Save it as plain text or .docx."
        )
    return "table" if corpus_format(path) else kind


def locate(path: Path) -> Location:
    if path.is_dir():
        return locate_in_folder(path)
    kind = kind_of(path)
    return Location(path, kind, folders_beside(path.parent), by_text_id([path]) if kind == "text" else {})


def folders_beside(folder: Path) -> tuple[Path, ...]:
    """TOEFL keeps its lists beside the essays' folder, not in it."""
    return (folder, folder.resolve().parent) if folder.resolve().name in ESSAY_FOLDERS else (folder,)


def accompanies_corpus(path: Path) -> bool:
    """Tell a token list, a metadata table or a read-me. An essay may be called Golden proverbs.txt."""
    if track_of_file(path):
        return path.suffix.lower() != ".txt" or any(map(is_token_id, CELL.findall(read_start(path))[:50]))
    return path.name.lower() in TABLE_NAMES or bool(ABOUT_THE_DATA.match(path.name))


def locate_in_folder(folder: Path) -> Location:
    files = [path for path in files_in(folder) if not accompanies_corpus(path)]
    for name in ESSAY_FOLDERS:
        if (folder / name).is_dir():
            if outer := [path.name for path in files if path.suffix.lower() in TEXT_ENDINGS]:
                logger.warning(f"In {folder}, only {name}/ is read, not {some(outer)}.")
            inner = locate_in_folder(folder / name)
            return replace(inner, path=folder) if inner.texts else inner
    kinds = {path: kind_of(path) for path in files if path.suffix and path.suffix.lower() in KINDS}
    texts = [path for path, kind in kinds.items() if kind == "text"]
    if texts:
        inner_folders = {path for path in folder.glob("[!.]*") if path.is_dir()}
        if skipped := sorted(set(files) - set(texts) | inner_folders):
            logger.warning(
                f"In {folder}, only the texts are read, not {some(path.name for path in skipped)}."
            )
        return Location(folder, "text", folders_beside(folder), by_text_id(texts))
    corpora = list(kinds) or [inner for inner in sorted(folder.iterdir()) if (inner / "essays").is_dir()]
    if len(corpora) == 1:
        return locate(corpora[0])
    if corpora:
        raise TfmetaError(f"{folder} holds more than one corpus: {some(corpora)}. Name the one to read.")
    held = some(path.name for path in sorted(folder.iterdir())) or "nothing"
    raise TfmetaError(f"{folder} holds no .txt or .docx texts and no corpus file. It holds {held}.")


def by_text_id(paths: list[Path]) -> dict[str, Path]:
    texts: dict[str, Path] = {}
    for path in paths:
        text_id = unicodedata.normalize("NFC", path.stem.encode(errors="replace").decode()).strip()
        if texts.setdefault(text_id, path) != path:
            raise TfmetaError(f'{texts[text_id]} and {path} would both be the text "{text_id}". Rename one.')
    return texts
