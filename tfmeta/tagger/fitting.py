"""Training a model to keep."""

import logging
import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tfmeta.corpus import Corpus, as_corpus, for_learning
from tfmeta.corpus.metadata import TEXT_ID, TEXT_LENGTH, field_names
from tfmeta.corpus.tables import column_name
from tfmeta.errors import TfmetaError
from tfmeta.features.checks import check_inputs
from tfmeta.features.encoded import VECTORS
from tfmeta.recipes import Recipe, load_recipe
from tfmeta.runtime import start_tensorflow, versions
from tfmeta.storage import cache_folder
from tfmeta.tagger.card import make_card
from tfmeta.tagger.contents import Contents, overlap_warning
from tfmeta.tagger.folder import check_destination, read_folder
from tfmeta.tagger.lineage import Lineage
from tfmeta.tagger.tagger import Tagger
from tfmeta.tagger.teaching import Teacher

log = logging.getLogger(__name__)

Data = Corpus | str | Path
# The keys that decide which weights a model has.
SHAPE_KEYS = (
    *("embedding_size", "characters", "pos", "pos_size", "metadata", "categories", "metadata_entry"),
    *("character_size", "character_filters"),
    *("encoder", "pretrained", "pretrained_layers"),
    *("lstm_units", "transformer_width", "similarity", "similarity_size", "ensemble"),
)
# At the rates that first trained it, a few sentences would undo what a pretrained encoder has learned.
GENTLY = {
    "transformer_learning_rate": 2e-5,
    "learning_rate": 1e-4,
    "batch_size": 16,
    "fewest_batches": 1,
    "epochs": 3,
}


def train(
    data: Data | Sequence[Data] | None = None,
    *,
    valid: Data | None = None,
    preset: str | Path | None = None,
    from_model: str | Path | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    on_epoch: Callable[[dict[str, Any]], None] = lambda record: None,
    **settings: Any,
) -> Tagger:
    """Train on one corpus or several, the demo by default. `settings` are keys of the recipe."""
    return train_recipe(data, valid, *starting_point(preset, settings, from_model), out, overwrite, on_epoch)


def starting_point(
    preset: str | Path | None, settings: dict[str, Any], from_model: str | Path | None
) -> tuple[Recipe, Contents | None]:
    wanted = load_recipe(preset, settings)
    if from_model is None:
        return wanted, None
    start = read_folder(from_model, wanted.vectors, wanted.contextual)
    found = {"vectors": start.recipe.vectors, "contextual": start.recipe.contextual}
    # Its teacher has done its work.
    kept = start.recipe.override({"teacher": "", "unlabelled": ()})
    kept = kept.override(GENTLY) if start.pretrained else kept
    recipe = (wanted if preset else kept.override(settings)).override(found)
    for key in SHAPE_KEYS:
        if getattr(recipe, key) != getattr(start.recipe, key):
            cause = "--preset" if preset and key not in settings else "that setting"
            raise TfmetaError(
                f"{from_model} has {key} = {getattr(start.recipe, key)!r}, which cannot change.\n"
                f"Leave out {cause}, or train without --from."
            )
    return recipe, start


def train_recipe(
    data: Data | Sequence[Data] | None,
    valid: Data | None,
    recipe: Recipe,
    start: Contents | None,
    out: str | Path | None,
    overwrite: bool,
    on_epoch: Callable[[dict[str, Any]], None],
) -> Tagger:
    def labelled(source: Data | None) -> Corpus:
        return for_learning(as_corpus(source), recipe.keep_unannotated)

    if out is not None:
        check_destination(Path(out).expanduser(), overwrite)
    sources: list[Data | None] = [data] if data is None or isinstance(data, Data) else [*data]
    if not (training := [labelled(source) for source in sources]):
        raise TfmetaError("The list of corpora to train on is empty.")
    corpora = training if valid is None else [*training, labelled(valid)]
    check_inputs(without_absent_fields(recipe, corpora) if start else recipe, corpora, start is not None)
    teacher = Teacher(recipe, corpora) if recipe.teacher else None
    lineage = Lineage(start, teacher.tagger.contents if teacher else None)
    unlabelled = teacher.for_student if teacher else []
    everything = [*corpora, *unlabelled]
    uses = ["training"] * len(training) + ["validation"] * (valid is not None)
    uses += ["distillation"] * len(unlabelled)

    start_tensorflow()
    import joblib

    from tfmeta.features.contextual import checked_probe
    from tfmeta.features.encoding import encode_corpora
    from tfmeta.training.learner import Fitted, Learner

    probe = checked_probe(recipe.contextual, start.probe if start else ())
    encoded = encode_corpora(recipe, everything, start.pretrained if start else None)
    sizes = [len(corpus.sentences) for corpus in everything]
    parts = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
    before = Fitted(list(start.weights), list(start.fields), start.threshold) if start else None
    teaches = teacher.tagger.contents.weights if teacher else None
    run = joblib.hash((recipe.model_dump(), encoded, sizes, uses, before, teaches, versions()))
    checkpoints = cache_folder("checkpoints") / run
    encoded = replace(encoded, taught=teacher.probabilities(checkpoints)) if teacher else encoded
    learner = Learner(recipe, encoded, before)
    fitted = learner.fit(
        parts[: len(training)],
        seed=recipe.seed,
        valid=None if valid is None else parts[len(training)],
        known=lineage.known(corpora),
        unlabelled=parts[-1] if unlabelled else None,
        checkpoints=checkpoints,
        on_epoch=on_epoch,
    )

    learned = np.setdiff1d(np.concatenate(parts[: len(training)]), fitted.validation)
    lineage.add([sentence for corpus in corpora for sentence in corpus.sentences], learned)
    card = make_card(learner, fitted, everything, parts, uses) | lineage.cards
    if valid is not None and (warning := overlap_warning(lineage.trained_on, corpora[-1])):
        card["caveats"].append(warning)
    contents = Contents(
        recipe=recipe,
        table_names=start.table_names if start else [Path(table).name for table in recipe.vectors],
        widths=encoded.inputs.widths,
        fields=fitted.fields,
        weights=fitted.weights,
        threshold=fitted.threshold,
        words=encoded.inputs.spellings if recipe.vectors else (),
        vectors=encoded.inputs.words.get(VECTORS, np.zeros((0, 0), np.float32)),
        probe=probe,
        pretrained=replace(encoded.pretrained, weights=()) if encoded.pretrained else None,
        seen=lineage.seen,
        validated=np.setdiff1d(lineage.seen, lineage.trained_on),
        card=card,
    )
    tagger = Tagger(contents)
    if out is not None:
        tagger.save(out, overwrite)
    shutil.rmtree(checkpoints, ignore_errors=True)
    return tagger


def without_absent_fields(recipe: Recipe, corpora: Sequence[Corpus]) -> Recipe:
    """A model may go on with corpora that lack its fields."""
    present = {TEXT_ID, TEXT_LENGTH, *(name for corpus in corpora for name in field_names(corpus))}
    if absent := [field for field in recipe.metadata if column_name(field) not in present]:
        log.info(f"the corpora have no {', '.join(absent)}; every value counts as missing.")
    return recipe.override(
        {"metadata": [field for field in recipe.metadata if field not in absent], "categories": ()}
    )
