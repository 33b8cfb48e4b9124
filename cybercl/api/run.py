"""``cybercl run``."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cybercl import registry
from cybercl.api.selection import Scenarios, Strategies, chosen_scenarios, chosen_strategies
from cybercl.errors import UserError
from cybercl.reports.publish import publish
from cybercl.results.boards import boards_of
from cybercl.running.entries import resolve_entries
from cybercl.running.grid import SEEDS, Grid, raise_failures, run_grid
from cybercl.running.tuned import ParameterFile
from cybercl.specs import StrategySpec
from cybercl.workers.jobs import Workers
from cybercl.workers.opening import open_workers

if TYPE_CHECKING:
    import pandas


def run(
    strategy: Strategies = None,
    scenario: Scenarios = None,
    *,
    data: str | None = None,
    seeds: int = SEEDS,
    set: Mapping[str, Any] | None = None,
    params: str | os.PathLike[str] | None = None,
    orders: int = 0,
    jobs: int | None = None,
    timeout: float | None = None,
    cluster: str | None = None,
    device: str = "cpu",
    out: str | os.PathLike[str] = "results",
) -> "pandas.DataFrame":
    """Runs strategies on scenarios, as the command does, and returns the leaderboard's rows.

    A strategy is a name or a class. A class may declare ``task_aware``, ``stored_rows`` and
    ``multiclass`` as attributes. If a run fails, the others finish and are saved in ``out``
    before ``RunError`` is raised.
    """
    from cybercl.api.leaderboard import frame_of

    with open_workers(jobs, timeout, cluster) as workers:
        grid = run_chosen(
            strategy, scenario, data, seeds, set or {}, params, orders, device, Path(out), workers
        )
    if grid.results:
        publish(Path(out))
    raise_failures(grid.failures)
    return frame_of(boards_of(grid.results))


def run_chosen(
    strategy: Strategies,
    scenario: Scenarios,
    data: str | None,
    seeds: int,
    settings: Mapping[str, Any],
    params: str | os.PathLike[str] | None,
    orders: int,
    device: str,
    out: Path,
    workers: Workers,
) -> Grid:
    if not (1 <= seeds <= 1000 and 0 <= orders <= 1000):
        raise UserError("seeds must be from 1 to 1,000, and orders from 0 to 1,000.")
    specs = chosen_strategies(strategy)
    searched = ParameterFile.read(Path(params)).strategies if params else {}
    if params and not any(spec.name in searched for spec in specs):
        raise UserError(f"{params} has parameters only for: {', '.join(searched)}.")
    scenarios = chosen_scenarios(
        scenario, data, lambda each: not orders or each.lock.plan.split != "time"
    )
    if not any(each.lock.admits(spec) for each in scenarios for spec in specs):
        raise UserError(
            f"{scenarios[0].lock.scenario.name} needs a strategy that declares multiclass and "
            "is not told the task. `cybercl list strategies` shows which do."
        )
    names = [spec.name for spec in specs]
    specs += [s for s in registry.specs(StrategySpec) if s.baseline and s.name not in names]
    tuned = {name: (found.parameters, found.trials) for name, found in searched.items()}
    entries, failures = resolve_entries(specs, settings, workers, tuned)
    grid = run_grid(scenarios, entries, workers, out, seeds=seeds, orders=orders, device=device)
    grid.failures |= failures
    return grid
