"""``cybercl tune``."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cybercl.api.selection import Scenarios, Strategies, chosen_scenarios, chosen_strategies
from cybercl.errors import UserError
from cybercl.running.entries import resolve_entries
from cybercl.running.grid import MOST_SEEDS, raise_failures
from cybercl.running.parameter_file import ParameterFile
from cybercl.running.tuning import search
from cybercl.scenarios.lock import Lock
from cybercl.scenarios.suites import suites
from cybercl.workers.opening import open_workers

MOST_TRIALS = 10_000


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
    if not (1 <= trials <= MOST_TRIALS and 1 <= seeds <= MOST_SEEDS):
        raise UserError(
            f"trials must be from 1 to {MOST_TRIALS:,}, and seeds from 1 to {MOST_SEEDS:,}."
        )
    with open_workers(jobs, timeout, cluster) as workers:
        specs = chosen_strategies(strategy)
        scenarios = chosen_scenarios(scenario, data, _for_development)
        entries, broken = resolve_entries(specs, set or {}, workers)
        if not entries:
            raise_failures(broken)
        found, failures = search(
            scenarios, entries, workers, Path(out), trials=trials, seeds=seeds, device=device
        )
    raise_failures(broken | failures)
    return found


def _for_development(lock: Lock) -> bool:
    """Unless it is named, a held-out board is left alone."""
    held_out = (suite.boards for suite in suites().values() if suite.held_out)
    return lock.tunable and not any(lock.scenario.name in boards for boards in held_out)
