"""What each task of a scenario is made of."""

from typing import Any

import numpy as np

from cybercl.contracts import Integers
from cybercl.scenarios.plan import SIDES
from cybercl.scenarios.scenario import Scenario


def composition(scenario: Scenario) -> dict[str, Any]:
    """Rows, attacks and distinct vectors: in all, by task, and by pool within a task."""
    info, store = scenario.info, scenario.store
    parts = {side: [scenario.taken(task, side) for task in range(len(scenario))] for side in SIDES}

    def count(*pieces: Integers) -> dict[str, int]:
        rows = np.concatenate([np.empty(0, np.int64), *pieces])
        attacks, distinct = np.count_nonzero(store.label[rows]), np.unique(store.vector[rows])
        return {"rows": len(rows), "attacks": int(attacks), "distinct": len(distinct)}

    tasks: list[dict[str, Any]] = [{"name": name} for name in info.tasks]
    for side in SIDES:
        for task, taken in zip(tasks, parts[side], strict=True):
            pools = {name: count(rows) for name, rows in taken.items()}
            task[side] = count(*taken.values()) | {"pools": pools}
    return {
        "scenario": info.name,
        "data": info.data,
        "synthetic": info.synthetic,
        "title": info.title,
        "fingerprint": info.fingerprint,
        "features": scenario.lock.features,
        "classes": scenario.classes,
        "notes": [
            *filter(None, [info.rules, info.note]),
            *info.giveaways,
            *scenario.lock.plan.notes,
        ],
        "tasks": tasks,
    } | {side: count(*(r for taken in parts[side] for r in taken.values())) for side in SIDES}
