"""``cybercl run``."""

import math
import os
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cybercl import registry
from cybercl.api.selection import (
    Scenarios,
    Strategies,
    chosen_scenarios,
    chosen_strategies,
    suite_scenarios,
)
from cybercl.errors import UserError
from cybercl.reports.publish import publish
from cybercl.results.boards import boards_of
from cybercl.results.twins import write_censuses
from cybercl.running.entries import Entry, resolve_entries
from cybercl.running.grid import MOST_SEEDS, SEEDS, Grid, raise_failures, run_grid
from cybercl.running.parameter_file import ParameterFile
from cybercl.specs import StrategySpec
from cybercl.storage import digest
from cybercl.workers.jobs import Failure, Workers
from cybercl.workers.opening import open_workers

if TYPE_CHECKING:
    import pandas

MOST_SETTINGS = 1000
"""The most combinations of values in a sweep."""


def run(
    strategy: Strategies = None,
    scenario: Scenarios = None,
    *,
    suite: str | None = None,
    data: str | None = None,
    seeds: int = SEEDS,
    set: Mapping[str, Any] | None = None,
    sweep: Mapping[str, Sequence[Any]] | None = None,
    params: str | os.PathLike[str] | None = None,
    orders: int = 0,
    fresh: bool = False,
    predictions: bool = False,
    debug: bool = False,
    jobs: int | None = None,
    timeout: float | None = None,
    cluster: str | None = None,
    device: str = "cpu",
    out: str | os.PathLike[str] = "results",
) -> "pandas.DataFrame":
    """Runs strategies on scenarios, as the command does, and returns the leaderboard's rows.

    A strategy is a name or a class. A class may declare ``task_aware``, ``stored_rows``,
    ``multiclass`` and ``labels`` as attributes. ``set`` has one value for each key, and ``sweep``
    several, of which every combination is run. If a run fails, the others finish and are saved in
    ``out`` before ``RunError`` is raised.
    """
    from cybercl.api.leaderboard import frame_of

    settings = {key: [value] for key, value in (set or {}).items()}
    for key, values in (sweep or {}).items():
        if key in settings or isinstance(values, str) or not hasattr(values, "__len__"):
            raise UserError(f"sweep takes a list of values for {key!r}, which set must not have.")
        settings[key] = list(values)
    with open_workers(jobs, timeout, cluster, debug) as workers:
        grid = run_and_publish(
            strategy,
            scenario,
            workers,
            suite=suite,
            data=data,
            seeds=seeds,
            sweep=settings,
            params=params,
            orders=orders,
            fresh=fresh,
            predictions=predictions,
            device=device,
            out=Path(out),
        )
    raise_failures(grid.failures)
    return frame_of(boards_of(grid.results, folders=[Path(out)]))


def run_and_publish(
    strategy: Strategies,
    scenario: Scenarios,
    workers: Workers,
    *,
    suite: str | None,
    data: str | None,
    seeds: int,
    sweep: Mapping[str, Sequence[Any]],
    params: str | os.PathLike[str] | None,
    orders: int,
    fresh: bool,
    predictions: bool,
    device: str,
    out: Path,
) -> Grid:
    if not (1 <= seeds <= MOST_SEEDS and 0 <= orders <= 1000):
        raise UserError(f"seeds must be from 1 to {MOST_SEEDS:,}, and orders from 0 to 1,000.")
    if not 1 <= math.prod(map(len, sweep.values())) <= MOST_SETTINGS:
        raise UserError(f"A sweep must have from 1 to {MOST_SETTINGS:,} combinations of values.")
    if suite and (scenario is not None or data):
        raise UserError("A suite names its scenarios and their data. Leave those options out.")
    specs = chosen_strategies(strategy)
    searched = ParameterFile.read(Path(params)).strategies if params else {}
    if params and not any(spec.name in searched for spec in specs):
        raise UserError(f"{params} has parameters only for: {', '.join(searched)}.")
    if suite:
        locks = suite_scenarios(suite)
    else:
        locks = chosen_scenarios(scenario, data, lambda lock: not (orders and lock.has_one_order))
    if not any(lock.admits(spec) for lock in locks for spec in specs):
        raise UserError(
            f"{locks[0].scenario.name} needs {locks[0].refusal(specs[0])}. "
            "`cybercl list strategies` shows which are."
        )
    names = [spec.name for spec in specs]
    specs += [s for s in registry.specs(StrategySpec) if s.baseline and s.name not in names]
    tuned = {name: (found.parameters, found.trials) for name, found in searched.items()}
    entries, failures = _swept(specs, sweep, workers, tuned)
    grid = run_grid(
        locks,
        entries,
        workers,
        out,
        seeds=seeds,
        orders=orders,
        device=device,
        fresh=fresh or workers.in_process,
        predictions=predictions,
    )
    grid.failures |= failures
    if grid.results:
        write_censuses(locks, orders, out)
        publish(out)
    return grid


def _swept(
    specs: Sequence[StrategySpec],
    sweep: Mapping[str, Sequence[Any]],
    workers: Workers,
    tuned: Mapping[str, tuple[dict[str, Any], int]],
) -> tuple[list[Entry], dict[str, Failure]]:
    """An entry for each strategy and each combination of the values that it has a key for."""
    entries: dict[str, Entry] = {}
    failures: dict[str, Failure] = {}
    for values in product(*sweep.values()):
        found, failed = resolve_entries(
            specs, dict(zip(sweep, values, strict=True)), workers, tuned
        )
        failures |= failed
        for entry in found:
            entries.setdefault(
                digest(entry.spec.name, entry.signature.parameters, entry.choice), entry
            )
    return list(entries.values()), failures
