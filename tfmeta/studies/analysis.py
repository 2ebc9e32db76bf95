"""A study's table: every system's scores on every corpus and track, each compared with the base."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from tfmeta.corpus import UNLABELLED
from tfmeta.scoring.comparison import Comparison, compare_on, holm
from tfmeta.scoring.evaluation import mean_scores
from tfmeta.studies.results import Results, TrackScores
from tfmeta.studies.study import ConditionRecord, CorpusRecord, FoldedCorpus

BASELINE, MARK_EVERYTHING = "majority per word", "mark everything"
SIGNIFICANCE = 0.05

# "noise" is the base again, on other seeds.
Role = Literal["base", "condition", "noise", "baseline"]


@dataclass(frozen=True)
class ScoreRow:
    corpus: str
    track: str
    name: str
    role: Role
    scores: TrackScores
    comparison: Comparison | None = None
    p_holm: float | None = None
    # For each breakdown and each of its groups, the mean score of the seeds.
    breakdowns: Mapping[str, Mapping[str, Mapping[str, float]]] = field(default_factory=dict)
    has_seen: bool = False  # a saved model was trained or validated on some of the corpus

    @property
    def differs(self) -> bool:
        return self.p_holm is not None and self.p_holm < SIGNIFICANCE

    def as_json(self) -> dict[str, Any]:
        return {
            "corpus": self.corpus,
            "track": self.track,
            "condition": self.name,
            "role": self.role,
            "has_seen": self.has_seen,
            **self.scores.as_json(),
            "f1_by_seed": [score.f1 for score in self.scores.pooled],
            "f1_by_run": [score.f1 for score in self.scores.folds],
            "comparison": self.comparison and self.comparison.as_json() | {"p_holm": self.p_holm},
            "breakdowns": self.breakdowns,
        }


@dataclass(frozen=True)
class Contrast:
    """The F1 of the condition `name` minus that of `against`."""

    corpus: str
    track: str
    name: str
    against: str
    comparison: Comparison
    p_holm: float = 1.0

    def as_json(self) -> dict[str, Any]:
        names = {"corpus": self.corpus, "track": self.track, "condition": self.name, "against": self.against}
        return names | self.comparison.as_json() | {"p_holm": self.p_holm}


@dataclass(frozen=True)
class Analysis:
    results: Results
    rows: list[ScoreRow]
    contrasts: list[Contrast] = field(default_factory=list)

    @property
    def tables(self) -> dict[tuple[str, str], list[ScoreRow]]:
        """The rows of each corpus and track."""
        tables: dict[tuple[str, str], list[ScoreRow]] = {}
        for row in self.rows:
            tables.setdefault((row.corpus, row.track), []).append(row)
        return tables


def analyse(results: Results) -> Analysis:
    """Score each condition of a study, and compare it with the base.

    Holm's correction runs over all conditions, contrasts, tracks and corpora, but not over the noise rows.

    Args:
        results: A study's runs, from `open_results`.

    Example:
        >>> import tfmeta
        >>> results = tfmeta.cross_validate(folds=2, epochs=1, jobs=1, out="runs").results
        >>> [row.name for row in analyse(results).rows if row.track == "all_pos"]
        ['fast', 'majority per word']
    """
    rows, contrasts = [], []
    for corpus in results.record.tested:
        own_rows, own_contrasts = _analyse_corpus(results, corpus)
        rows += own_rows
        contrasts += own_contrasts
    bases = {corpus.name: corpus.base for corpus in results.record.tested}

    def question(one: ScoreRow | Contrast) -> tuple[str, str, frozenset[str]]:
        """A pair counts once in the correction, even if a contrast names it again."""
        other = one.against if isinstance(one, Contrast) else bases[one.corpus]
        return one.corpus, one.track, frozenset((one.name, other))

    family = {question(one): one.comparison.p for one in contrasts}
    family |= {question(row): row.comparison.p for row in rows if row.comparison and row.role != "noise"}
    adjusted = dict(zip(family, holm(list(family.values())), strict=True))
    return Analysis(
        results,
        [replace(row, p_holm=adjusted.get(question(row))) if row.comparison else row for row in rows],
        [replace(one, p_holm=adjusted[question(one)]) for one in contrasts],
    )


def _analyse_corpus(results: Results, entry: CorpusRecord) -> tuple[list[ScoreRow], list[Contrast]]:
    name, folded = entry.name, results.folded[entry.name]
    shown = [one for one in results.complete if one.repeats in (None, entry.base) and one.is_tested_on(name)]
    shown.sort(key=lambda condition: condition.name != entry.base)
    decisions = {condition.name: results.decisions(condition, name) for condition in shown}
    scores = {system: results.scores(labels == 1, name) for system, labels in decisions.items()}
    floors = {BASELINE: results.baseline_scores(name), MARK_EVERYTHING: results.mark_everything_scores(name)}
    floor_marks = {BASELINE: folded.baseline, MARK_EVERYTHING: np.ones(len(folded.corpus.labels), bool)}
    rows, contrasts = [], []
    for track, listed in folded.corpus.tracks.items():
        scored = listed & results.tested(name)
        marks = {key: labels == 1 for key, labels in decisions.items() if UNLABELLED not in labels[:, scored]}
        if not (marks and scored.any()):
            continue
        for condition in (condition for condition in shown if condition.name in marks):
            own, role = marks[condition.name], _role(condition, entry.base)
            comparable = role != "base" and entry.base in marks
            comparison = compare_on(folded.corpus, scored, own, marks[entry.base]) if comparable else None
            row = ScoreRow(name, track, condition.name, role, scores[condition.name][track], comparison)
            breakdowns = _break_down(folded, scored, own)
            rows.append(replace(row, breakdowns=breakdowns, has_seen=name in condition.has_seen))
        for floor, tracks in floors.items():
            if track in tracks:
                breakdowns = _break_down(folded, scored, np.array([floor_marks[floor]]))
                rows.append(ScoreRow(name, track, floor, "baseline", tracks[track], breakdowns=breakdowns))
        contrasts += [
            Contrast(name, track, one, other, compare_on(folded.corpus, scored, marks[one], marks[other]))
            for one, other in results.record.contrasts
            if one in marks and other in marks
        ]
    return rows, contrasts


def _break_down(folded: FoldedCorpus, scored: np.ndarray, marks: np.ndarray) -> dict[str, Any]:
    tokens, gold = np.flatnonzero(scored), folded.corpus.labels
    return {
        key: mean_scores([breakdown.scores(gold, seed, tokens) for seed in marks])
        for key, breakdown in folded.breakdowns.items()
    }


def _role(condition: ConditionRecord, base: str) -> Role:
    return "base" if condition.name == base else "noise" if condition.repeats else "condition"
