"""Recipes: the TOML files that say how a scenario is made."""

import os
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import PositiveInt, ValidationError

from cybercl import registry
from cybercl.data.cards import cards
from cybercl.data.datasets import open_dataset, present
from cybercl.errors import UserError
from cybercl.storage import Model, explain, home

Scaling = Literal["log", "minmax", "none"]
DEFAULT_PROTOCOL = "tasks"


class Recipe(Model):
    """All that decides a scenario on one dataset."""

    generator: str
    settings: dict[str, Any] = {}
    reader: dict[str, Any] = {}
    files: list[str] = []
    drop: list[str] = []
    hide: list[str] = []
    """Like ``drop``, but the tasks are made first, so that their rows stay the same."""
    include: list[str] = []
    classes: Literal["binary", "types"] = "binary"
    same_class: list[list[str]] = []
    rank_by: str = "mcc"
    protocol: dict[str, Any] = {}
    """Its ``name`` and its settings."""
    scaling: Scaling = "log"
    max_state: PositiveInt | None = None

    @property
    def protocol_name(self) -> str:
        return str(self.protocol.get("name", DEFAULT_PROTOCOL))

    @property
    def protocol_settings(self) -> dict[str, Any]:
        return {key: value for key, value in self.protocol.items() if key != "name"}


class _Layout(Recipe):
    summary: str = ""
    drift: str = ""
    data: list[str]
    extends: str | None = None
    on: dict[str, dict[str, Any]] = {}


@dataclass(frozen=True)
class RecipeFile:
    path: Path

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def summary(self) -> str:
        return self._layout().summary

    @property
    def drift(self) -> str:
        """What changes from one task to the next, for the board's page."""
        return self._layout().drift

    @property
    def data(self) -> list[str]:
        """The datasets that it is meant for, best first."""
        return self._layout().data

    @property
    def shipped(self) -> bool:
        folders = registry.benchmark_folders()
        return any(self.path.resolve().is_relative_to(each.resolve()) for each in folders)

    def on(self, data: str) -> Recipe:
        """The recipe with its ``[on.DATA]`` table applied."""
        return Recipe(
            **self._layout(data).model_dump(mode="json", include=set(Recipe.model_fields))
        )

    def has_data(self, data: str) -> bool:
        """Whether the dataset is present, with every file that the recipe needs."""
        parts = open_dataset(data).parts if data in present() else []
        return bool(parts) and {part.file for part in parts} >= set(self.on(data).files)

    def best_data(self) -> str | None:
        return next(filter(self.has_data, self.data), None)

    def how_to_get(self, data: str) -> str:
        if data not in (known := cards()):
            return f"cybercl data import {data} FILE..."
        return known[data].how_to_get + (f" --for {self.name}" if self.on(data).files else "")

    def _layout(self, data: str = "") -> _Layout:
        table = _read(self.path)
        try:
            plain = _Layout.model_validate(table)
            for name in sorted(plain.on.keys() - {*plain.data}):
                if name not in (known := {*plain.data, *cards(), *present()}):
                    raise UserError.unknown(f"dataset in [on] of {self.path}:", name, known)
            changes = plain.on.get(data, {})
            return _Layout.model_validate(_merged(table, changes))
        except ValidationError as error:
            raise UserError(f"{self.path} is not a valid recipe: {explain(error)}") from error


def _read(path: Path, heirs: tuple[Path, ...] = ()) -> dict[str, Any]:
    if path in heirs:
        raise UserError(f"{path} extends itself. Remove one 'extends' line.")
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise UserError(f"{path} is not valid TOML: {error}") from error
    if not isinstance(base := table.get("extends"), str):
        return table
    beside = path.with_name(f"{registry.check_name('scenario', base)}.toml")
    inherited = _read(beside if beside.is_file() else find_recipe(base).path, (*heirs, path))
    return _merged(inherited, table)


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    tables = {
        key: _merged(base[key], value)
        for key, value in changes.items()
        if isinstance(value, dict) and isinstance(base.get(key), dict)
    }
    return base | changes | tables


def own_folder() -> Path:
    """Where the user's recipes and first-use locks are kept."""
    return home() / "scenarios"


def recipes() -> list[RecipeFile]:
    folders = [*(each / "scenarios" for each in registry.benchmark_folders()), own_folder()]
    paths = [path for folder in folders for path in folder.glob("*.toml")]
    return [RecipeFile(path) for path in sorted(paths, key=lambda path: path.stem)]


def find_recipe(name: str | os.PathLike[str]) -> RecipeFile:
    """A recipe by its name or its path."""
    path = Path(name)
    if path.suffix == ".toml":
        if not path.is_file():
            raise UserError(f"There is no recipe at {path}. `cybercl list scenarios` has names.")
        registry.check_name("scenario", path.stem)
        return RecipeFile(path)
    matches = [recipe for recipe in recipes() if recipe.name == str(name)]
    if not matches:
        raise UserError.unknown("scenario", str(name), (recipe.name for recipe in recipes()))
    if len(matches) > 1:
        paths = " and ".join(str(recipe.path) for recipe in matches)
        raise UserError(f"{paths} both claim the scenario {name!r}. Rename one of them.")
    return matches[0]
