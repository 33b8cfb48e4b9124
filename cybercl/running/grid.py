"""Strategies × scenarios × seeds: what is finished is reused, and the rest is run."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from cybercl import registry
from cybercl.errors import RunError, UserError
from cybercl.progress import note, progress
from cybercl.running.entries import ENGINE, Entry
from cybercl.running.record import Result, StrategyInfo, result_path
from cybercl.running.scoring import listed, metric_specs
from cybercl.running.trial import Measured, Trial, run_trial
from cybercl.scenarios.loading import Locked
from cybercl.scenarios.lock import ScenarioInfo
from cybercl.storage import digest
from cybercl.version import versions
from cybercl.workers.jobs import Failure, Job, Workers

SEEDS = 5


@dataclass
class Grid:
    results: list[Result] = field(default_factory=list)
    failures: dict[str, Failure] = field(default_factory=dict)
    """By what failed, such as ``ewc on dos-10, seed 3``."""


@dataclass(frozen=True)
class _Run:
    locked: Locked
    scenario: ScenarioInfo
    strategy: StrategyInfo
    trial: Trial
    key: str
    path: Path

    @property
    def cost(self) -> float:
        """A guess at the time, for starting the longest runs first."""
        sizes = self.locked.lock.task_sizes
        return sum(sizes) + len(sizes) * self.strategy.stored_rows

    def result(self, measured: Measured) -> Result:
        return Result(
            scenario=self.scenario,
            strategy=self.strategy,
            seed=self.trial.seed,
            order=self.trial.order,
            key=self.key,
            finished=time.time(),
            environment=versions() | measured.machine | {"device": self.trial.device},
            seconds=round(measured.seconds, 4),
            state_bytes=measured.state_bytes,
            scores=measured.scores,
            tally=measured.tally,
            matrices={name: listed(matrix) for name, matrix in measured.matrices.items()},
        )


def run_grid(
    scenarios: Sequence[Locked],
    entries: Sequence[Entry],
    workers: Workers,
    out: Path,
    *,
    seeds: int = SEEDS,
    orders: int = 0,
    device: str = "cpu",
) -> Grid:
    grid, waiting = Grid(), []
    for run in _runs(scenarios, entries, out, seeds, orders, device):
        result, wanted = Result.cached(run.path), (run.key, run.trial.seed, run.trial.order)
        if result and (result.key, result.seed, result.order) == wanted:
            grid.results.append(result)
        else:
            waiting.append(run)
    if not waiting:
        return grid
    out.mkdir(parents=True, exist_ok=True)
    waiting.sort(key=lambda run: -run.cost)
    specs = dict.fromkeys(run.trial.spec for run in waiting)
    workers.preload([*specs, *waiting[0].trial.metrics], ENGINE)
    for locked in dict.fromkeys(run.locked for run in waiting):
        workers.share(locked.lock.scenario.fingerprint, locked.load())
    jobs = [Job(run_trial, (r.trial,), r.locked.lock.scenario.fingerprint) for r in waiting]
    with progress(f"{len(jobs)} runs, {len(grid.results)} reused", len(jobs)) as advance:
        for index, answer in workers.run(jobs):
            run = waiting[index]
            if isinstance(answer, Failure):
                order = f", order {run.trial.order}" if orders else ""
                name = f"{run.strategy.name} on {run.scenario.name}, seed {run.trial.seed}{order}"
                grid.failures[name] = answer
            else:
                grid.results.append(run.result(answer))
                grid.results[-1].write(run.path)
            advance(1)
    return grid


def raise_failures(failures: Mapping[str, Failure]) -> None:
    """One line for each strategy and cause, if anything failed."""
    causes: dict[tuple[str, str], list[str]] = {}
    for name, failure in sorted(failures.items()):
        causes.setdefault((name.split()[0], failure.message), []).append(name)
    lines = [
        f"{names[0]}{f' (and {len(names) - 1} more)' if names[1:] else ''} failed: {message}"
        for (_, message), names in causes.items()
    ]
    if lines:
        kind = UserError if all(failure.by_user for failure in failures.values()) else RunError
        raise kind("\n".join(lines))


def _runs(
    scenarios: Sequence[Locked],
    entries: Sequence[Entry],
    out: Path,
    seeds: int,
    orders: int,
    device: str,
) -> list[_Run]:
    metrics = metric_specs()
    code = {spec.module: spec for spec in metrics}
    scoring = [*map(repr, metrics), *map(registry.code_key, code.values())]
    runs = []
    for locked in scenarios:
        lock, scenario = locked.lock, locked.lock.scenario.in_orders(orders)
        if orders and lock.plan.split == "time":
            raise UserError(f"{scenario.name} is a timeline, so --orders cannot shuffle it.")
        if absent := [entry.spec.name for entry in entries if not lock.admits(entry.spec)]:
            note(
                f"{', '.join(absent)} sit out {scenario.name}, which needs a strategy that "
                "declares multiclass and is not told the task."
            )
        for entry in (entry for entry in entries if lock.admits(entry.spec)):
            info = entry.info(lock.task_sizes)
            decisive = (locked.key, entry.code, info.model_dump(), scoring, versions())
            key = digest(decisive, scenario.model_dump(), device)
            for seed, order in product(range(seeds), range(1, orders + 1) or [0]):
                trial = Trial(entry.spec, entry.settings, metrics, seed, order, device)
                path = result_path(out, scenario, info, seed, order)
                runs.append(_Run(locked, scenario, info, trial, key, path))
    return runs
