"""From users' files to a review page."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tfmeta.analysis.reviews import JUDGEMENTS, LITERAL, LabelledFile, is_saved_review
from tfmeta.analysis.samples import PICKED
from tfmeta.analysis.statistics import are_content_words
from tfmeta.corpus.locating import corpus_file
from tfmeta.corpus.model import UNLABELLED, Corpus
from tfmeta.errors import TfmetaError
from tfmeta.reports.corpus.building import read_inputs
from tfmeta.reports.review.choosing import choose_sentences
from tfmeta.reports.review.page import PageSentence, ReviewPage, context
from tfmeta.reports.review.proposals import Proposals, ReviewOptions

logger = logging.getLogger(__name__)

# With fewer of its metaphors on function words, a corpus's guidelines are taken to leave those out.
MAX_STRAY_SHARE = 0.1
# What a saved review says of a sentence, and still says when its labels have been checked.
KEPT_KEYS = (PICKED, "annotator", "annotators", "blind", "context")


def review_page(paths: Sequence[str], options: ReviewOptions, reading: Mapping[str, Any]) -> ReviewPage:
    """Read anything that `tag` reads, pick sentences, and have the model mark them."""
    paths, options = _reviews_apart(paths, options)
    corpus, places = read_inputs(paths, reading), [corpus_file(Path(path).expanduser()) for path in paths]
    file = LabelledFile(corpus, places[0] if len(places) == 1 else None)
    is_labelled = 2 * len(file.labelled) > len(corpus.sentences)
    pick = options.pick or ("disagreements" if is_labelled and not options.blind else "random")
    if pick == "disagreements" and not options.words and _marks_content_words(corpus):
        logger.info(
            f"{corpus.name} marks content words, so only those are compared. --words all adds the rest."
        )
        options = replace(options, words="content")
    proposals = Proposals(corpus, places, options)
    chosen = choose_sentences(pick, file, proposals)
    if not options.blind:
        proposals.tag(chosen)
    picked = {"method": pick} | ({"seed": options.seed} if pick == "random" else {})
    # A corpus whose labels are checked is saved whole.
    kept = sorted({*chosen, *file.labelled} if pick == "disagreements" else chosen)
    places_in_page, sentences = {index: place for place, index in enumerate(kept)}, []
    for index in kept:
        text, line = corpus.texts[corpus.text_of_sentence[index]], file.lines[index]
        sentence = PageSentence(text, corpus.sentences[index], {PICKED: picked})
        if pick == "disagreements":
            sentence.labels = file.judgements(index)
            sentence.record |= {key: line[key] for key in KEPT_KEYS if key in line}
        sentence.notes = {} if options.blind else file.notes(index)
        sentences.append(sentence)
    for index in chosen:
        sentence = sentences[places_in_page[index]]
        sentence.record |= {"blind": options.blind, "context": context(file, index)}
        _propose(sentence, index, file, proposals)
    queue = [places_in_page[index] for index in chosen]
    has_gaps = any(UNLABELLED in sentences[place].marks for place in queue)
    task = _task(options.blind, bool(file.labelled), has_gaps)
    return ReviewPage(f"Review of {corpus.name}", task, sentences, queue, in_order=pick == "random")


def _marks_content_words(corpus: Corpus) -> bool:
    metaphors = np.flatnonzero(corpus.labels == 1)
    return (~are_content_words(corpus, metaphors)).sum() < MAX_STRAY_SHARE * len(metaphors)


def _reviews_apart(paths: Sequence[str], options: ReviewOptions) -> tuple[Sequence[str], ReviewOptions]:
    """Read beside its own texts, a review would share their ids, and all would be renamed."""
    reviews = [path for path in paths if len(paths) > 1 and is_saved_review(Path(path).expanduser())]
    if len(reviews) == len(paths):
        raise TfmetaError("Give one saved review at a time. To compare and join several, use `tfmeta agree`.")
    if (reviews or options.reviewed) and options.pick != "uncertain":
        raise TfmetaError(
            "Only --pick uncertain skips reviewed sentences. To go on with a random review, leave out its "
            "file here and load it in the page: a larger --sample starts with the same sentences."
        )
    reviewed = [*options.reviewed, *(Path(path).expanduser() for path in reviews)]
    return [path for path in paths if path not in reviews], replace(options, reviewed=reviewed)


def _propose(sentence: PageSentence, index: int, file: LabelledFile, proposals: Proposals) -> None:
    """A word that the model may not mark gets no label by default, as nobody is asked to judge it."""
    start, blind, given = file.corpus.starts[index], proposals.options.blind, file.judgements(index)
    marks = [
        (LITERAL if blind else int(proposals.marks[start + position]))
        if markable or proposals.words == "all"
        else UNLABELLED
        for position, markable in enumerate(proposals.markable(index))
    ]
    if blind:
        sentence.marks = marks
        return
    pairs = zip(given, marks, strict=True)
    sentence.marks = sentence.labels or [mark if label == UNLABELLED else label for label, mark in pairs]
    sentence.views = {
        position: f"Label: {JUDGEMENTS[given[position]]}. Model: {JUDGEMENTS[marks[position]]} "
        f"(probability of a metaphor: {proposals.probabilities[start + position]:.2f})."
        for position in proposals.disputed(index)
    }


def _task(blind: bool, has_labels: bool, has_gaps: bool) -> str:
    if blind:
        task = "Mark the metaphors, then accept the sentence. This page shows no marks but your own."
    elif has_labels:
        task = "The marks are the given labels, and the model disputes those with a ≠. Correct, then accept."
    else:
        task = "The marks are the model's. Correct them, then accept the sentence."
    return task + " Grey words get no label unless you mark them." * has_gaps
