"""What several output formats share."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter

import numpy as np

from tfmeta.corpus.model import UNLABELLED
from tfmeta.corpus.tagged import TaggedSentence, spans

DECIMALS = 6


def tokens(tagged: TaggedSentence) -> Iterator[tuple[str, tuple[int, int], float, bool, int | None]]:
    """Yield each word with its offsets, its probability, the model's mark and the input's label."""
    sentence = tagged.sentence
    probabilities = np.array(tagged.probabilities, float).round(DECIMALS).tolist()
    labels = [None if label == UNLABELLED else label for label in sentence.labels]
    return zip(
        sentence.words, spans(sentence), probabilities, map(bool, tagged.metaphors), labels, strict=True
    )


def by_text(sentences: Iterable[TaggedSentence]) -> Iterator[tuple[str, Iterator[TaggedSentence]]]:
    return groupby(sentences, attrgetter("text_id"))


def csv_lines(rows: Iterable[Sequence[object]]) -> str:
    lines = io.StringIO()
    csv.writer(lines, lineterminator="\n").writerows(rows)
    return lines.getvalue()
