"""What a path holds: one corpus file, a table of texts, or a file per text."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from tfmeta.corpus.formats import CORPUS_ENDINGS, corpus_format
from tfmeta.corpus.formats.tei import TEI
from tfmeta.corpus.labels import MARK
from tfmeta.corpus.metadata_table import TABLE_NAMES
from tfmeta.corpus.prose import evidence_of_tokens
from tfmeta.corpus.token_lists import is_token_id
from tfmeta.corpus.tracks import track_of_file
from tfmeta.downloads import resolve
from tfmeta.errors import TfmetaError, some
from tfmeta.texts.documents import DOCUMENT_KINDS, document_endings, document_kind, text_blocks, unknown_kind
from tfmeta.texts.files import check_file, files_in, read_start
from tfmeta.texts.sheets import TABLE_KINDS

logger = logging.getLogger(__name__)

Kind = Literal["text", "table", "corpus"]
PLAIN_TEXT = DOCUMENT_KINDS["plain text"]
ESSAY_FOLDERS = ("essays_with_labels", "essays")  # the first that exists is read
CELL = re.compile(r'[^\s",;|]+')
ABOUT_THE_DATA = re.compile(r"(?i:readme)\b|LICEN[CS]E\b|(?i:licen[cs]e)(\.|$)")
SUBSCRIPTED = re.compile(r"(?<!\w)([A-Z]_)([^\W_]+)")
MIN_MARKED_WORDS = 5  # different ones, before prose counts as annotated


@dataclass(frozen=True)
class Location:
    path: Path
    kind: Kind
    folders: tuple[Path, ...]  # where token lists and metadata may lie
    texts: dict[str, Path] = field(default_factory=dict)  # by text id, for the kind "text"
    notices: tuple[str, ...] = ()  # about the files that are passed over


def kind_of(path: Path) -> Kind:
    check_file(path)
    ending, document = path.suffix.lower(), document_kind(path)
    if not (document or ending in TABLE_KINDS or ending in CORPUS_ENDINGS):
        endings = [*document_endings(), *TABLE_KINDS, *filter(None, CORPUS_ENDINGS)]
        raise unknown_kind(path, list(dict.fromkeys(endings)))
    if document is PLAIN_TEXT and read_start(path).startswith(("%PDF-", "{\\rtf")):
        raise TfmetaError(f"{path} holds PDF or RTF, not plain text. Save it as .pdf, .docx or plain text.")
    if corpus_format(path):
        return "corpus"
    return "text" if document else "table" if ending in TABLE_KINDS else "corpus"


def locate(path: Path) -> Location:
    location = locate_quietly(path)
    for notice in location.notices:
        logger.warning(notice)
    return location


def locate_quietly(path: Path) -> Location:
    if path.is_dir():
        return locate_in_folder(path)
    kind = kind_of(path)
    return Location(path, kind, folders_beside(path.parent), by_text_id([path]) if kind == "text" else {})


def corpus_file(path: Path) -> Path:
    """Return the one corpus file that a folder stands for. Any other path stays as it is."""
    with suppress(TfmetaError):
        if path.is_dir() and (location := locate_in_folder(path)).kind == "corpus":
            return location.path
    return path


def input_files(paths: Iterable[Path | str]) -> list[Path]:
    """List the files that `tag` would read, with the token lists and metadata beside them."""
    files: list[Path] = []
    for path in paths:
        with suppress(TfmetaError):
            files.append(resolve(path).expanduser())
            location = locate_quietly(files[-1])
            beside = (file for folder in location.folders for file in files_in(folder))
            held = files_in(location.path) if location.kind == "corpus" and location.path.is_dir() else []
            files += (
                *filter(is_labelled, held),
                location.path,
                *location.texts.values(),
                *filter(accompanies_corpus, beside),
            )
    return [file for file in dict.fromkeys(files) if file.is_file()]


def folders_beside(folder: Path) -> tuple[Path, ...]:
    """TOEFL keeps its lists beside the essays' folder, not in it."""
    return (folder, folder.resolve().parent) if folder.resolve().name in ESSAY_FOLDERS else (folder,)


def accompanies_corpus(path: Path) -> bool:
    """Tell a token list or a metadata table. An essay may be called Golden proverbs.txt."""
    if track_of_file(path) and path.suffix.lower() == ".txt":
        with suppress(TfmetaError):
            return any(map(is_token_id, CELL.findall(read_start(path))[:50]))
        return False
    return bool(track_of_file(path)) or path.name.lower() in TABLE_NAMES


def is_document(path: Path) -> bool:
    """A file that cannot be read counts as one, and gives its error when its turn comes."""
    if not (path.suffix and document_kind(path)):
        return False
    with suppress(TfmetaError, OSError):
        return not (corpus_format(path) or is_own_page(path))
    return True


