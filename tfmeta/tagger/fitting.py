"""Training a model to keep."""

import logging
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tfmeta.corpus import Corpus, for_learning, read_corpus
from tfmeta.corpus.metadata import TEXT_ID, TEXT_LENGTH, field_names
from tfmeta.corpus.tables import column_name
from tfmeta.errors import TfmetaError
from tfmeta.features.checks import check_inputs
from tfmeta.features.encoded import VECTORS
from tfmeta.recipes import Recipe, load_recipe
from tfmeta.runtime import start_tensorflow, versions
from tfmeta.scoring.metrics import score_tracks
from tfmeta.tagger.contents import Contents, fingerprints, overlap_warning, seen_texts
from tfmeta.tagger.folder import check_destination, read_folder
from tfmeta.tagger.tagger import Tagger

if TYPE_CHECKING:
    from tfmeta.training.learner import Fitted, Learner

log = logging.getLogger(__name__)

Data = Corpus | str | Path
# The keys that decide which weights a model has.
SHAPE_KEYS = (
    *("embedding_size", "characters", "pos", "pos_size", "metadata", "categories", "metadata_entry"),
    *("character_size", "character_filters"),
    *("encoder", "lstm_units", "transformer_width", "similarity", "similarity_size", "ensemble"),
)
TERMS = (
    "The terms of the training corpora, vector tables and contextual model apply to this model too. "
    "The VU Amsterdam Metaphor Corpus and ETS's TOEFL essays are for non-commercial use only."
)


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
    start = read_folder(Path(from_model).expanduser(), wanted.vectors, wanted.contextual)
    found = {"vectors": start.recipe.vectors, "contextual": start.recipe.contextual}
    recipe = (wanted if preset else start.recipe.override(settings)).override(found)
    for key in SHAPE_KEYS:
        if getattr(recipe, key) != getattr(start.recipe, key):
            raise TfmetaError(
                f"{from_model} has {key} = {getattr(start.recipe, key)!r}, which cannot change.\n"
                "Leave that setting out, or train without --from."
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
        return for_learning(
            source if isinstance(source, Corpus) else read_corpus(source), recipe.keep_unannotated
        )

    if out is not None:
        check_destination(Path(out).expanduser(), overwrite)
    sources: list[Data | None] = [data] if data is None or isinstance(data, Data) else [*data]
    if not (training := [labelled(source) for source in sources]):
        raise TfmetaError("The list of corpora to train on is empty.")
    corpora = training if valid is None else [*training, labelled(valid)]
    check_inputs(without_absent_fields(recipe, corpora) if start else recipe, corpora)
    seen = np.concatenate(
        [fingerprints(corpus.sentences) for corpus in training] + ([start.seen] if start else [])
    )

    start_tensorflow()
    from tfmeta.features.contextual import checked_probe
    from tfmeta.features.encoding import encode_corpora
    from tfmeta.training.learner import Fitted, Learner

    probe = checked_probe(recipe.contextual, start.probe if start else ())
    encoded = encode_corpora(recipe, corpora)
    parts = np.split(
        np.arange(len(encoded.texts)),
        np.cumsum([len(corpus.sentences) for corpus in corpora[:-1]], dtype=int),
    )
    learner = Learner(
        recipe, encoded, Fitted(list(start.weights), list(start.fields), start.threshold) if start else None
    )
    held = None if valid is None else parts[-1]
    known = (
        np.concatenate([seen_texts(start.seen, corpus) for corpus in corpora])[encoded.texts]
        if start
        else None
    )
    fitted = learner.fit(parts[: len(training)], seed=recipe.seed, valid=held, known=known, on_epoch=on_epoch)

    card = make_card(learner, fitted, corpora, parts, len(training))
    if valid is not None and (warning := overlap_warning(seen, corpora[-1])):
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
        seen=np.union1d(seen, fingerprints(corpora[-1].sentences)),
        card=card | ({"continues": start.card} if start else {}),
    )
    tagger = Tagger(contents)
    if out is not None:
        tagger.save(out, overwrite)
    return tagger


def without_absent_fields(recipe: Recipe, corpora: Sequence[Corpus]) -> Recipe:
    """A model may go on with corpora that lack its fields."""
    present = {TEXT_ID, TEXT_LENGTH, *(name for corpus in corpora for name in field_names(corpus))}
    if absent := [field for field in recipe.metadata if column_name(field) not in present]:
        log.info(f"the corpora have no {', '.join(absent)}; every value counts as missing.")
    return recipe.override(
        {"metadata": [field for field in recipe.metadata if field not in absent], "categories": ()}
    )


def make_card(
    learner: "Learner", fitted: "Fitted", corpora: Sequence[Corpus], parts: Sequence[np.ndarray], trained: int
) -> dict[str, Any]:
    data = []
    for index, (corpus, part) in enumerate(zip(corpora, parts, strict=True)):
        entry: dict[str, Any] = {
            "name": Path(corpus.name).name,
            "use": "training" if index < trained else "validation",
        }
        entry |= {"texts": len(corpus.texts), "sentences": len(part), "tokens": len(corpus.labels)}
        if len(held := np.intersect1d(part, fitted.validation)):
            tokens = learner.encoded.inputs.tokens(held) - learner.encoded.inputs.starts[part[0]]
            scores = score_tracks(corpus, learner.predict(held, fitted) >= fitted.threshold, tokens)
            entry["validation"] = {track: score.as_json() for track, score in scores.items()}
        data.append(entry)
    return {
        "date": date.today().isoformat(),
        "data": data,
        "history": fitted.history,
        "caveats": list(dict.fromkeys(caveat for corpus in corpora for caveat in corpus.caveats)),
        "versions": versions(),
        "terms": TERMS,
    }
