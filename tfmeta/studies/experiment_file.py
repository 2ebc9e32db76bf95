"""An experiment's TOML file. docs/experiments.md describes its keys."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError

from tfmeta.errors import TfmetaError, suggest
from tfmeta.recipes.loading import read_toml

# As the value of `metadata`, all fields together. As that of `each.metadata`, one after another.
ALL_FIELDS = "*"


class CorpusEntry(BaseModel):
    model_config = ConfigDict(extra="forbid")

    base: str | None = None
    # Whether the demo stands in when no corpus is bound, or the metadata values of the part that does.
    demo: bool | dict[str, str] = False


class ConditionEntry(BaseModel):
    """Any other key belongs to the recipe."""

    model_config = ConfigDict(extra="allow")

    train: Annotated[list[str], Field(min_length=1)] | None = None
    preset: str | None = None
    each: dict[str, Annotated[list[Any], Field(min_length=1)] | Literal["*"]] = {}

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class ExperimentFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    title: str
    folds: Annotated[int, Field(ge=2)] = 10
    test_folds: PositiveInt | None = None
    seeds: PositiveInt = 3
    split: Literal["text", "sentence"] = "text"
    noise: bool = True
    corpora: Annotated[dict[str, CorpusEntry], Field(min_length=1)]
    recipe: dict[str, Any] = {}
    conditions: Annotated[dict[str, ConditionEntry], Field(min_length=1)]

    @property
    def expands_fields(self) -> bool:
        entries = self.conditions.values()
        return any(ALL_FIELDS in (one.settings.get("metadata"), one.each.get("metadata")) for one in entries)


def read_experiment(path: Path, overrides: dict[str, Any]) -> ExperimentFile:
    if not path.is_file():
        raise TfmetaError(
            f"there is no experiment file {path}.\nThe project's experiments/ folder has some to copy."
        )
    try:
        experiment = ExperimentFile.model_validate({"title": path.stem} | read_toml(path) | overrides)
    except ValidationError as error:
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        place = [str(part) for part in problem["loc"] if "[" not in str(part)]
        key = ".".join(place)
        if problem["type"] != "extra_forbidden":
            raise TfmetaError(f'{path} has no valid "{key}": {problem["msg"]}.') from None
        valid = (CorpusEntry if len(place) > 1 else ExperimentFile).model_fields
        raise TfmetaError(
            f'{path} has an unknown key "{key}".{suggest(place[-1], valid)}\n'
            f"The keys there are: {', '.join(valid)}."
        ) from None
    return experiment
