"""From a scenario's name to its dataset, its lock and its rows."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from cybercl.data.cards import cards
from cybercl.data.store import Dataset, Part, open_dataset, present
from cybercl.errors import UserError
from cybercl.locking import exclusively
from cybercl.progress import note, progress
from cybercl.scenarios.frozen import Frozen, Scenario
from cybercl.scenarios.lock import Lock, lock_path
from cybercl.scenarios.recipe import RecipeFile, find_recipe, own_folder
from cybercl.storage import digest

if TYPE_CHECKING:
    from cybercl.scenarios.source import Source


@dataclass(frozen=True, eq=False)
class Locked:
    """A lock and the dataset to replay it on. Opening one reads no rows."""

    lock: Lock
    dataset: Dataset

    @property
    def key(self) -> str:
        """Changes whenever the plan or the stored data does."""
        ids = [part.id for part in self.lock.parts(self.dataset)]
        return digest(self.lock.scenario.fingerprint, ids)

    def load(self) -> Frozen:
        from cybercl.scenarios.freezing import replay  # Polars is slow to import.

        with progress(f"Loading {self.lock.scenario.name}"):
            return replay(self.lock, self.dataset)


@dataclass(frozen=True, eq=False)
class Choice:
    """A recipe and the dataset that it will be made from."""

    file: RecipeFile
    dataset: Dataset

    @property
    def lock_path(self) -> Path:
        return lock_path(self.file, self.dataset.name)

    def parts(self) -> list[Part]:
        name, stored = self.dataset.name, {part.file: part for part in self.dataset.parts}
        wanted = self.file.on(name).files
        if missing := [file for file in wanted if file not in stored]:
            card = cards().get(name)
            if not card or missing[0] not in [file.name for file in card.files]:
                raise UserError.unknown(f"file of {name} in 'files':", missing[0], stored)
            raise UserError(
                f"{self.file.name} needs {missing[0]}, which {name} does not have yet. "
                f"Get it with `cybercl data fetch {name} --for {self.file.name}`."
            )
        return [stored[file] for file in wanted] or self.dataset.parts

    def source(self) -> "Source":
        from cybercl.scenarios.source import Source

        return Source(self.dataset, self.parts(), self.file.on(self.dataset.name))

    def freeze(self) -> Lock:
        from cybercl.scenarios.freezing import freeze

        with progress(f"Freezing {self.file.name}"):
            recipe = self.file.on(self.dataset.name)
            return freeze(self.file.name, recipe, self.dataset, self.parts())

    def open(self) -> Locked:
        """The scenario's lock, which is made on first use."""
        path, name, data = self.lock_path, self.file.name, self.dataset.name
        if not path.is_file():
            with exclusively(own_folder() / ".freezing"):
                if not path.is_file():
                    lock = self.freeze()
                    lock.write(path)
                    note("\n".join([f"Froze {lock.scenario.title} in {path}", *lock.plan.notes]))
        lock = Lock.read(path)
        if lock.recipe != self.file.on(data):
            raise UserError(
                f"{self.file.path} was edited after it was frozen. Undo the edit, copy the recipe "
                f"to a new name, or run `cybercl scenario freeze {self.file.path} --data {data} "
                "--replace`, which starts a new board."
            )
        if (lock.scenario.name, lock.scenario.data) != (name, data):
            raise UserError(f"{path} is the lock of {lock.scenario.title}. Rename or remove it.")
        used = {part.file for part in lock.parts(self.dataset)}
        unused = [part.file for part in self.dataset.parts if part.file not in used]
        if unused and not lock.recipe.files:
            note(
                f"{name} was frozen before {data} had {', '.join(unused)}, and does not use that. "
                f"`cybercl scenario freeze {self.file.path} --replace` takes it in."
            )
        return Locked(lock, self.dataset)


def choose(name: str | os.PathLike[str], data: str | None = None) -> Choice:
    file = find_recipe(name)
    data = data or file.best_data() or next((each for each in file.data if each in present()), None)
    if data is None:
        raise UserError(f"No dataset of {file.name} is present. {real_data_hint(file)}")
    return Choice(file, open_dataset(data))


def real_data_hint(file: RecipeFile) -> str:
    """How to get the smallest real dataset that the recipe lists."""
    real = [name for name in file.data if name not in cards() or not cards()[name].synthetic]
    if not real:
        return ""
    command = f"cybercl data import {real[-1]} FILE..."
    if card := cards().get(real[-1]):
        command = card.how_to_get + (f" --for {file.name}" if file.on(card.name).files else "")
    return f"For real flows: {command}"


def open_scenario(name: str | os.PathLike[str], data: str | None = None) -> Locked:
    """The scenario's lock, after a line that says which dataset it rests on."""
    choice = choose(name, data)
    synthetic = f" (synthetic). {real_data_hint(choice.file)}" if choice.dataset.synthetic else ""
    note(f"{choice.file.name} on {choice.dataset.name}{synthetic}")
    return choice.open()


def freeze_scenario(
    name: str | os.PathLike[str], data: str | None = None, *, replace: bool = False
) -> tuple[Path, Lock]:
    """The lock of a recipe and its path. An existing one is checked, or replaced on request."""
    choice = choose(name, data)
    path = choice.lock_path
    if path.is_file() and not replace:
        return path, choice.open().load().lock
    if choice.file.shipped and path.parent != own_folder():
        raise UserError(
            f"{choice.file.name} is published and is never frozen anew. To change it, write a "
            f'recipe under another name with `extends = "{choice.file.name}"`.'
        )
    lock = choice.freeze()
    lock.write(path)
    return path, lock


def load_scenario(
    name: str | os.PathLike[str], data: str | None = None, seed: int = 0, *, tuning: bool = False
) -> Scenario:
    """One replicate of a scenario, with ``.train`` and ``.test`` as lists of ``Task``.

    With ``tuning``, both lists hold training-side rows only: develop a method on those.
    """
    frozen = choose(name, data).open().load()
    return (frozen.for_tuning() if tuning else frozen).draw(seed)
