"""``cybercl shift``."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from cybercl import registry
from cybercl.api.selection import items_of
from cybercl.progress import note
from cybercl.reports.publish import publish
from cybercl.reports.shift_files import write_maps
from cybercl.reports.shift_wording import cautions
from cybercl.scenarios.loading import open_scenario
from cybercl.shift.maps import compute_maps, shared_switches
from cybercl.shift.record import ROWS, ShiftMaps
from cybercl.specs import ShiftMetricSpec
from cybercl.workers.opening import open_workers


def shift_maps(
    scenario: str | os.PathLike[str],
    metric: str | Iterable[str] | None = None,
    *,
    data: str | None = None,
    rows: int = ROWS,
    set: Mapping[str, Any] | None = None,
    attacks_only: bool = False,
    prune: bool = False,
    jobs: int | None = None,
    cluster: str | None = None,
    device: str = "cpu",
    out: str | os.PathLike[str] | None = None,
) -> ShiftMaps:
    """A scenario's task-by-task maps, as in ``.maps["wasserstein"].values``.

    A stream has curves instead, as in ``.drift["wasserstein"].from_warm_up``.

    With ``out``, the command's files are written there too.
    """
    with open_workers(jobs, None, cluster) as workers:
        specs = chosen_metrics(metric)
        workers.switches = shared_switches(specs or registry.specs(ShiftMetricSpec))
        lock = open_scenario(scenario, data)
        maps = compute_maps(
            lock,
            specs,
            workers,
            dict(set or {}),
            rows=rows,
            attacks_only=attacks_only,
            prune=prune,
            device=device,
        )
    for line in cautions(maps):
        note(line)
    if out is not None:
        note(f"Tables and pictures: {write_maps(maps, Path(out))}")
        if Path(out, "runs").is_dir():
            publish(Path(out))  # The site shows the maps beside each board.
    return maps


def chosen_metrics(metric: str | Iterable[str] | None) -> list[ShiftMetricSpec] | None:
    """None stands for all that suit the scenario."""
    if metric is None:
        return None
    return [registry.find(ShiftMetricSpec, name) for name in items_of(metric)]
