"""``cybercl run``."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from inspect import signature
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, ParamSpec

from cybercl import registry
from cybercl.api.leaderboard import frame_of
from cybercl.api.selection import (
    Scenarios,
    Strategies,
    chosen_scenarios,
    chosen_strategies,
    suite_scenarios,
)
from cybercl.errors import UserError
from cybercl.reports.publish import publish
from cybercl.results.boards import Board, boards_of
from cybercl.results.census import Census, census_path
from cybercl.results.twins import take_census
from cybercl.running.entries import RUN_MODULES, Entry, resolve_entries
from cybercl.running.grid import MOST_SEEDS, SEEDS, raise_failures, run_grid
from cybercl.running.parameter_file import ParameterFile
from cybercl.scenarios.loading import load
from cybercl.scenarios.lock import Lock
from cybercl.specs import StrategySpec
from cybercl.storage import digest
from cybercl.workers.jobs import Failure, Workers
from cybercl.workers.opening import open_workers

if TYPE_CHECKING:
    import pandas

MOST_SETTINGS = 1000
"""The most combinations of values in a sweep."""

Options = ParamSpec("Options")


class Published(NamedTuple):
    boards: list[Board]
    failures: dict[str, Failure]


def run_and_publish(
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
) -> Published:
    """Runs strategies on scenarios, as the command does, and gives the leaderboard's rows.

    A strategy is a name or a class. A class may declare ``task_aware``, ``stored_rows``,
    ``multiclass`` and ``labels`` as attributes. ``set`` has one value for each key, and ``sweep``
    several, of which every combination is run. If a run fails, the others finish and are saved in
    ``out`` before ``RunError`` is raised.
    """
    folder, settings = Path(out), _settings(set or {}, sweep or {})
    if not (1 <= seeds <= MOST_SEEDS and 0 <= orders <= 1000):
        raise UserError(f"seeds must be from 1 to {MOST_SEEDS:,}, and orders from 0 to 1,000.")
    if suite and (scenario is not None or data):
        raise UserError("A suite names its scenarios and their data. Leave those options out.")
    with open_workers(jobs, timeout, cluster, debug) as workers:
        specs = chosen_strategies(strategy)
        searched = ParameterFile.read(Path(params)).strategies if params else {}
        if params and not any(spec.name in searched for spec in specs):
            raise UserError(f"{params} has parameters only for: {', '.join(searched)}.")
        if suite:
            locks = suite_scenarios(suite)
        else:
            locks = chosen_scenarios(
                scenario, data, lambda lock: not (orders and lock.has_one_order)
            )
        if not any(lock.admits(spec) for lock in locks for spec in specs):
            raise UserError(
                f"{locks[0].scenario.name} needs {locks[0].refusal(specs[0])}. "
                "`cybercl list strategies` shows which are."
            )
        names = [spec.name for spec in specs]
        specs += [s for s in registry.specs(StrategySpec) if s.baseline and s.name not in names]
        tuned = {name: (found.parameters, found.trials) for name, found in searched.items()}
        censuses = _missing_censuses(locks, specs, workers, orders, folder)
        entries, failures = _swept(specs, settings, workers, tuned)
        grid = run_grid(
            locks,
            entries,
            workers,
            folder,
            seeds=seeds,
            orders=orders,
            device=device,
            fresh=fresh or debug,
            predictions=predictions,
        )
    grid.failures |= failures
    if grid.results:
        for path, census in censuses.items():
            census.keep(path)
        publish(folder)
    return Published(boards_of(grid.results, folders=[folder]), grid.failures)


def _with_frame(command: Callable[Options, Published]) -> Callable[Options, "pandas.DataFrame"]:
    """The same call for Python. The command line does without, as pandas is slow to import."""

    @wraps(command, assigned=("__doc__",))
    def run(*args: Options.args, **kwargs: Options.kwargs) -> "pandas.DataFrame":
        boards, failures = command(*args, **kwargs)
        raise_failures(failures)
        return frame_of(boards)

    run.__qualname__ = "run"
    vars(run)["__signature__"] = signature(command).replace(return_annotation="pandas.DataFrame")
    return run


run = _with_frame(run_and_publish)


def _settings(fixed: Mapping[str, Any], sweep: Mapping[str, Sequence[Any]]) -> dict[str, list[Any]]:
    """Each key's values."""
    settings = {key: [value] for key, value in fixed.items()}
    for key, values in sweep.items():
        if key in settings or isinstance(values, str) or not hasattr(values, "__len__"):
            raise UserError(f"sweep takes a list of values for {key!r}, which set must not have.")
        settings[key] = list(values)
    if not 1 <= math.prod(map(len, settings.values())) <= MOST_SETTINGS:
        raise UserError(f"A sweep must have from 1 to {MOST_SETTINGS:,} combinations of values.")
    return settings


def _missing_censuses(
    locks: Sequence[Lock], specs: Sequence[StrategySpec], workers: Workers, orders: int, out: Path
) -> dict[Path, Census]:
    censuses = {}
    for lock in locks:
        board = lock.scenario.in_orders(orders)
        if not census_path(out, board).exists():
            # The board is new here, so there will be runs. Their imports go on meanwhile.
            workers.preload(specs, RUN_MODULES)
            censuses[census_path(out, board)] = take_census(load(lock), board)
    return censuses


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
