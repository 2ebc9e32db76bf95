"""Each token's target and its weight in the loss."""

import math
from typing import NamedTuple

import numpy as np

from tfmeta.corpus.model import ALL_POS, UNLABELLED, VERBS, token_indexes
from tfmeta.features.arrays import EncodedCorpus, Features
from tfmeta.inference.batching import Segments, cut_segments
from tfmeta.recipes import Recipe


class Targets(NamedTuple):
    """Per token. A token of weight 0 is not learned from."""

    labels: np.ndarray
    weights: np.ndarray
    # The tokens that validation scores.
    scored: np.ndarray
    # Per sentence: whether there is anything to learn from it.
    useful: np.ndarray


def make_targets(recipe: Recipe, encoded: EncodedCorpus, before: np.ndarray | None = None) -> Targets:
    """`before` is each token's probability under the model that is fine-tuned."""
    labelled = encoded.labels != UNLABELLED
    listed = encoded.listed[VERBS if recipe.train_on == VERBS else ALL_POS] & labelled
    metaphors = encoded.labels == 1
    weights = np.where(listed, 1, recipe.unlisted_weight * labelled)
    if recipe.train_on == "marks":
        useful = weights > 0
    else:
        metaphors, useful = metaphors & listed, listed
    labels = metaphors
    if encoded.soft_labels is not None:
        share = np.where(labelled, recipe.teacher_share, 1)
        labels = share * encoded.soft_labels + (1 - share) * metaphors
        weights, useful = np.where(labelled, weights, 1), useful | ~labelled
    elif before is not None:
        # The model keeps its own probability wherever nobody has corrected it.
        labels, weights = np.where(labelled, metaphors, before), np.where(labelled, weights, 1)
    useful = np.logical_or.reduceat(useful, encoded.inputs.starts)
    return Targets(labels.astype(np.float32), weights.astype(np.float32), listed, useful)


def useful_segments(inputs: Features, sentences: np.ndarray, piece_length: int, targets: Targets) -> Segments:
    """Cut the sentences, and leave out the segments in which no token has a weight."""
    segments = cut_segments(inputs, sentences, piece_length)
    weighted = np.append(0, np.cumsum(targets.weights > 0))
    return segments.pick(weighted[segments.starts + segments.lengths] > weighted[segments.starts])


def metaphor_weight(recipe: Recipe, targets: Targets, segments: Segments) -> float:
    if recipe.metaphor_weight != "log_ratio":
        return recipe.metaphor_weight
    tokens = token_indexes(segments.starts, segments.lengths)
    # As in Stemle & Onysko's program, a segment's padding counts as literal. Words of weight 0 do not.
    padded = max(len(tokens), recipe.piece_length * len(segments.lengths))
    weighted = tokens[targets.weights[tokens] > 0]
    positions = padded * len(weighted) / len(tokens)
    metaphors = max(float(targets.labels[weighted].sum()), 1)
    return math.log(max(positions / metaphors - 1, math.e))
