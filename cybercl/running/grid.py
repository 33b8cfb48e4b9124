"""Entries × scenarios × seeds: what is finished is reused, and the rest is run."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path

from cybercl import registry
from cybercl.code_keys import code_key
from cybercl.errors import RunError, UserError
from cybercl.parameters import check_device
from cybercl.progress import note, progress
from cybercl.running.entries import RUN_MODULES, Entry
from cybercl.running.predictions import belong_to, predictions_path, write_predictions
from cybercl.running.result import Result, listed, result_path
from cybercl.running.run import Run, execute
from cybercl.running.scoring import from_counts
from cybercl.scenarios.loading import load, scenario_key
from cybercl.scenarios.lock import Lock
from cybercl.scenarios.scenario import Scenario
from cybercl.score_names import metric_of, metric_specs
from cybercl.specs import MetricSpec, ProtocolSpec
from cybercl.storage import digest, write_text
from cybercl.version import versions
from cybercl.workers.jobs import Failure, Job, Workers

SEEDS = 5
MOST_SEEDS = 1000


@dataclass
class Grid:
    results: list[Result] = field(default_factory=list)
    failures: dict[str, Failure] = field(default_factory=dict)
    """By what failed, such as ``ewc on dos-10, seed 3``."""


def run_grid(
    locks: Sequence[Lock],
    entries: Sequence[Entry],
    workers: Workers,
    out: Path,
    *,
    seeds: int = SEEDS,
    orders: int = 0,
    device: str = "cpu",
    fresh: bool = False,
    predictions: bool = False,
) -> Grid:
    check_device(device)
    grid, metrics = Grid(), _metric_keys()
    waiting: list[tuple[Lock, Run, Path]] = []
    for lock in locks:
        for run in _runs(lock, entries, metrics, seeds, orders, device, workers.in_process):
            path = result_path(out, run.board, run.entry.info(lock), run.seed, run.order)
            result = _reusable(path, run)
            if predictions and not belong_to(predictions_path(path), result):
                result = None
            if result and not fresh:
                grid.results.append(result)
            else:
                waiting.append((lock, replace(run, predictions=predictions), path))
    _note_missing_metrics(grid.results, metrics)
    if not waiting:
        return grid
    out.mkdir(parents=True, exist_ok=True)
    waiting.sort(key=lambda each: -_cost(each[0], each[1].entry))
    plugins = dict.fromkeys(
        spec for _, run, _ in waiting for spec in (run.entry.spec, run.protocol)
    )
    workers.preload([*plugins, *metrics], RUN_MODULES)
    scenarios: dict[str, Scenario] = {}
    for lock, run, _ in waiting:
        if run.board.fingerprint not in scenarios:
            scenarios[run.board.fingerprint] = load(lock)
            share(workers, run.board.fingerprint, scenarios[run.board.fingerprint])
    jobs = [Job(execute, (run,), run.board.fingerprint) for _, run, _ in waiting]
    with progress(
        f"{len(jobs)} runs, {len(grid.results)} reused", len(jobs), workers.in_process
    ) as advance:
        for index, answer in workers.run(jobs):
            _, run, path = waiting[index]
            if isinstance(answer, Failure):
                grid.failures[_title(run)] = _kept(answer, path)
            else:
                result, columns = answer
                if predictions:
                    scenario = scenarios[run.board.fingerprint]
                    write_predictions(predictions_path(path), result, scenario, columns)
                _set_aside_if_unreadable(path)
                result.write(path)
                grid.results.append(result)
            advance(1)
    return grid


def share(workers: Workers, key: str, scenario: Scenario) -> None:
    if workers.remote:
        scenario = replace(scenario, store=scenario.store.in_memory())
    workers.share(key, scenario)


def raise_failures(failures: Mapping[str, Failure]) -> None:
    """One line for each strategy and cause, if anything failed."""
    causes: dict[tuple[str, str], list[str]] = {}
    for name, failure in sorted(failures.items()):
        causes.setdefault((name.split()[0], failure.message.split("\n")[0]), []).append(name)
    lines = []
    for first, *others in causes.values():
        more = f" (and {len(others)} more)" if others else ""
        lines.append(f"{first}{more} failed: {failures[first].message}")
    if not lines:
        return
    kind = UserError if all(failure.by_user for failure in failures.values()) else RunError
    error = kind("\n".join(lines))
    for first, *_ in causes.values():  # Python shows notes, and the command line does not.
        if failures[first].traceback:
            error.add_note(f"\n{first}:\n{failures[first].traceback}")
    raise error


def _metric_keys() -> dict[MetricSpec, str]:
    specs = metric_specs()
    code = {spec.module.partition(".")[0]: spec for spec in specs}
    keys = {package: code_key(replace(spec, target=package)) for package, spec in code.items()}
    return {spec: digest(repr(spec), keys[spec.module.partition(".")[0]])[:16] for spec in specs}


def _runs(
    lock: Lock,
    entries: Sequence[Entry],
    metrics: dict[MetricSpec, str],
    seeds: int,
    orders: int,
    device: str,
    debug: bool,
) -> list[Run]:
    board = lock.scenario.in_orders(orders)
    if orders and lock.has_one_order:
        raise UserError(f"{board.name} is a timeline, so --orders cannot shuffle it.")
    protocol, rows = registry.find(ProtocolSpec, board.protocol), scenario_key(lock)
    absent: dict[str, dict[str, None]] = {}
    runs = []
    for entry in entries:
        if need := lock.refusal(entry.spec):
            absent.setdefault(need, {})[entry.spec.name] = None
            continue
        info = entry.info(lock).model_dump()
        key = digest(rows, orders, entry.code, repr(entry.spec), info, versions(), device, debug)
        for seed, order in product(range(seeds), range(1, orders + 1) or [0]):
            runs.append(Run(board, protocol, entry, metrics, seed, order, device, key, debug=debug))
    for need, names in absent.items():
        note(f"{', '.join(names)} sit out {board.name}, which needs {need}.")
    return runs


def _reusable(path: Path, run: Run) -> Result | None:
    """The stored result, with any new metric that follows from its counts."""
    result = Result.cached(path)
    if not result or (result.key, result.seed, result.order) != (run.key, run.seed, run.order):
        return None
    if any(result.metric_keys.get(spec.name, key) != key for spec, key in run.metrics.items()):
        return None
    new = [spec for spec in run.metrics if spec.name not in result.metric_keys]
    if counted := [spec for spec in new if spec.reads in ("counts", "confusion")]:
        cells, scores = from_counts(result.tally, counted)
        result.cells.update({name: listed(each) for name, each in cells.items()})
        result.scores.update(scores)
        result.metric_keys.update({spec.name: run.metrics[spec] for spec in counted})
        result.write(path)
    return result if metric_of(run.board.rank_by) in result.metric_keys else None


def _note_missing_metrics(reused: Sequence[Result], metrics: Mapping[MetricSpec, str]) -> None:
    missing = Counter(s.name for s in metrics for each in reused if s.name not in each.metric_keys)
    for name, count in missing.items():
        note(f"{count} reused runs were made before the metric {name}. --fresh measures it.")


def _cost(lock: Lock, entry: Entry) -> int:
    """A guess at the time, for starting the longest runs first."""
    sizes = lock.task_sizes
    rows = sum(sizes) + len(sizes) * entry.info(lock).stored_rows
    return rows * len(lock.features)


def _title(run: Run) -> str:
    order = f", order {run.order}" if run.order else ""
    changed = "".join(f" {key}={value}" for key, value in run.entry.signature.changed.items())
    return f"{run.entry.spec.name}{changed} on {run.board.name}, seed {run.seed}{order}"


def _kept(failure: Failure, path: Path) -> Failure:
    """The failure, once its traceback is in a file. The name's digest keeps earlier ones."""
    if not failure.traceback or failure.by_user:
        return failure
    path = path.with_suffix(f".failed-{digest(failure.traceback)[:8]}.txt")
    if not path.exists():
        write_text(path, failure.traceback)
    where = f"The whole traceback is in {path}, and --debug stops at it in a debugger."
    return replace(failure, message=f"{failure.message}\n  {where}")


def _set_aside_if_unreadable(path: Path) -> None:
    """A result that fails its checksum may have been edited, so it is not overwritten."""
    if path.is_file() and not Result.cached(path):
        mark = hashlib.sha256(path.read_bytes()).hexdigest()[:8]
        path.replace(path.with_suffix(f".unreadable-{mark}.txt"))
