"""From an experiment file's entries to the conditions that are run."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import product
from typing import Any

from tfmeta.errors import TfmetaError, suggest
from tfmeta.recipes import Recipe, load_recipe
from tfmeta.studies.experiment_file import ALL_FIELDS, ConditionEntry, ExperimentFile
from tfmeta.studies.study import Condition, Study

# These decide the folds and the scored tokens, which all conditions share.
SHARED_KEYS = ("seed", "keep_unannotated")


@dataclass(frozen=True)
class Grid:
    """A recipe is its preset, then the file's [recipe], then `settings`, then its condition's keys."""

    file: ExperimentFile
    source: str
    preset: str | None
    settings: Mapping[str, Any]

    @cached_property
    def recipe(self) -> Recipe:
        return self._recipe(None)

    def conditions(self, fields: Sequence[str]) -> list[Condition]:
        conditions: dict[str, Condition] = {}
        for pattern, entry in self.file.conditions.items():
            for name, settings in _expand(pattern, entry, fields):
                if name in conditions:
                    raise TfmetaError(
                        f'{self.source} has two conditions named "{name}".\n'
                        "Put each varied key in the name, in braces, as in {encoder}."
                    )
                conditions[name] = self._condition(name, entry, settings)
        if not conditions:
            raise TfmetaError(f"{self.source} has no condition that can be run on these corpora.")
        return list(conditions.values())

    def study(self, fields: Sequence[str], only: Sequence[str], caveats: Sequence[str]) -> Study:
        conditions = self.conditions(fields)
        names = [condition.name for condition in conditions]
        bases = {name: entry.base or names[0] for name, entry in self.file.corpora.items()}
        for base in bases.values():
            require_name(base, names, "condition", self.source)
        chosen = set(bases.values())
        for pattern in only or ["*"]:
            matches = [name for name in names if name == pattern or fnmatchcase(name, pattern)]
            if not matches:
                require_name(pattern, names, "condition", self.source)
            chosen.update(matches)
        conditions = [condition for condition in conditions if condition.name in chosen]
        if self.file.noise and self.file.seeds > 1:
            conditions += [_on_other_seeds(one) for one in conditions if one.name in bases.values()]
        return Study(
            title=self.file.title,
            recipe=self.recipe,
            conditions=tuple(conditions),
            bases=bases,
            folds=self.file.folds,
            test_folds=min(self.file.test_folds or self.file.folds, self.file.folds),
            split=self.file.split,
            caveats=tuple(caveats),
        )

    def _recipe(self, preset: str | None) -> Recipe:
        keys = dict(self.file.recipe)
        named = keys.pop("preset", None)
        recipe = load_recipe(preset or self.preset or named)
        return recipe.override(keys, f"[recipe] in {self.source}").override(self.settings)

    def _condition(self, name: str, entry: ConditionEntry, settings: dict[str, Any]) -> Condition:
        where = f'condition "{name}" in {self.source}'
        recipe = self._recipe(settings.pop("preset", entry.preset)).override(settings, where)
        for key in SHARED_KEYS:
            if getattr(recipe, key) != getattr(self.recipe, key):
                raise TfmetaError(
                    f"{where} changes {key}, which all conditions share.\nSet it under [recipe]."
                )
        train = tuple(dict.fromkeys(entry.train or self.file.corpora))
        for corpus in train:
            require_name(corpus, self.file.corpora, "corpus", self.source)
        return Condition(name, recipe, train, tuple(range(recipe.seed, recipe.seed + self.file.seeds)))


def require_name(name: str, names: Collection[str], kind: str, source: str) -> None:
    if name not in names:
        raise TfmetaError(
            f'{source} has no {kind} "{name}".{suggest(name, names)}\nIt has: {", ".join(names)}.'
        )


def _expand(
    pattern: str, entry: ConditionEntry, fields: Sequence[str]
) -> Iterator[tuple[str, dict[str, Any]]]:
    settings = entry.settings
    if settings.get("metadata") == ALL_FIELDS:
        if len(fields) < 2:
            return  # it would repeat the condition of the one field
        settings["metadata"] = fields
    choices = [fields if values == ALL_FIELDS else values for values in entry.each.values()]
    for values in product(*choices):
        varied, name = dict(zip(entry.each, values, strict=True)), pattern
        for key, value in varied.items():
            name = name.replace(
                f"{{{key}}}", "+".join(map(str, value)) if isinstance(value, list) else str(value)
            )
        yield name, settings | varied


def _on_other_seeds(base: Condition) -> Condition:
    seeds = tuple(seed + len(base.seeds) for seed in base.seeds)
    return replace(base, name=f"{base.name} (other seeds)", seeds=seeds, repeats=base.name)
