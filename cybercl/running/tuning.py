"""Hyperparameter search with Optuna: equally many trials for all, on rows that are never scored."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution

from cybercl import registry
from cybercl.errors import UserError
from cybercl.locking import exclusively
from cybercl.parameters import as_json, check_device
from cybercl.progress import note, progress
from cybercl.running.entries import CHOICE, RUN_MODULES, Entry
from cybercl.running.grid import share
from cybercl.running.parameter_file import Attempt, ParameterFile, Tuned
from cybercl.running.run import Run, execute
from cybercl.running.settings import Range
from cybercl.scenarios.loading import load
from cybercl.scenarios.lock import Lock
from cybercl.scenarios.scenario import Scenario
from cybercl.score_names import higher_is_better, metric_of
from cybercl.specs import MetricSpec, ProtocolSpec
from cybercl.storage import digest
from cybercl.workers.jobs import Failure, Job, Workers

ROUND = 4
"""Trials proposed at once. It is fixed, so that the search does not depend on --jobs."""
RANDOM_TRIALS = 8

Proposal = tuple[Entry, dict[str, float]]


def search(
    locks: Sequence[Lock],
    entries: Sequence[Entry],
    workers: Workers,
    path: Path,
    *,
    trials: int,
    seeds: int,
    device: str = "cpu",
) -> tuple[ParameterFile, dict[str, Failure]]:
    """Searches until every entry has had its trials. The file is saved after each round."""
    check_device(device)
    entries = _tunable(entries, locks)
    runs = {
        entry.spec.name: [
            _run(lock, entry, seed, device)
            for lock, seed in product(locks, range(seeds))
            if lock.admits(entry.spec)
        ]
        for entry in entries
    }
    # A second search into the same file waits, and then adds to what the first has left.
    with exclusively(path.with_name(f".{path.name}.lock")):
        saved = _resumed(path, locks, seeds, entries, device)
        every = [run for own in runs.values() for run in own]
        plugins = [spec for run in every for spec in (run.entry.spec, run.protocol, *run.metrics)]
        workers.preload(dict.fromkeys(plugins), RUN_MODULES)
        for lock in locks:
            share(workers, f"tuning {lock.scenario.fingerprint}", load(lock).for_tuning())
        failures: dict[str, Failure] = {}
        left = sum(max(trials - saved.strategies[name].trials, 0) for name in runs)
        with progress(f"{left} trials", left) as advance:
            while proposals := _proposals(entries, saved, trials):
                answers = _try(proposals, runs, workers, advance)
                for (entry, values), scores in zip(proposals, answers, strict=True):
                    name, so_far = entry.spec.name, saved.strategies[entry.spec.name]
                    if failed := [score for score in scores if isinstance(score, Failure)]:
                        failures[name] = failed[0]
                        note(f"A trial of {name} failed: {failed[0].message}")
                    score = None if failed else round(fmean(scores), 6)
                    history = [*so_far.history, Attempt(values=values, score=score)]
                    saved.strategies[name] = Tuned.best_of(history, _fixed(entry), so_far.key)
                saved.write(path)
    never = Failure("no trial gave a score")
    hopeless = [name for name in runs if saved.strategies[name].score is None]
    return saved, {name: failures.get(name, never) for name in hopeless}


def _tunable(entries: Sequence[Entry], locks: Sequence[Lock]) -> list[Entry]:
    found = []
    for entry in entries:
        if _space(entry) and any(lock.admits(entry.spec) for lock in locks):
            found.append(entry)
        else:
            note(f"{entry.spec.name} has nothing to tune here.")
    if not found:
        raise UserError(
            "Nothing can be tuned. A strategy declares a range on a parameter, such as "
            "`rate: Annotated[float, cybercl.Tune(0.001, 1, log=True)] = 0.1`."
        )
    return found


def _run(lock: Lock, entry: Entry, seed: int, device: str) -> Run:
    board = lock.scenario
    metrics = {registry.find(MetricSpec, metric_of(board.rank_by)): ""}
    return Run(board, registry.find(ProtocolSpec, board.protocol), entry, metrics, seed, 0, device)


def _resumed(
    path: Path, locks: Sequence[Lock], seeds: int, entries: Sequence[Entry], device: str
) -> ParameterFile:
    """What the file holds, or a new search, with a place for each entry."""
    titles = {lock.scenario.title: lock.scenario.fingerprint for lock in locks}
    saved = ParameterFile(scenarios=titles, seeds=seeds, strategies={})
    if path.exists():
        saved = ParameterFile.read(path)
    if (saved.scenarios, saved.seeds) != (titles, seeds):
        raise UserError(
            f"{path} holds a search on {', '.join(saved.scenarios)} with --seeds {saved.seeds}. "
            "Repeat those options to resume it, or give another --out."
        )
    for entry in entries:
        name, key = entry.spec.name, digest(entry.code, _fixed(entry), device)
        if saved.strategies.setdefault(name, Tuned.best_of([], {}, key)).key != key:
            raise UserError(
                f"{path} holds a search for {name} with other code or settings. "
                "Give another --out, or remove the file."
            )
    return saved


def _fixed(entry: Entry) -> dict[str, Any]:
    fixed: dict[str, Any] = as_json(entry.settings)
    if entry.choice:
        fixed[CHOICE] = entry.choice
    return fixed


def _proposals(entries: Sequence[Entry], saved: ParameterFile, trials: int) -> list[Proposal]:
    return [
        (entry, values)
        for entry in entries
        for values in _propose(entry, saved.strategies[entry.spec.name].history, trials)
    ]


def _try(
    proposals: Sequence[Proposal],
    runs: Mapping[str, Sequence[Run]],
    workers: Workers,
    advance: Callable[[float], None],
) -> list[list[Any]]:
    """For each proposal, each of its runs' score or ``Failure``."""
    jobs, owners = [], []
    for number, (entry, values) in enumerate(proposals):
        tried = replace(entry, settings=entry.settings | values)
        for run in runs[entry.spec.name]:
            jobs.append(
                Job(_score, (replace(run, entry=tried),), f"tuning {run.board.fingerprint}")
            )
            owners.append(number)
    answers: list[list[Any]] = [[] for _ in proposals]
    for index, answer in workers.run(jobs):
        if isinstance(answer, Failure) and answer.by_user:
            raise UserError(answer.message)
        answers[owners[index]].append(answer)
        advance(1 / len(runs[proposals[owners[index]][0].spec.name]))
    return answers


