"""From a scenario's name to its dataset, its lock and its rows.

Polars is slow to import, so the code that reads a dataset is imported only where it must run.
"""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from cybercl import registry
from cybercl.code_keys import code_key
from cybercl.data.cards import cards
from cybercl.data.datasets import Part, open_dataset, present
from cybercl.errors import UserError
from cybercl.locking import exclusively
from cybercl.progress import note, progress
from cybercl.scenarios.fingerprint import check
from cybercl.scenarios.lock import Lock, lock_path
from cybercl.scenarios.recipe import RecipeFile, find_recipe, own_folder
from cybercl.scenarios.row_store import cached_rows, read_rows, reading_code
from cybercl.scenarios.scenario import Scenario
from cybercl.specs import ProtocolSpec
from cybercl.storage import digest

if TYPE_CHECKING:
    from cybercl.scenarios.source import Source


def load_scenario(
    name: str | os.PathLike[str], data: str | None = None, seed: int = 0, *, tuning: bool = False
) -> Scenario:
    """One replicate of a scenario, with ``.train`` and ``.test`` as lists of ``Task``.

    With ``tuning``, it holds no row that is ever scored: develop a method on that.
    """
    scenario = load(lock_of(*choose(name, data)))
    return (scenario.for_tuning() if tuning else scenario).draw(seed)


def freeze_scenario(
    name: str | os.PathLike[str], data: str | None = None, *, replace: bool = False
) -> tuple[Path, Lock]:
    """The lock of a recipe and its path. An existing one is checked, or replaced on request."""
    file, data = choose(name, data)
    path = lock_path(file, data)
    if path.is_file() and not replace:
        return path, replay(lock_of(file, data)).lock
    if file.shipped and path.parent != own_folder():
        raise UserError(
            f"{file.name} is published and is never frozen anew. To change it, write a "
            f'recipe under another name with `extends = "{file.name}"`.'
        )
    if path.is_file() and not Lock.cached(path):  # It raises on a lock of a newer format.
        raise UserError(f"{path} is not a sound lock, and is left alone. Move it or remove it.")
    return path, _freeze(file, data, path)


def open_scenario(name: str | os.PathLike[str], data: str | None = None) -> Lock:
    """The scenario's lock, after a line that says which dataset it rests on."""
    file, data = choose(name, data)
    synthetic = f" (synthetic). {real_data_hint(file)}" if open_dataset(data).synthetic else ""
    note(f"{file.name} on {data}{synthetic}")
    return lock_of(file, data)


def choose(name: str | os.PathLike[str], data: str | None = None) -> tuple[RecipeFile, str]:
    """A recipe, and the dataset that it will be made from."""
    file = find_recipe(name)
    data = data or file.best_data() or next((each for each in file.data if each in present()), None)
    if data is None:
        raise UserError(f"No dataset of {file.name} is present. {real_data_hint(file)}")
    return file, open_dataset(data).name


def lock_of(file: RecipeFile, data: str) -> Lock:
    """The scenario's lock, which is made on first use. Opening one reads no rows."""
    path, name = lock_path(file, data), file.name
    if not path.is_file():
        with exclusively(own_folder() / ".freezing"):
            if not path.is_file():
                lock = _freeze(file, data, path)
                note("\n".join([f"Froze {lock.scenario.title} in {path}", *lock.plan.notes]))
    lock = Lock.read(path)
    if lock.recipe != file.on(data):
        raise UserError(
            f"{file.path} was edited after it was frozen. Undo the edit, copy the recipe "
            f"to a new name, or run `cybercl scenario freeze {file.path} --data {data} "
            "--replace`, which starts a new board."
        )
    if (lock.scenario.name, lock.scenario.data) != (name, data):
        raise UserError(f"{path} is the lock of {lock.scenario.title}. Rename or remove it.")
    used = {part.file for part in lock.parts()}
    unused = [part.file for part in lock.dataset.parts if part.file not in used]
    if unused and not lock.recipe.files:
        note(
            f"{name} was frozen before {data} had {', '.join(unused)}, and does not use that. "
            f"`cybercl scenario freeze {file.path} --replace` takes it in."
        )
    return lock


def load(lock: Lock) -> Scenario:
    """Seed 0 of the lock's scenario, from the cache if it has been replayed before."""
    store = cached_rows(scenario_key(lock))
    return Scenario(lock, store) if store else replay(lock)


def replay(lock: Lock) -> Scenario:
    """Reads the lock's rows, and checks them against it. Nothing is clustered again."""
    from cybercl.scenarios.source import Source

    with progress(f"Loading {lock.scenario.name}"):
        source = Source(lock.dataset, lock.parts(), lock.recipe, lock.zoom)
        if missing := set(lock.features) - set(source.features):
            raise lock.mismatch(f"it lacks the feature {min(missing)!r}")
        scenario = Scenario(lock, read_rows(source, lock))
        check(scenario)
        scenario.store.keep(scenario_key(lock))
    return scenario


def scenario_key(lock: Lock) -> str:
    """Changes whenever the lock, the stored data, or the code that turns them into a run does."""
    protocol = registry.find(ProtocolSpec, lock.scenario.protocol)
    return digest(lock.key, reading_code(lock), code_key(protocol))


def source_of(file: RecipeFile, data: str) -> "Source":
    from cybercl.scenarios.source import Source

    return Source(open_dataset(data), _parts(file, data), file.on(data))


def real_data_hint(file: RecipeFile) -> str:
    """How to get the smallest real dataset that the recipe lists."""
    known = cards()
    real = [name for name in file.data if name not in known or not known[name].synthetic]
    return f"For real flows: {file.how_to_get(real[-1])}" if real else ""


def _freeze(file: RecipeFile, data: str, path: Path) -> Lock:
    from cybercl.scenarios.freezing import freeze

    with progress(f"Freezing {file.name}"):
        scenario = freeze(file.name, file.on(data), open_dataset(data), _parts(file, data))
        scenario.lock.write(path)
        scenario.store.keep(scenario_key(scenario.lock))
    return scenario.lock


def _parts(file: RecipeFile, data: str) -> list[Part]:
    parts, wanted = open_dataset(data).parts, file.on(data).files
    stored = {part.file: part for part in parts}
    if missing := [name for name in wanted if name not in stored]:
        card = cards().get(data)
        if not card or missing[0] not in [each.name for each in card.files]:
            raise UserError.unknown(f"file of {data} in 'files':", missing[0], stored)
        raise UserError(
            f"{file.name} needs {missing[0]}, which {data} does not have yet. "
            f"Get it with `cybercl data fetch {data} --for {file.name}`."
        )
    return [stored[name] for name in wanted] or parts
