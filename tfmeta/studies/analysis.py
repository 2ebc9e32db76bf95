"""A study's table: every system's scores on every corpus and track, each compared with the base."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from tfmeta.scoring.comparison import Comparison, compare, confusion_by_text, holm
from tfmeta.studies.results import Results, TrackScores
from tfmeta.studies.study import ConditionRecord, CorpusRecord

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

    @property
    def differs(self) -> bool:
        return self.p_holm is not None and self.p_holm < SIGNIFICANCE

    def as_json(self) -> dict[str, Any]:
        return {
            "corpus": self.corpus,
            "track": self.track,
            "condition": self.name,
            "role": self.role,
            **self.scores.as_json(),
            "f1_by_seed": [score.f1 for score in self.scores.pooled],
            "f1_by_run": [score.f1 for score in self.scores.folds],
            "comparison": self.comparison and self.comparison.as_json() | {"p_holm": self.p_holm},
        }


@dataclass(frozen=True)
class Analysis:
    results: Results
    rows: list[ScoreRow]

    @property
    def tables(self) -> dict[tuple[str, str], list[ScoreRow]]:
        """The rows of each corpus and track."""
        tables: dict[tuple[str, str], list[ScoreRow]] = {}
        for row in self.rows:
            tables.setdefault((row.corpus, row.track), []).append(row)
        return tables


def analyse(results: Results) -> Analysis:
    """Score each condition of a study, and compare it with the base.

    Holm's correction runs over all conditions, tracks and corpora, but not over the noise rows.

    Args:
        results: A study's runs, from `open_results`.

    Example:
        >>> import tfmeta
        >>> results = tfmeta.cross_validate(folds=2, epochs=1, jobs=1, out="runs").results
        >>> [row.name for row in analyse(results).rows if row.track == "all_pos"]
        ['fast', 'majority per word']
    """
    rows = [row for corpus in results.record.corpora for row in _corpus_rows(results, corpus)]
    family = {
        index: row.comparison.p for index, row in enumerate(rows) if row.comparison and row.role != "noise"
    }
    for index, p in zip(family, holm(list(family.values())), strict=True):
        rows[index] = replace(rows[index], p_holm=p)
    return Analysis(results, rows)


def _corpus_rows(results: Results, entry: CorpusRecord) -> list[ScoreRow]:
    corpus = results.folded[entry.name].corpus
    shown = [condition for condition in results.complete if condition.repeats in (None, entry.base)]
    shown.sort(key=lambda condition: condition.name != entry.base)
    predicted = {condition.name: results.predicted(condition, entry.name) for condition in shown}
    scores = {name: results.scores(marked, entry.name) for name, marked in predicted.items()}
    baseline, everything = results.baseline_scores(entry.name), results.mark_everything_scores(entry.name)
    rows = []
    for track, listed in corpus.tracks.items():
        tokens = np.flatnonzero(listed & results.tested(entry.name))
        if not len(tokens):
            continue
        counts = {
            name: confusion_by_text(corpus.labels[tokens], marked[:, tokens], corpus.text_of_token[tokens])
            for name, marked in predicted.items()
        }
        for condition in shown:
            name, role = condition.name, _role(condition, entry.base)
            comparable = role != "base" and entry.base in counts
            comparison = compare(counts[name], counts[entry.base]) if comparable else None
            rows.append(ScoreRow(entry.name, track, name, role, scores[name][track], comparison))
        rows.append(ScoreRow(entry.name, track, BASELINE, "baseline", baseline[track]))
        if track in everything:
            rows.append(ScoreRow(entry.name, track, MARK_EVERYTHING, "baseline", everything[track]))
    return rows


def _role(condition: ConditionRecord, base: str) -> Role:
    return "base" if condition.name == base else "noise" if condition.repeats else "condition"
