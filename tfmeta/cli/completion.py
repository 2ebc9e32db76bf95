"""What the shell offers for an option's value."""

from collections.abc import Iterable

import click
from click.shell_completion import CompletionItem


def complete_presets(ctx: click.Context, option: click.Parameter, typed: str) -> list[CompletionItem]:
    from tfmeta.recipes import PRESETS

    return _starting(typed, PRESETS) or [CompletionItem(typed, type="file")]


def complete_keys(ctx: click.Context, option: click.Parameter, typed: str) -> list[CompletionItem]:
    from tfmeta.recipes import Recipe

    return _starting(typed, Recipe.model_fields)


def complete_downloads(ctx: click.Context, option: click.Parameter, typed: str) -> list[CompletionItem]:
    from tfmeta.downloads import DOWNLOADS

    return _starting(typed, DOWNLOADS)


def _starting(typed: str, names: Iterable[str]) -> list[CompletionItem]:
    return [CompletionItem(name) for name in names if name.startswith(typed)]
