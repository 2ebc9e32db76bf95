"""Training a model to keep."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tfmeta.features.checks import check_inputs
from tfmeta.features.encoded import VECTORS, Encoded
from tfmeta.features.handles import handle_digest
from tfmeta.hashing import digest
from tfmeta.recipes import Recipe
from tfmeta.runtime import start_tensorflow, versions
from tfmeta.storage import cache_folder
from tfmeta.tagger.card import make_card
from tfmeta.tagger.contents import Contents
from tfmeta.tagger.continuing import starting_point, without_absent_fields
from tfmeta.tagger.folder import check_destination, write_folder
from tfmeta.tagger.lineage import Lineage
from tfmeta.tagger.material import DISTILLATION, TRAINING, VALIDATION, Data, Material, read_material
from tfmeta.tagger.overlap import overlap_warning
from tfmeta.tagger.tagger import Tagger
from tfmeta.tagger.teaching import Teacher
from tfmeta.tagger.texts import inherited_language


def train(
    data: Data | Sequence[Data] | None = None,
    *,
    valid: Data | None = None,
    preset: str | Path | None = None,
    from_model: Tagger | str | Path | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    on_epoch: Callable[[dict[str, Any]], None] = lambda record: None,
    **settings: Any,
) -> Tagger:
    """Train on one corpus or several, the demo by default. `settings` are keys of the recipe."""
    return train_recipe(data, valid, *starting_point(preset, settings, from_model), out, overwrite, on_epoch)


def train_recipe(
    data: Data | Sequence[Data] | None,
    valid: Data | None,
    recipe: Recipe,
    start: Contents | None,
    out: str | Path | None,
    overwrite: bool,
    on_epoch: Callable[[dict[str, Any]], None],
) -> Tagger:
    if out is not None:
        check_destination(Path(out).expanduser(), overwrite)
    material = read_material(data, valid, recipe.keep_unannotated, start is not None)
    labelled = material.corpora
    check_inputs(without_absent_fields(recipe, labelled) if start else recipe, labelled, start is not None)
    teacher = Teacher(recipe, labelled) if recipe.teacher else None
    material = material.plus(teacher.for_student, DISTILLATION) if teacher else material
    lineage = Lineage(start, teacher.tagger.contents if teacher else None)

    start_tensorflow()
    from tfmeta.features.contextual import checked_probe
    from tfmeta.features.encoding import encode_corpora
    from tfmeta.training.learner import Fitted, Learner

    probe = checked_probe(recipe, start.probe if start else ())
    encoded = encode_corpora(recipe, material.corpora, start.pretrained if start else None)
    checkpoints = checkpoint_folder(recipe, material, encoded, start, teacher)
    encoded = replace(encoded, taught=teacher.probabilities(checkpoints)) if teacher else encoded
    before = Fitted(list(start.weights), list(start.fields), start.threshold) if start else None
    learner = Learner(recipe, encoded, before)
    fitted = learner.fit(
        material.parts_for(TRAINING),
        seed=recipe.seed,
        valid=material.part_for(VALIDATION),
        known=lineage.known(labelled),
        unlabelled=material.part_for(DISTILLATION),
        checkpoints=checkpoints,
        on_epoch=on_epoch,
    )

    learned = np.concatenate(material.parts_for(TRAINING))
    learned = learned if fitted.is_refitted else np.setdiff1d(learned, fitted.validation)
    lineage.add([sentence for corpus in labelled for sentence in corpus.sentences], learned)
    card = make_card(learner, fitted, material) | lineage.cards
    card |= inherited_language(start.card if start else {}, labelled)
    if valid is not None and (warning := overlap_warning(lineage.trained_on, labelled[-1])):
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
    if out is not None:
        write_folder(Path(out).expanduser(), contents, overwrite)
    shutil.rmtree(checkpoints, ignore_errors=True)
    return Tagger(contents)


def checkpoint_folder(
    recipe: Recipe, material: Material, encoded: Encoded, start: Contents | None, teacher: Teacher | None
) -> Path:
    """Name it after all that decides the training, so that only the same call takes it up."""
    encoder = handle_digest(recipe.pretrained) if recipe.pretrained and not start else None
    parents = [(each.weights, each.fields) for each in (start, teacher and teacher.tagger.contents) if each]
    data = replace(encoded, pretrained=None), material.parts, material.uses
    return cache_folder("checkpoints") / digest([recipe.model_dump(), data, encoder, parents, versions()])
