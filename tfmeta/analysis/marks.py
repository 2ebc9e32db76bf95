"""A corpus with the marks to analyse: its own labels, a model's predictions, or `tag`'s saved output."""

import logging
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from tfmeta.analysis.annotations import Annotation, annotate_tagged
from tfmeta.analysis.statistics import are_content_words
from tfmeta.corpus.cells import unguard
from tfmeta.corpus.formats import corpus_format
from tfmeta.corpus.formats.corrected import saved_lines, saved_rows
from tfmeta.corpus.formats.tables import parse_whole_number
from tfmeta.corpus.labels import parse_label
from tfmeta.corpus.model import UNLABELLED, Corpus
from tfmeta.corpus.tagged import TaggedSentence
from tfmeta.errors import TfmetaError, some

logger = logging.getLogger(__name__)

# A sentence's text id and id, and each of its tokens' probability, mark and `ANNOTATIONS`.
SavedSentence = tuple[tuple[str, str], list[tuple[Any, ...]]]
ANNOTATIONS = ("lemma", "word_class", "novelty")
CERTAIN = re.compile(r"[01]([.,]0*)?")


@dataclass(frozen=True)
class MarkedCorpus:
    corpus: Corpus
    # The words that can be marked: "content" or "all".
    words: str
    # A value per token. Without `predicted`, the corpus's labels are the marks.
    predicted: np.ndarray | None = None
    probabilities: np.ndarray | None = None
    # By token, what a model made of the marked words in their context. Word lists annotate the others.
    annotations: Mapping[int, Annotation] = field(default_factory=dict)


def from_tagged(corpus: Corpus, sentences: Iterable[TaggedSentence], words: str) -> MarkedCorpus:
    """Collect a tagger's output. A text that it skipped leaves the corpus."""
    tagged_ids, marks, probabilities = set(), list[bool](), list[float]()
    annotations: dict[int, Annotation] = {}
    for tagged in sentences:
        tagged_ids.add(tagged.text_id)
        if tagged.tags and any(tagged.metaphors):
            annotations.update(compress(enumerate(annotate_tagged(tagged), len(marks)), tagged.metaphors))
        marks += tagged.metaphors
        probabilities += tagged.probabilities
    if len(marks) < len(corpus.words):
        skipped = some(text.id for text in corpus.texts if text.sentences and text.id not in tagged_ids)
        texts = tuple(text for text in corpus.texts if text.id in tagged_ids)
        corpus = replace(corpus, texts=texts, caveats=(*corpus.caveats, f"The model skipped {skipped}."))
    return MarkedCorpus(corpus, words, np.array(marks, bool), np.array(probabilities), annotations)


def is_saved_output(path: Path) -> bool:
    """Tell whether a file was written by `tag` and still holds its predictions."""
    return {"metaphor", "probability"} <= next(_saved_tokens(path), {}).keys()


def has_model_marks(path: Path) -> bool:
    """`tag --labels` runs no model, and writes the labels as probabilities of 0 and 1."""
    return is_saved_output(path) and not all(
        CERTAIN.fullmatch(str(token.get("probability"))) for token in _saved_tokens(path)
    )


def _saved_tokens(path: Path) -> Iterator[Mapping[str, Any]]:
    name = corpus_format(path) if path.is_file() else None
    if name == "corrected-jsonl":
        yield from (token for _, line in saved_lines(path) for token in line["tokens"])
    elif name == "corrected":
        yield from (row for _, row in saved_rows(path))


def from_saved(corpus: Corpus, paths: Sequence[Path], words: str | None) -> MarkedCorpus:
    """Add their predictions to the corpus that `tag`'s files were read as. A label overrules a prediction."""
    saved = dict(sentence for path in paths for sentence in _saved_sentences(path))
    ids = ((text.id, sentence.id) for text in corpus.texts for sentence in text.sentences)
    try:
        tokens = [cells for key in ids for cells in saved[key]]
        probabilities, marks = np.array([cells[:2] for cells in tokens], float).T
    except KeyError:
        raise TfmetaError(f"The files {corpus.name} share a text id. Tag their texts in one run.") from None
    except (TypeError, ValueError):
        probabilities = marks = np.array([np.nan])
    if not ((probabilities >= 0) & (probabilities <= 1) & np.isin(marks, (0, 1))).all():
        raise TfmetaError(f"A probability or a mark in {corpus.name} is damaged. Run `tfmeta tag` again.")
    saved_words = "content" if are_content_words(corpus, np.flatnonzero(marks)).all() else "all"
    if words == "all" and saved_words == "content":
        raise TfmetaError(f"{corpus.name} marks content words only. Tag the texts again with --words all.")
    is_labelled = corpus.labels != UNLABELLED
    annotations = dict(_saved_annotations(tokens, np.flatnonzero((marks == 1) | (corpus.labels == 1))))
    if is_labelled[marks == 1].all() and np.logical_or.reduceat(is_labelled, corpus.starts).all():
        logger.info(f"{corpus.name} is labelled throughout, so its labels are counted.")
        return MarkedCorpus(corpus, words or saved_words, None, probabilities, annotations)
    if is_labelled.any():
        logger.info(f"{is_labelled.sum():,} words have a label, which takes the place of the model's mark.")
    predicted = np.where(is_labelled, corpus.labels, marks) == 1
    return MarkedCorpus(corpus, words or saved_words, predicted, probabilities, annotations)


def _saved_annotations(tokens: list[tuple[Any, ...]], chosen: np.ndarray) -> Iterator[tuple[int, Annotation]]:
    """A file may lack these columns, or have had its cells cleared."""
    for token in chosen.tolist():
        lemma, word_class, novelty = tokens[token][2:]
        if lemma and word_class:
            with suppress(ValueError):
                score = None if novelty in ("", None) else float(str(novelty).replace(",", "."))
                if score is None or math.isfinite(score):
                    yield token, Annotation(str(lemma), str(word_class), None, score)


def _saved_sentences(path: Path) -> Iterator[SavedSentence]:
    """The corpus reader has checked the file's form, but ignores these columns."""
    if corpus_format(path) == "corrected-jsonl":
        keys = ("probability", "metaphor", *ANNOTATIONS)
        for ids, line in saved_lines(path):
            yield ids, [tuple(map(token.get, keys)) for token in line["tokens"]]
        return
    rows: dict[tuple[str, str], dict[int, tuple[Any, ...]]] = {}
    for where, row in saved_rows(path):
        sentence = rows.setdefault(_ids(unguard(row["text_id"]), unguard(row["sentence_id"])), {})
        # A spreadsheet may have saved the probability with a decimal comma.
        cells = row["probability"].replace(",", "."), parse_label(row["metaphor"], where)
        annotation = (unguard(row.get(name, "")) for name in ANNOTATIONS)
        sentence[parse_whole_number(row["position"], "position", where)] = *cells, *annotation
    yield from ((ids, [tokens[place] for place in sorted(tokens)]) for ids, tokens in rows.items())


def _ids(text_id: str, sentence_id: str) -> tuple[str, str]:
    return text_id.strip(), sentence_id.strip().removesuffix(".0")
