"""Checks a submitted lock by freezing its recipe again, so that nobody picks their own rows."""

from typing import Any

from cybercl.progress import progress
from cybercl.scenarios.lock import Lock


def lock_fault(lock: Lock, format_1: bool) -> str | None:
    """Its fingerprint is left to loading, which checks it against the plan and the rows."""
    from cybercl.scenarios.freezing import freeze  # Polars is slow to import.

    zoom = lock.zoom if format_1 else None  # Format 1 had none.
    with progress(f"Freezing {lock.scenario.name} again"):
        again = freeze(lock.scenario.name, lock.recipe, lock.dataset, lock.parts(), zoom).lock
    stated, true = _essentials(lock), _essentials(again)
    if format_1 and stated["plan.tasks"] == sorted(true["plan.tasks"], key=lambda t: t["name"]):
        true["plan.tasks"] = stated["plan.tasks"]  # Files were then put in the order of names.
    if format_1 and lock.zoom:
        return "A lock of format 1 has no zoom."
    for key, value in true.items():
        if stated[key] != value:
            return f"Freezing {lock.scenario.name} again does not give its lock: {key} differs."
    return None


def _essentials(lock: Lock) -> dict[str, Any]:
    found = lock.model_dump(include={"features", "bounds", "zoom", "binary"})
    plan = lock.plan.model_dump(exclude={"notes"})
    found |= {f"plan.{key}": value for key, value in plan.items()}
    return found | lock.scenario.model_dump(include={"synthetic", "note", "rules"})
