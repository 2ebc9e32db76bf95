"""Reads the gold labels and the answers of a system that ran elsewhere."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from tfmeta.corpus import UNLABELLED, Corpus, read_corpus
from tfmeta.corpus.formats import corpus_format
from tfmeta.corpus.locating import CELL, locate
from tfmeta.corpus.reading import read_location
from tfmeta.corpus.token_lists import SKLL_SUFFIXES, is_token_id, read_labels
from tfmeta.downloads import resolve
from tfmeta.errors import TfmetaError
from tfmeta.scoring.alignment import aligned_labels
from tfmeta.scoring.answers import Gold, token_ids
from tfmeta.texts.documents import DOCUMENT_KINDS, document_kind
from tfmeta.texts.files import lines_of, read_start
from tfmeta.texts.tables import is_workbook

logger = logging.getLogger(__name__)

# A list may have a title and a header above its first id.
LINES_TO_FIRST_ID = 30


def is_token_list(path: Path) -> bool:
    """Tell rows of id,label from a corpus."""
    if not path.is_file() or document_kind(path) not in (None, DOCUMENT_KINDS["plain text"]):
        return False
    if is_workbook(path) or path.suffix.lower() in SKLL_SUFFIXES:
        return corpus_format(path) is None
    lines = [CELL.findall(line) for line in islice(lines_of(read_start(path)), LINES_TO_FIRST_ID)]
    if not any(map(is_token_id, chain.from_iterable(lines))):
        return False
    if (name := corpus_format(path)) == "conll":  # as "a_1_1, 0" would pass for a word and its label
        return any(len(cells) == 2 and is_token_id(cells[0]) for cells in lines)
    return name is None


def read_gold(place: str, keep_unannotated: bool, **reading: Any) -> Gold:
    """Read a gold list, or a corpus with the arguments of `read_corpus`."""
    path = resolve(place).expanduser()
    if not is_token_list(path):
        return Gold.from_corpus(read_corpus(path, **reading), keep_unannotated)
    if any(value for name, value in reading.items() if name != "encoding"):
        raise TfmetaError(f"{path} is a list of tokens. For metadata or --tokens, give its corpus as GOLD.")
    return Gold.from_list(path, keep_unannotated)


def read_answers(gold: Gold, paths: Sequence[str | Path], allow_missing: bool = False) -> np.ndarray:
    """Return int8[files, tokens], with `UNLABELLED` on the tracks that a file does not answer."""
    files = [Path(path).expanduser() for path in paths]
    if len({file.resolve() for file in files}) < len(files):
        raise TfmetaError(
            "An answer is given twice, which would hide the noise between seeds. Name each once."
        )
    answers = np.stack([gold.line_up(_read_answer(file, gold), file, allow_missing) for file in files])
    for file, labels in zip(files, answers, strict=True):
        is_scored = (labels != UNLABELLED) & (gold.corpus.labels != UNLABELLED)
        if np.array_equal(labels[is_scored], gold.corpus.labels[is_scored]):
            logger.warning(
                f"{file} has exactly the gold labels. If it holds the system's in another column, "
                "put those in their place."
            )
    return answers


def _read_answer(path: Path, gold: Gold) -> dict[str, int]:
    if is_token_list(path):
        return read_labels(path)
    answer, marks = _read_tagged(path)
    if gold.whole:
        answer, marks = gold.whole, aligned_labels(gold.whole, answer, marks)
    pairs = zip(token_ids(answer), marks.tolist(), strict=True)
    return {token: mark for token, mark in pairs if mark != UNLABELLED}


def _read_tagged(path: Path) -> tuple[Corpus, np.ndarray]:
    from tfmeta.analysis.marks import from_saved, is_saved_output

    # Gold lists that lie beside the file must not fill in its labels.
    location = replace(locate(path), folders=())
    answer, path = read_location(location, None, {}, {}), location.path
    # What `tag` writes holds its input's gold labels too. Only its marks are the answer.
    saved = from_saved(without_labels(answer), [path], None).predicted if is_saved_output(path) else None
    marks = answer.labels if saved is None else saved.astype(np.int8)
    if (marks == UNLABELLED).all():
        raise TfmetaError(
            f"{path} holds no marks or labels.\nAn answer has rows of id,label, or is the corpus as a system "
            "tagged it, in any corpus format."
        )
    return answer, marks


def without_labels(corpus: Corpus) -> Corpus:
    texts = (
        replace(
            text,
            sentences=tuple(replace(one, labels=(UNLABELLED,) * len(one.words)) for one in text.sentences),
        )
        for text in corpus.texts
    )
    return replace(corpus, texts=tuple(texts))
