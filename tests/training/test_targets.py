import math

import numpy as np
import pytest

from tfmeta.corpus import UNLABELLED, Corpus, Sentence, Text
from tfmeta.features.encoding import encode_corpora
from tfmeta.inference.batching import Segments
from tfmeta.recipes import load_recipe
from tfmeta.training.targets import Targets, make_targets, metaphor_weight, useful_segments

RECIPE = load_recipe("stemle", {"vectors": (), "piece_length": 5})


def segments_and_weight(*labels):
    sentences = (Sentence(str(at), ("storm",) * len(own), own) for at, own in enumerate(labels))
    encoded = encode_corpora(RECIPE, [Corpus("storms", (Text("t", tuple(sentences)),))])
    targets = make_targets(RECIPE, encoded)
    segments = useful_segments(encoded.inputs, np.arange(len(labels)), RECIPE.piece_length, targets)
    return segments, metaphor_weight(RECIPE, targets, segments)


def test_padding_counts_as_literal_in_the_log_ratio():
    segments, weight = segments_and_weight((1, 0, 0, 0, 0, 0, 0), (0, 0))
    assert segments.lengths.tolist() == [5, 2, 2]
    assert weight == pytest.approx(math.log(14))


def test_a_metaphor_of_no_weight_does_not_count_in_the_log_ratio():
    labels, weights = np.array([1] + [0] * 8 + [1]), np.array([1] * 9 + [0])
    whole = Segments(*np.array([[0], [0], [10]]))
    assert metaphor_weight(RECIPE, Targets(labels, weights, None, None), whole) == pytest.approx(math.log(8))


@pytest.mark.parametrize(("literal", "expected"), [(1, 1), (9, math.log(9))])
def test_unlabelled_words_fill_no_segment_and_do_not_raise_the_metaphor_weight(literal, expected):
    def one_judged(label):
        return (UNLABELLED,) * 7 + (label,) + (UNLABELLED,) * 7

    segments, weight = segments_and_weight(one_judged(1), *[one_judged(0)] * literal)
    assert segments.starts.tolist() == [5 + 15 * at for at in range(1 + literal)]
    assert weight == pytest.approx(expected)