def is_own_page(path: Path) -> bool:
    """An earlier run may have written its result among the texts."""
    if document_kind(path) is not DOCUMENT_KINDS["HTML"]:
        return False
    with path.open("rb") as stream:
        return b'<meta name="generator" content="tfmeta">' in stream.read(1024)


def is_editable(path: Path) -> bool:
    kind = document_kind(path)
    return bool(kind and kind.editable)


def locate_in_folder(folder: Path) -> Location:
    listed = [path for path in files_in(folder) if not accompanies_corpus(path)]
    files = [path for path in listed if not ABOUT_THE_DATA.match(path.name)]
    for name in ESSAY_FOLDERS:
        if (folder / name).is_dir():
            inner = locate_in_folder(folder / name)
            if outer := [path.name for path in files if path.suffix and document_kind(path)]:
                inner = replace(
                    inner, notices=(f"In {folder}, only {name}/ is read, not {some(outer)}.", *inner.notices)
                )
            return replace(inner, path=folder) if inner.texts else inner
    texts = list(filter(is_document, files))
    others = [
        path for path in sorted({*files} - {*texts}) if path.suffix and path.suffix.lower() in CORPUS_ENDINGS
    ]
    # A paper or guidelines may lie beside a corpus or annotated essays, and are no part of them.
    editable = list(filter(is_editable, texts))
    if editable != texts and (has_marks(editable) if editable else any(map(is_labelled, others))):
        texts = editable
    if texts:
        return Location(
            folder,
            "text",
            folders_beside(folder),
            by_text_id(texts),
            folder_notices(folder, texts, files, listed),
        )
    corpora = others or [inner for inner in sorted(folder.iterdir()) if (inner / "essays").is_dir()]
    tei = {path for path in others if path.suffix.lower() in TEI.endings}
    if len(tei) > 1 and not any(map(is_labelled, {*others} - tei)):  # one corpus, with a file for each text
        return Location(folder, "corpus", folders_beside(folder))
    if len(corpora) == 1:
        return locate_quietly(corpora[0])
    if corpora:
        raise TfmetaError(f"{folder} holds more than one corpus: {some(corpora)}. Name the one to read.")
    held = some(path.name for path in sorted(folder.iterdir())) or "nothing"
    raise TfmetaError(
        f"{folder} holds no texts ({', '.join(document_endings())}) and no corpus file. It holds {held}."
    )


def is_labelled(path: Path) -> bool:
    with suppress(TfmetaError):
        return bool(corpus_format(path))
    return False


def folder_notices(folder: Path, texts: list[Path], files: list[Path], listed: list[Path]) -> tuple[str, ...]:
    notices = []
    inner_folders = {path for path in folder.glob("[!.]*") if path.is_dir()}
    if skipped := sorted(set(files) - set(texts) | inner_folders):
        notices.append(f"In {folder}, only the texts are read, not {some(path.name for path in skipped)}.")
    # macOS leaves a file that starts with ._ beside each file that it copies.
    named = sorted({*listed, *folder.glob(".[!_]*")} - set(files))
    if names := [path.name for path in named if path.suffix and document_kind(path)]:
        notices.append(
            f"In {folder}, hidden, read-me and licence files are not read: {some(names)}. "
            "If one is a text, rename it or give its own path."
        )
    return tuple(notices)


def has_marks(paths: Iterable[Path]) -> bool:
    """Tell annotated texts from prose that has names such as M_sun or M_1 in it."""
    marked: Counter[str] = Counter()
    other_names = tokenised = 0
    for path in filter(is_editable, paths):
        with suppress(TfmetaError, OSError):
            if MARK in (start := next(text_blocks(path), "")):
                found = SUBSCRIPTED.findall(start)
                marked.update(word for letter, word in found if letter == MARK and word.isalpha())
                other_names += sum(letter != MARK or word.isdigit() for letter, word in found)
                tokenised += evidence_of_tokens(start)
    if tokenised > 0:
        return bool(marked)
    return len(marked) >= MIN_MARKED_WORDS and 20 * other_names <= marked.total()


def by_text_id(paths: Collection[Path]) -> dict[str, Path]:
    """A text's id is its file's name, without the ending unless two names differ in nothing else."""
    stems = {
        path: unicodedata.normalize("NFC", path.stem.encode(errors="replace").decode()).strip()
        for path in paths
    }
    counts = Counter(stems.values())
    texts: dict[str, Path] = {}
    for path, stem in stems.items():
        text_id = stem if counts[stem] == 1 else stem + path.suffix
        if texts.setdefault(text_id, path) != path:
            raise TfmetaError(f'{texts[text_id]} and {path} would both be the text "{text_id}". Rename one.')
    return texts