def _score(scenario: Scenario, run: Run) -> float:
    score, scores = run.board.rank_by, execute(scenario, run)[0].scores
    if score not in scores:
        raise UserError(f"{run.board.name} has too few attacks among its tuning rows for {score}.")
    return scores[score] if higher_is_better(score) else -scores[score]


def _space(entry: Entry) -> dict[str, BaseDistribution]:
    def distribution(span: Range) -> BaseDistribution:
        if span.whole:
            return IntDistribution(int(span.low), int(span.high), log=span.log)
        return FloatDistribution(span.low, span.high, log=span.log)

    spans = entry.signature.space.items()
    return {name: distribution(span) for name, span in spans if name not in entry.settings}


def _propose(entry: Entry, history: list[Attempt], trials: int) -> list[dict[str, float]]:
    """The rest of the current round. It depends only on the finished rounds, so it can resume."""
    start, space = len(history) // ROUND * ROUND, _space(entry)
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(seed=start, n_startup_trials=RANDOM_TRIALS)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.add_trials(
        optuna.trial.create_trial(params=each.values, distributions=space, value=each.score)
        for each in history[:start]
        if each.score is not None
    )
    asked = [study.ask(space).params for _ in range(min(ROUND, trials - start))]
    spans = entry.signature.space
    rounded = [{name: _rounded(v, spans[name]) for name, v in each.items()} for each in asked]
    return rounded[len(history) - start :]


def _rounded(value: float, span: Range) -> float:
    """Three significant digits, so that the value can be typed."""
    return value if span.whole else min(max(float(f"{value:.3g}"), span.low), span.high)
