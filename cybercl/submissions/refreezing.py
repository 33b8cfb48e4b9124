"""Checks a submitted lock by freezing its recipe again, so that nobody picks their own rows."""

from typing import Any

from cybercl.data.cards import cards
from cybercl.progress import progress
from cybercl.scenarios.lock import Lock
from cybercl.scenarios.scaling import Zoom


def lock_fault(lock: Lock, format_1: bool) -> str | None:
    """Its fingerprint is left to loading, which checks it against the plan and the rows."""
    from cybercl.scenarios.freezing import freeze  # Polars is slow to import.

    name, used = lock.scenario.name, [source.file for source in lock.sources]
    every = lock.recipe.files or [part.file for part in lock.dataset.parts]
    if lock.scenario.data in cards() and used != every:
        return f"The lock of {name} was not frozen on the files that its recipe takes."
    zoom: Zoom | None = {} if format_1 else None  # Format 1 had none.
    with progress(f"Freezing {name} again"):
        again = freeze(name, lock.recipe, lock.dataset, lock.parts(), zoom).lock
    stated, true = _essentials(lock), _essentials(again)
    if format_1:
        del true["note"], true["giveaways"]  # The first was worded otherwise, the second absent.
        by_name = sorted(true["plan.tasks"], key=lambda task: task["name"])
        if stated["plan.tasks"] == by_name and lock.scenario.tasks == sorted(used):
            del true["plan.tasks"]  # Files were then taken by name, and are now taken by time.
    for key, value in true.items():
        if stated[key] != value:
            return f"Freezing {name} again does not give its lock: {key} differs."
    return None


def _essentials(lock: Lock) -> dict[str, Any]:
    found = lock.model_dump(include={"features", "bounds", "zoom", "binary"})
    plan = lock.plan.model_dump(exclude={"notes"})
    found |= {f"plan.{key}": value for key, value in plan.items()}
    return found | lock.scenario.model_dump(include={"synthetic", "note", "rules", "giveaways"})
