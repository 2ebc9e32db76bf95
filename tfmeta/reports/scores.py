"""Scores as tables for people or JSON for scripts."""

import logging
from collections.abc import Mapping
from typing import Any, TypeVar

from tfmeta.corpus.metadata import short_names
from tfmeta.reports.console import format_p, percent, print_json, print_table
from tfmeta.scoring.comparison import Comparison
from tfmeta.scoring.evaluation import Evaluation
from tfmeta.scoring.metrics import Score

logger = logging.getLogger(__name__)

# A field with more values, such as a writer's id, is no breakdown to read.
MAX_ROWS = 30

SCORED_ON = {
    "validation": "Validation, which chose the epoch and the threshold",
    "training": "The training labels, as none were held out. New text will score lower",
}

T = TypeVar("T")


def name_values(by_value: Mapping[str, T]) -> dict[str, T]:
    """Key a field's rows by names that fit a table."""
    names = short_names(by_value)
    return {names[value] or "(missing)": row for value, row in by_value.items()}


def print_scores(heading: str, scores: Mapping[str, Score], title: str = "") -> None:
    rows = (
        (name, *map(percent, (s.precision, s.recall, s.f1)), f"{s.tokens:,}", f"{s.positives:,}")
        for name, s in scores.items()
    )
    print_table((heading, "Precision", "Recall", "F1", "Tokens", "Metaphors"), rows, title=title)


def print_training(card: Mapping[str, Any], threshold: float) -> None:
    is_fine_tuned = "continues" in card
    headers = ("Corpus", "Track", "Precision", "Recall", "F1", *["F1 before"] * is_fine_tuned, "Tokens")
    for kind, title in SCORED_ON.items():
        rows = [
            (
                corpus["name"],
                track,
                *(percent(scores[name]) for name in ("precision", "recall", "f1")),
                *([percent(corpus["before"][track]["f1"])] if is_fine_tuned else []),
                f"{scores['tokens']:,}",
            )
            for corpus in card["data"]
            for track, scores in corpus.get(kind, {}).items()
        ]
        if rows:
            print_table(headers, rows, title=title, labels=2)
    print(*card["caveats"], f"The threshold is {threshold:.3f}.", sep="\n")


def print_comparison(comparison: Comparison, texts: int) -> None:
    difference, low, high = (
        f"{100 * x:+.2f}" for x in (comparison.difference, comparison.low, comparison.high)
    )
    print_table(
        ("Difference in F1", "95% interval", "p", "Texts"),
        [(difference, f"{low} to {high}", format_p(comparison.p), f"{texts:,}")],
        labels=0,
    )
    print("The interval covers the choice of texts, not the noise between training runs.")


def print_evaluation(evaluation: Evaluation, as_json: bool) -> None:
    if as_json:
        print_json(evaluation.as_json())
        return
    print_scores("Track", evaluation.tracks)
    track = evaluation.breakdown_track
    print_scores("Word class", evaluation.by_pos, f"{track} by word class (tagged automatically)")
    for field, scores in evaluation.by_field.items():
        if len(scores) > MAX_ROWS:
            logger.info('"%s" has %d values. Their scores are in --json.', field, len(scores))
        else:
            print_scores(field, name_values(scores), f"{track} by {field}")
    for caveat in evaluation.caveats:
        print(caveat)
