"""The predictions of a study's runs, put back together per corpus, and their scores."""

import statistics
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tfmeta.errors import TfmetaError
from tfmeta.scoring.metrics import Score, score_tracks
from tfmeta.studies.run_folder import StudyFolder
from tfmeta.studies.study import ConditionRecord, Folded, RunResult, StudyRecord

NAMED_FAILURES = 3


@dataclass(frozen=True)
class TrackScores:
    """One system's scores on one track."""

    pooled: list[Score]  # per seed, over all test folds
    folds: list[Score]  # per seed and fold

    def as_json(self) -> dict[str, float]:
        """Precision, recall and F1 pool the folds and average the seeds. The mean and SD are over runs."""
        averaged = {
            name: statistics.fmean(getattr(score, name) for score in self.pooled)
            for name in ("precision", "recall", "f1")
        }
        f1s = [score.f1 for score in self.folds]
        spread = {"f1_mean": statistics.fmean(f1s), "f1_sd": statistics.stdev(f1s) if len(f1s) > 1 else 0.0}
        return self.pooled[0].as_json() | averaged | spread


@dataclass(frozen=True, eq=False)
class Results:
    record: StudyRecord
    folded: Folded
    runs: Mapping[str, RunResult]  # the finished ones, by key
    failures: Mapping[str, str] = field(default_factory=dict)  # a run's label to its cause
    folder: Path | None = None

    @property
    def complete(self) -> list[ConditionRecord]:
        """The conditions whose runs all finished. A score over some folds could not be compared."""
        return [
            condition
            for condition in self.record.conditions
            if all(key in self.runs for keys in condition.runs.values() for key in keys)
        ]

    def fold_probabilities(self, key: str, fold: int, corpus: str) -> np.ndarray:
        """Return one run's probabilities for the tokens of one corpus's test fold."""
        sizes = [np.count_nonzero(one.fold_of_token == fold) for one in self.folded.values()]
        return np.split(self.runs[key].probabilities, np.cumsum(sizes))[list(self.folded).index(corpus)]

    def predicted(self, condition: ConditionRecord, corpus: str) -> np.ndarray:
        """Return bool[seeds, tokens]. The tokens of folds that were not tested are False."""
        fold_of_token = self.folded[corpus].fold_of_token
        marked = np.zeros((len(condition.runs), len(fold_of_token)), bool)
        for row, keys in zip(marked, condition.runs.values(), strict=True):
            for fold, key in enumerate(keys):
                probabilities = self.fold_probabilities(key, fold, corpus)
                row[fold_of_token == fold] = probabilities >= self.runs[key].threshold
        return marked

    def tested(self, corpus: str) -> np.ndarray:
        return self.folded[corpus].fold_of_token < self.record.test_folds

    def scores(self, predicted: np.ndarray, corpus: str) -> dict[str, TrackScores]:
        """Score bool[seeds, tokens] on each track."""
        one = self.folded[corpus]
        parts = [self.tested(corpus), *(one.fold_of_token == fold for fold in range(self.record.test_folds))]
        tracks = {track: TrackScores([], []) for track in one.corpus.tracks}
        for row in predicted:
            for index, tokens in enumerate(map(np.flatnonzero, parts)):
                for track, score in score_tracks(one.corpus, row[tokens], tokens).items():
                    (tracks[track].folds if index else tracks[track].pooled).append(score)
        return tracks

    def baseline_scores(self, corpus: str) -> dict[str, TrackScores]:
        return self.scores(self.folded[corpus].baseline[None], corpus)

    def mark_everything_scores(self, corpus: str) -> dict[str, TrackScores]:
        """Return the tracks on which marking every word beats the majority label per word."""
        majority = self.baseline_scores(corpus)
        tracks = self.scores(np.ones_like(self.folded[corpus].baseline)[None], corpus)
        return {name: one for name, one in tracks.items() if one.pooled[0].f1 > majority[name].pooled[0].f1}

    def raise_failures(self, epilogue: str = "") -> None:
        if not self.failures:
            return
        by_cause = defaultdict(list)
        for label, cause in self.failures.items():
            by_cause[cause].append(label)
        lines = [f"{len(self.failures)} of {len(self.record.run_keys)} runs failed."]
        for cause, labels in by_cause.items():
            more = f"; and {len(labels) - NAMED_FAILURES} more" if len(labels) > NAMED_FAILURES else ""
            lines.append(f"{'; '.join(labels[:NAMED_FAILURES])}{more}: {cause}")
        if self.folder and self.runs:
            lines.append("The other runs are saved, and the same command repeats only those that failed.")
        raise TfmetaError("\n".join([*lines, epilogue]).strip())


def open_results(path: str | Path) -> Results:
    """Open a finished or interrupted study. Its corpora have ids, labels and tracks, but no words.

    Args:
        path: A `study-*` folder, as `cv` and `experiment` write it.

    Example:
        >>> import tfmeta
        >>> folder = tfmeta.cross_validate(folds=2, epochs=1, jobs=1, out="runs").results.folder
        >>> len(open_results(folder).runs)
        2
    """
    folder = StudyFolder(Path(path))
    record = folder.read_record()
    return Results(record, folder.read_folded(record), folder.read_runs(record.run_keys), folder=folder.path)
