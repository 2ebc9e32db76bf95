"""Options that several commands share. Each group reaches its command as one argument."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from tfmeta.cli.completion import complete_keys, complete_presets
from tfmeta.inference import PRECISIONS

Command = Callable[..., None]
# A file or folder, or the name of a download. It stays a string, and the shell completes it as a path.
PLACE = click.Path(readable=False)


def parse_pairs(ctx: click.Context, option: click.Parameter, items: tuple[str, ...]) -> dict[str, str]:
    """Turn a repeated NAME=VALUE option into a mapping."""
    pairs: dict[str, str] = {}
    for item in items:
        name, equals, value = (part.strip() for part in item.partition("="))
        if not (name and equals):
            raise click.BadParameter(f'"{item}" is not of the form {option.metavar}.')
        if pairs.setdefault(name, value) != value:
            raise click.BadParameter(f'"{name}" is given twice, as "{pairs[name]}" and "{value}".')
    return pairs


def pairs_option(*names: str, **attributes: Any) -> Callable[[Command], Command]:
    return click.option(*names, multiple=True, callback=parse_pairs, **attributes)


def list_option(*names: str, **attributes: Any) -> Callable[[Command], Command]:
    """An option whose names, between commas, reach the command as a list."""

    def split(ctx: click.Context, option: click.Parameter, value: str) -> list[str]:
        return [name.strip() for name in value.split(",") if name.strip()]

    return click.option(*names, default="", callback=split, **attributes)


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
data_option = click.option(
    "--data", type=PLACE, metavar="PATH", help="A labelled corpus.  [default: the demo]"
)
WORDS = click.Choice(["content", "all"])
meta_option = pairs_option("--meta", metavar="FIELD=VALUE", help="A field's value for all texts.")


def model_options(command: Command, default: str = "the bundled model", runs: bool = True) -> Command:
    """Pass `model`, the keyword arguments for `load`. Only a command that `runs` it has a precision."""

    @click.option(
        "--model",
        type=click.Path(path_type=Path),
        metavar="MODEL",
        help=f"A model folder, or the word bundled.  [default: {default}]",
    )
    @click.option(
        "--vectors",
        multiple=True,
        type=PLACE,
        metavar="FILE",
        help="Where a table is that the model cannot find.",
    )
    @click.option("--contextual", default="", metavar="HANDLE", help="The same for its contextual model.")
    @functools.wraps(command)
    def with_model(**given: Any) -> None:
        places = {name: given.pop(name) for name in ("vectors", "contextual")}
        command(
            model={"path": given.pop("model"), "precision": given.pop("precision", None), **places}, **given
        )

    precision = click.option(
        "--precision",
        type=click.Choice(PRECISIONS),
        help="Of the bundled model's products.  [default: int8, or float32 on a machine with a GPU]",
    )
    return precision(with_model) if runs else with_model


def unannotated_options(command: Command) -> Command:
    """Pass `keep_unannotated` to a command that has no recipe, spelled as in those that have one."""

    @click.option(
        "--keep-unannotated", is_flag=True, help="Also score the stretch of VUA that was never annotated."
    )
    @pairs_option("--set", "settings", metavar="keep_unannotated=true", help="The same.")
    @functools.wraps(command)
    def with_choice(keep_unannotated: bool, settings: dict[str, str], **given: Any) -> None:
        if settings.keys() - {"keep_unannotated"}:
            raise click.UsageError("This command trains nothing, and can --set only keep_unannotated.")
        command(keep_unannotated=click.BOOL(settings.get("keep_unannotated", keep_unannotated)), **given)

    return with_choice


def corpus_options(command: Command) -> Command:
    """Pass `reading`, the keyword arguments for `read_corpus`."""

    @click.option(
        "--metadata-file", type=click.Path(path_type=Path), metavar="CSV", help="A table with a row per text."
    )
    @pairs_option(
        "--column",
        "columns",
        metavar="FIELD=HEADER",
        help="The column that holds a field, the text or the text_id.",
    )
    @pairs_option("--tokens", metavar="TRACK=FILE", help="The token list of all_pos or verbs.")
    @click.option(
        "--encoding", metavar="NAME", help="The encoding of files that are not UTF-8, such as cp1250."
    )
    @functools.wraps(command)
    def with_reading(**given: Any) -> None:
        reading = {name: given.pop(name) for name in ("metadata_file", "columns", "tokens", "encoding")}
        command(reading=reading, **given)

    return with_reading


def recipe_options(command: Command) -> Command:
    """Pass `preset` (None if not given) and `settings`, the arguments for `load_recipe`."""

    @click.option(
        "--preset",
        metavar="NAME|FILE.toml",
        shell_complete=complete_presets,
        help="The recipe to start from.  [default: fast]",
    )
    @click.option("--metadata", metavar="FIELD,FIELD", help="Metadata fields to give the model.")
    @click.option(
        "--vectors",
        multiple=True,
        type=PLACE,
        metavar="FILE",
        help="A table of word vectors. Repeat to concatenate several.",
    )
    @click.option("--contextual", metavar="HANDLE", help="A frozen encoder: ELMo from TF-Hub, or hf://NAME.")
    @click.option("--epochs", type=int, help="The most passes over the training data.")
    @click.option("--seed", type=int, help="The seed of folds, weights and batches.")
    @pairs_option(
        "--set",
        "settings",
        metavar="KEY=VALUE",
        shell_complete=complete_keys,
        help="Change one key of the recipe.",
    )
    @functools.wraps(command)
    def with_settings(settings: dict[str, Any], **given: Any) -> None:
        named = {name: given.pop(name) for name in ("metadata", "vectors", "contextual", "epochs", "seed")}
        chosen = {name: value for name, value in named.items() if value not in (None, ())}
        command(settings=settings | chosen, **given)

    return with_settings
