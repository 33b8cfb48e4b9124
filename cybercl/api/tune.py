"""``cybercl tune``."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cybercl.api.selection import Scenarios, Strategies, chosen_scenarios, chosen_strategies
from cybercl.errors import UserError
from cybercl.running.entries import resolve_entries
from cybercl.running.grid import raise_failures
from cybercl.running.tuned import ParameterFile
from cybercl.running.tuning import search
from cybercl.workers.opening import open_workers


def tune(
    strategy: Strategies = None,
    scenario: Scenarios = None,
    *,
    data: str | None = None,
    trials: int = 24,
    seeds: int = 1,
    set: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    timeout: float | None = None,
    cluster: str | None = None,
    device: str = "cpu",
    out: str | os.PathLike[str] = "params.json",
) -> ParameterFile:
    """Finds one set of parameters a strategy for all the scenarios, and writes it to ``out``."""
    if trials < 1 or seeds < 1:
        raise UserError("trials and seeds must be 1 or more.")
    specs = chosen_strategies(strategy)
    scenarios = chosen_scenarios(scenario, data, lambda each: each.lock.plan.split == "fixed")
    with open_workers(jobs, timeout, cluster) as workers:
        entries, broken = resolve_entries(specs, set or {}, workers)
        if not entries:
            raise_failures(broken)
        found, failures = search(
            scenarios, entries, workers, Path(out), trials=trials, seeds=seeds, device=device
        )
    raise_failures(broken | failures)
    return found
