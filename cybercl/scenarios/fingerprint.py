"""What a lock states about its rows, worked out from the rows themselves."""

import hashlib
from collections.abc import Sequence

import numpy as np

from cybercl import registry
from cybercl.contracts import Terms
from cybercl.errors import UserError
from cybercl.parameters import as_json, resolve
from cybercl.scenarios.lock import Lock
from cybercl.scenarios.plan import SIDES
from cybercl.scenarios.recipe import DEFAULT_PROTOCOL, Recipe
from cybercl.scenarios.scenario import Scenario
from cybercl.specs import ProtocolSpec
from cybercl.storage import digest


def fingerprint(scenario: Scenario) -> str:
    """SHA-256 of the plan, the protocol, and the raw values and labels of each pool's rows."""
    lock, store = scenario.lock, scenario.store
    tasks = [(list(task.train.items()), list(task.test.items())) for task in lock.plan.tasks]
    frame = (lock.features, lock.bounds, store.labels, scenario.class_names, lock.scenario.rank_by)
    sha = hashlib.sha256(digest(frame, lock.plan.split, tasks).encode())
    for block in store.value_blocks():
        sha.update(block)
    for values in (store.label, store.window, store.verified):
        if values is not None:
            sha.update(np.ascontiguousarray(values, values.dtype.newbyteorder("<")).data)
    for name, sides in sorted(scenario.pools.items()):
        for side in SIDES:
            sha.update(digest(name, side, len(sides[side])).encode())
            sha.update(sides[side].astype("<i8").data)
    if options := _options(lock):
        sha.update(digest(options).encode())
    return sha.hexdigest()


def _options(lock: Lock) -> dict[str, object]:
    """Those that are set. Leaving out the rest keeps a fingerprint when an option is added."""
    recipe = lock.recipe
    options = {
        "protocol": recipe.protocol_name != DEFAULT_PROTOCOL and recipe.protocol_name,
        "settings": as_json(recipe.protocol_settings),
        "scaling": recipe.scaling != "log" and recipe.scaling,
        "max_state": recipe.max_state,
        "zoom": lock.zoom,
        "binary": lock.binary,
        "days": {index: task.days for index, task in enumerate(lock.plan.tasks) if task.days},
    }
    return {name: value for name, value in options.items() if value}


def terms_of(name: str, recipe: Recipe, sizes: Sequence[tuple[int, int]]) -> Terms:
    """What the recipe's protocol makes of tasks with these numbers of training and test rows."""
    spec = registry.find(ProtocolSpec, recipe.protocol_name)
    settings = resolve(spec.load(), recipe.protocol_settings, f"the protocol {spec.name!r}")
    if spec.terms:
        terms: Terms = spec.load("terms")(sizes, **settings)
        return terms
    for column, side in enumerate(SIDES):
        for number, counts in enumerate(sizes, 1):
            if not counts[column]:
                raise UserError(
                    f"Task {number} of {name} has no {side} rows. Give it more data, or make "
                    "fewer tasks."
                )
    return Terms(labelled=[train for train, _ in sizes])


def check(scenario: Scenario) -> None:
    """Refuses a lock that does not describe its rows."""
    lock, info = scenario.lock, scenario.info
    if fingerprint(scenario) != info.fingerprint:
        raise lock.mismatch("its values or labels do not give the lock's fingerprint")
    stated = Terms(lock.task_sizes, info.rules, info.in_time, info.label_free, info.tuning_periods)
    true = terms_of(info.name, lock.recipe, scenario.sizes())
    for name in ("labelled", "in_time", "label_free", "tuning_periods"):
        if getattr(stated, name) != getattr(true, name):
            key = "task_sizes" if name == "labelled" else name
            raise lock.mismatch(f"the lock's {key} does not follow from its plan")
