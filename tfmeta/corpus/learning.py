"""The part of a corpus that can be trained on and scored."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace

from tfmeta.corpus.metadata import TEXT_LENGTH, text_value
from tfmeta.corpus.model import UNLABELLED, Corpus, Sentence, Text
from tfmeta.errors import TfmetaError, some

logger = logging.getLogger(__name__)

# VUA labels these sentences literal throughout, but they were never annotated.
UNANNOTATED_TEXT, UNANNOTATED_SENTENCES = "b1g-fragment02", range(766, 1485)


def is_unannotated(text_id: str, sentence_id: str) -> bool:
    number = re.match("[0-9]{1,9}", sentence_id) if text_id == UNANNOTATED_TEXT else None
    return number is not None and int(number[0]) in UNANNOTATED_SENTENCES


def labelled_subset(corpus: Corpus, keep_unannotated: bool = False, fine_tuning: bool = False) -> Corpus:
    """Leave out sentences without a label, tracks without gold labels, and VUA's unannotated stretch.

    In `fine_tuning`, the model itself stands in for missing labels, so literal words need none.
    """
    unscorable = {name for name, mask in corpus.tracks.items() if (corpus.labels[mask] == UNLABELLED).any()}
    texts, unannotated = [], []
    for text in corpus.texts:
        kept = []
        for sentence in text.sentences:
            if not keep_unannotated and is_unannotated(text.id, sentence.id):
                unannotated.append(sentence)
            elif max(sentence.labels) != UNLABELLED:
                kept.append(without_tracks(sentence, unscorable) if unscorable else sentence)
        # A text is as long in training as it is in tagging.
        length = {TEXT_LENGTH: text_value(text, TEXT_LENGTH)} if len(kept) < len(text.sentences) else {}
        if kept:
            texts.append(Text(text.id, tuple(kept), {**text.metadata, **length}))
    if not texts:
        raise TfmetaError(
            f"{corpus.name} is unlabelled: it has no M_ marks, no gold list and no reviewed labels. "
            "Give gold labels with --tokens TRACK=FILE, or use `tfmeta tag` to have its metaphors marked.\n"
            "In a file that `tag` wrote, fill in `label` with 1 or 0: `metaphor` is ignored."
        )
    if not (corpus.labels <= 0 if fine_tuning else corpus.labels == 0).any():
        raise TfmetaError(
            f"{corpus.name} labels no word as literal, so a model that marks everything would be right.\n"
            "An empty label means not reviewed. Put 0 beside the literal words."
        )
    if unannotated:
        tokens = sum(len(sentence.words) for sentence in unannotated)
        logger.warning(
            f"Left out {len(unannotated):,} sentences ({tokens:,} tokens) "
            f"of {UNANNOTATED_TEXT} that were never annotated. --set keep_unannotated=true keeps them."
        )
    for name in sorted(unscorable):
        logger.warning(f"The track {name} of {corpus.name} has no gold labels, so it is not scored.")
    return replace(corpus, texts=tuple(texts))


def require_metaphors(corpora: Sequence[Corpus], fine_tuning: bool = False) -> None:
    """Corrections to a model may all be literal words, if they leave the other words unlabelled."""
    if not any((corpus.labels != 0 if fine_tuning else corpus.labels == 1).any() for corpus in corpora):
        raise TfmetaError(
            f"{some(corpus.name for corpus in corpora)} has no metaphor, so a model would learn to mark "
            "nothing.\nCheck that its labels were saved: M_ marks, B-METAPHOR or 1."
        )


def without_tracks(sentence: Sentence, names: set[str]) -> Sentence:
    return replace(sentence, tracks={name: at for name, at in sentence.tracks.items() if name not in names})
