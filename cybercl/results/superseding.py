"""Which boards are of a scenario that has since been frozen anew."""

import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from cybercl.results.rows import Row
from cybercl.scenarios.lock import SUBMITTED_LOCKS, ScenarioInfo, find_locks, published_folders
from cybercl.scenarios.recipe import own_folder


def is_superseded(scenario: ScenarioInfo, rows: Sequence[Row], folders: Sequence[Path]) -> bool:
    """A published lock says what is current. Without one, the latest freeze or run does.

    ``rows`` are those of all boards, and ``folders`` are where they were read.
    """
    seen = list(_frozen(scenario, folders))
    namesakes = [
        row
        for row in rows
        if (row.scenario.name, row.scenario.data) == (scenario.name, scenario.data)
    ]
    for row in namesakes:
        if not row.unverified and row.scenario.orders in (0, scenario.orders):
            seen.append((max(run.finished for run in row.runs), row.scenario))
    if not seen:
        return False
    _, current = sorted(seen, key=lambda each: each[0])[-1]
    if not current.orders:
        current = current.in_orders(scenario.orders)
    return current.fingerprint != scenario.fingerprint


def _frozen(
    scenario: ScenarioInfo, folders: Sequence[Path]
) -> Iterator[tuple[float, ScenarioInfo]]:
    """Each lock of that name and dataset, after the time from which it counts."""
    published = [*published_folders(), *(folder / SUBMITTED_LOCKS.name for folder in folders)]
    for folder in [*published, own_folder(), Path()]:
        for path in find_locks(scenario.name, scenario.data, [folder]):
            try:  # Only its head is needed, and a whole lock is slow to check.
                stated = ScenarioInfo.model_validate(json.loads(path.read_bytes())["scenario"])
            except (ValueError, LookupError, TypeError):
                continue
            if folder in published:
                yield math.inf, stated
                return
            yield path.stat().st_mtime, stated
