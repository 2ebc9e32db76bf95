"""Random samples of sentences: drawing one, and checking that a corrected file is one.

A seed puts the sentences in an order that depends on their ids alone. A sample is the start of that order.
So a review may stop early, and it stays a random sample of any part of the corpus, such as a topic.
"""

import hashlib
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tfmeta.analysis.rates import MIN_REVIEWED
from tfmeta.corpus import read_corpus
from tfmeta.corpus.formats import corpus_format
from tfmeta.corpus.model import UNLABELLED, Corpus, Sentence
from tfmeta.errors import TfmetaError, some
from tfmeta.texts.files import read_json_lines

logger = logging.getLogger(__name__)

# The key of a JSONL line that says how its sentence was picked, and what a file without it is tested for.
PICKED, DEFAULT_PICK = "picked", {"method": "random", "seed": 0}
# Such a review may cover every sentence, and is then tested like a file that does not say.
MAY_BE_COMPLETE = ("ordered", "disagreements")
HOW_TO_DRAW = (
    "Draw a random sample with `tfmeta review --sample 200` or `tfmeta report --sample 200`, "
    "and correct its sentences in order."
)
HOW_TO_GO_ON = "In a review page, G goes to the first sentence that is not accepted."


@dataclass(frozen=True)
class Review:
    path: Path
    corpus: Corpus
    picked: Mapping[str, Any]


def random_order(corpus: Corpus, sentences: np.ndarray, seed: int = 0) -> list[int]:
    """Return the indexes of some sentences (a bool for each) in the order in which samples take them."""
    ids = sentence_ids(corpus)

    def digest(index: int) -> bytes:
        return hashlib.sha256("\n".join([str(seed), *ids[index]]).encode()).digest()

    return sorted(np.flatnonzero(sentences).tolist(), key=digest)


def sentence_ids(corpus: Corpus) -> list[tuple[str, str]]:
    return [(text.id, sentence.id) for text in corpus.texts for sentence in text.sentences]


def is_json_lines(path: Path) -> bool:
    return path.is_file() and corpus_format(path) == "corrected-jsonl"


def read_review(path: Path) -> Review:
    """Read a corrected file, and refuse one that says that its sentences were not picked at random."""
    corpus = read_corpus(path)
    if (corpus.labels == UNLABELLED).all():
        raise TfmetaError(f"{path} has no labels. Fill in `label` with 1 or 0: `metaphor` is ignored.")
    lines = read_json_lines(path) if is_json_lines(path) else ()
    picked, *others = [line.get(PICKED) for _, line in lines] or [None]
    if any(other != picked for other in others):
        raise TfmetaError(f"The sentences of {path} were not all picked in the same way. {HOW_TO_DRAW}")
    if isinstance(picked, dict) and picked.get("method") in MAY_BE_COMPLETE:
        picked = None
    if picked is not None and (not isinstance(picked, dict) or picked.get("method") != "random"):
        raise TfmetaError(
            f"The sentences of {path} were not picked at random, so they cannot correct a rate. {HOW_TO_DRAW}"
        )
    return Review(path, corpus, picked or DEFAULT_PICK)


def count_reviewed(
    review: Review, corpus: Corpus, sentences: np.ndarray, countable: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the indexes of the sampled sentences, and the number of metaphors that the review has in each.

    `sentences` (a bool for each) are those being analysed, and `countable` (per token) the words that count.
    """
    corrected = _match(review, corpus)
    sample, counts = _sample(review, corpus, sentences, corrected), []
    for index in sample:
        sentence, start = corpus.sentences[index], corpus.starts[index]
        positions = np.flatnonzero(countable[start : start + len(sentence.words)]).tolist()
        if positions and index not in corrected:
            raise TfmetaError(
                f"{review.path} is not known to be a random sample of these sentences, so it cannot correct "
                f"their rate. {HOW_TO_DRAW}\nIf it is such a sample, it lacks "
                f"{sentence_name(corpus, index)}. {HOW_TO_GO_ON}"
            )
        labels = [corrected[index].labels[position] for position in positions]
        if UNLABELLED in labels:
            word = sentence.words[positions[labels.index(UNLABELLED)]]
            raise TfmetaError(
                f'{review.path} has no label for "{word}" in {sentence_name(corpus, index)}. Label each word '
                "of the sample with 1 or 0, from its top down. You may stop after any sentence, "
                f"but not skip one. {HOW_TO_GO_ON}"
            )
        counts.append(sum(labels))
    if len(sample) < MIN_REVIEWED:
        raise TfmetaError(
            f"{review.path} has labels for {len(sample)} of the sentences that are analysed, and correcting "
            f"their rate needs at least {MIN_REVIEWED}. Review more; --sample follows --about."
        )
    return np.array(sample), np.array(counts, float)


def _sample(
    review: Review, corpus: Corpus, sentences: np.ndarray, corrected: dict[int, Sentence]
) -> list[int]:
    """Return the sentences that must have been reviewed, if the file is the random sample that it claims."""
    if "seed" in review.picked:
        order = random_order(corpus, sentences, review.picked["seed"])
        labelled = {index for index, sentence in corrected.items() if max(sentence.labels) != UNLABELLED}
        return order[: max((rank for rank, index in enumerate(order, 1) if index in labelled), default=0)]
    if review.picked.get("population") != len(corpus.sentences):
        raise TfmetaError(
            f'{review.path} gives neither a "seed", nor the {len(corpus.sentences):,} sentences of '
            f'{corpus.name} as the "population" that it was drawn from. {HOW_TO_DRAW}'
        )
    return [index for index in corrected if sentences[index]]


def _match(review: Review, corpus: Corpus) -> dict[int, Sentence]:
    """Return the review's sentences by their indexes in the corpus."""
    indexes = {ids: index for index, ids in enumerate(sentence_ids(corpus))}
    known = {text.id for text in corpus.texts}
    others = [text.id for text in review.corpus.texts if text.id not in known]
    if len(others) == len(review.corpus.texts):
        raise TfmetaError(
            f"{review.path} is a review of other texts than those of {corpus.name}: {some(others)}."
        )
    if others:
        logger.info(f"Left out of {review.path}, as {corpus.name} lacks them: {some(others)}.")
    matched = {}
    for ids, sentence in zip(sentence_ids(review.corpus), review.corpus.sentences, strict=True):
        if ids[0] in known:
            if ids not in indexes or not _same_words(corpus.sentences[indexes[ids]], sentence):
                raise TfmetaError(
                    f'Sentence {ids[1]} of "{ids[0]}" differs between {review.path} and {corpus.name}. '
                    "Use the texts as they were when the sample was drawn."
                )
            matched[indexes[ids]] = sentence
    return matched


def _same_words(original: Sentence, copy: Sentence) -> bool:
    """A spreadsheet may have rewritten numbers and signs, and `true` as TRUE."""
    pairs = zip(original.words, copy.words, strict=False)
    return len(original.words) == len(copy.words) and all(
        a.lower() == b.lower() for a, b in pairs if a.isalpha()
    )


def sentence_name(corpus: Corpus, index: int) -> str:
    return f'sentence {corpus.sentences[index].id} of "{corpus.texts[corpus.text_of_sentence[index]].id}"'
