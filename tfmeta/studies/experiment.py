"""Runs an experiment file on the corpora that are bound to its names."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tfmeta.corpus import Corpus, labelled_subset, read_corpus
from tfmeta.corpus.metadata import TEXT_ID, TEXT_LENGTH, field_names, field_values
from tfmeta.errors import TfmetaError
from tfmeta.studies.conditions import Grid
from tfmeta.studies.experiment_file import CorpusEntry, ExperimentFile
from tfmeta.studies.results import Results
from tfmeta.studies.running import Progress, no_progress, run_study

DEMO = "demo"
NO_TEXT_ID = "The text id was left out, as it can tell a model something only with --split sentence."


def run_experiment(
    file: ExperimentFile,
    source: str,
    paths: Mapping[str, str],
    readings: Mapping[str, Mapping[str, Any]],
    *,
    preset: str | None,
    settings: Mapping[str, Any],
    only: Sequence[str] = (),
    jobs: int | None = None,
    cluster: str | None = None,
    out: Path | None = None,
    command: str = "",
    progress: Progress = no_progress,
) -> Results:
    """`paths` and `readings` give `read_corpus`'s arguments for each of the file's corpora."""
    paths = _bind(file, source, paths)
    grid, fields = Grid(file, source, preset, settings), None
    if file.expands_fields and "metadata" in settings:
        fields = grid.recipe.metadata
        grid = replace(grid, settings={key: value for key, value in settings.items() if key != "metadata"})
    corpora = {
        name: labelled_subset(_read(entry, paths[name], readings.get(name, {})), grid.recipe.keep_unannotated)
        for name, entry in file.corpora.items()
    }
    caveats = []
    if fields is None:
        fields = _shared_fields(list(corpora.values()), with_text_id=file.split == "sentence")
        caveats = [NO_TEXT_ID] if file.expands_fields and file.split == "text" else []
    study = grid.study(fields, only, caveats)
    return run_study(study, corpora, jobs=jobs, cluster=cluster, out=out, command=command, progress=progress)


def _bind(file: ExperimentFile, source: str, paths: Mapping[str, str]) -> Mapping[str, str]:
    paths = paths or {name: DEMO for name, entry in file.corpora.items() if entry.demo}
    if unbound := [name for name in file.corpora if name not in paths]:
        options = " ".join(f"--data {name}=PATH" for name in unbound)
        raise TfmetaError(
            f'{source} needs the corpus "{unbound[0]}".\nAdd {options}. The path "demo" is the demo.'
        )
    return paths


def _read(entry: CorpusEntry, path: str, reading: Mapping[str, Any]) -> Corpus:
    corpus = read_corpus(None if path == DEMO else path, **reading)
    if path != DEMO or not isinstance(entry.demo, dict):
        return corpus
    for field, value in entry.demo.items():
        texts = zip(corpus.texts, field_values(corpus, field), strict=True)
        part = tuple(text for text, found in texts if found.lower() == value.lower())
        if not part:
            raise TfmetaError(f'the demo has no text with {field} = "{value}".')
        corpus = replace(corpus, name=f"{corpus.name}, {field} {value}", texts=part)
    return corpus


def _shared_fields(corpora: Sequence[Corpus], with_text_id: bool) -> tuple[str, ...]:
    """Return the fields that every corpus has."""
    columns = [field_names(corpus) for corpus in corpora]
    shared = [field for field in columns[0] if all(field in other for other in columns)]
    return (*shared, TEXT_LENGTH, *[TEXT_ID] * with_text_id)
