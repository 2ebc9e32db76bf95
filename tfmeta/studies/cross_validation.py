"""Cross-validation: a study of one corpus, one condition and one seed."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from tfmeta.corpus import Corpus, as_corpus, for_learning
from tfmeta.recipes import load_recipe
from tfmeta.scoring.metrics import score_tracks
from tfmeta.studies.results import Results, TrackScores
from tfmeta.studies.running import Progress, no_progress, run_study
from tfmeta.studies.study import Condition, Study

CORPUS = "corpus"


@dataclass(frozen=True)
class CrossValidation:
    results: Results

    @cached_property
    def tracks(self) -> dict[str, TrackScores]:
        return self.results.scores(self.results.predicted(self.results.record.conditions[0], CORPUS), CORPUS)

    @cached_property
    def baseline(self) -> dict[str, TrackScores]:
        return self.results.baseline_scores(CORPUS)

    @cached_property
    def probabilities(self) -> np.ndarray:
        """Each token's probability, from the model that was not trained on its fold."""
        fold_of_token = self.results.folded[CORPUS].fold_of_token
        probabilities = np.empty(len(fold_of_token), np.float32)
        for fold, key in enumerate(self.results.record.run_keys):
            probabilities[fold_of_token == fold] = self.results.runs[key].probabilities
        return probabilities

    def as_json(self) -> dict[str, Any]:
        folded = self.results.folded[CORPUS]
        folds = []
        for fold, key in enumerate(self.results.record.run_keys):
            texts = np.unique(folded.corpus.text_of_sentence[folded.fold_of_sentence == fold])
            folds.append(
                {
                    "test_texts": [folded.corpus.texts[text].id for text in texts],
                    "tracks": {track: scores.folds[fold].as_json() for track, scores in self.tracks.items()},
                    "threshold": self.results.runs[key].threshold,
                }
            )
        return {
            "tracks": {track: scores.as_json() for track, scores in self.tracks.items()},
            "baseline": {track: scores.as_json() for track, scores in self.baseline.items()},
            "folds": folds,
            "caveats": list(self.results.record.caveats),
        }


def cross_validate(
    data: Corpus | str | Path | None = None,
    *,
    preset: str | Path | None = None,
    folds: int = 10,
    split: str = "text",
    jobs: int | None = None,
    cluster: str | None = None,
    out: str | Path | None = None,
    **settings: Any,
) -> CrossValidation:
    """Cross-validate a recipe on a corpus, the demo by default. `settings` are keys of the recipe."""
    return run_cross_validation(
        as_corpus(data),
        preset,
        settings,
        folds=folds,
        split=split,
        jobs=jobs,
        cluster=cluster,
        out=out,
    )


def run_cross_validation(
    corpus: Corpus,
    preset: str | Path | None,
    settings: dict[str, Any],
    *,
    folds: int,
    split: str,
    jobs: int | None,
    cluster: str | None,
    out: str | Path | None,
    command: str = "",
    progress: Progress = no_progress,
) -> CrossValidation:
    recipe = load_recipe(preset, settings)
    name = Path(preset or "fast").stem
    corpus = for_learning(corpus, recipe.keep_unannotated)
    study = Study(
        title=f"Cross-validation on {corpus.name}",
        recipe=recipe,
        conditions=(Condition(name, recipe, (CORPUS,), (recipe.seed,)),),
        bases={CORPUS: name},
        folds=folds,
        test_folds=folds,
        split=split,
    )
    results = run_study(
        study, {CORPUS: corpus}, jobs=jobs, cluster=cluster, out=out, command=command, progress=progress
    )
    if results.failures:
        results.raise_failures(_finished_folds(results))
    return CrossValidation(results)


def _finished_folds(results: Results) -> str:
    folded, lines = results.folded[CORPUS], []
    for fold, key in enumerate(results.record.run_keys):
        if run := results.runs.get(key):
            tokens = np.flatnonzero(folded.fold_of_token == fold)
            tracks = score_tracks(folded.corpus, run.probabilities >= run.threshold, tokens)
            f1s = ", ".join(f"{100 * score.f1:.1f} on {track}" for track, score in tracks.items())
            lines.append(f"Fold {fold + 1} finished, with an F1 of {f1s}.")
    return "\n".join(lines)
