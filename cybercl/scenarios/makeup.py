"""What each task of a scenario is made of."""

from typing import Any

import numpy as np

from cybercl.contracts import Integers
from cybercl.scenarios.frozen import Frozen
from cybercl.scenarios.plan import SIDES


def make_up(frozen: Frozen) -> dict[str, Any]:
    """Rows, attacks and distinct vectors of seed 0: in all, by task, and by pool within a task."""
    info, table, parts = frozen.info, frozen.table, frozen.parts(0)

    def count(*pieces: Integers) -> dict[str, int]:
        rows = np.concatenate(pieces)
        attacks, distinct = np.count_nonzero(table.label[rows]), np.unique(table.vector[rows])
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
        "features": frozen.lock.features,
        "classes": list(dict.fromkeys(frozen.classes.values())),
        "notes": [*filter(None, [info.note]), *frozen.lock.plan.notes],
        "tasks": tasks,
    } | {side: count(*(r for taken in parts[side] for r in taken.values())) for side in SIDES}
