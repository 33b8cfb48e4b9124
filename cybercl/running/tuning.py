"""Hyperparameter search with Optuna: equally many trials for all, on training-side rows."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution

from cybercl import registry
from cybercl.errors import UserError
from cybercl.parameters import as_json
from cybercl.progress import note, progress
from cybercl.running.entries import ENGINE, Entry, Range
from cybercl.running.scoring import higher_is_better
from cybercl.running.trial import Trial, run_trial
from cybercl.running.tuned import Attempt, ParameterFile, Tuned
from cybercl.scenarios.frozen import Frozen
from cybercl.scenarios.loading import Locked
from cybercl.specs import MetricSpec
from cybercl.storage import digest
from cybercl.workers.jobs import Failure, Job, Workers

ROUND = 4
"""Trials proposed at once. It is fixed, so that the search does not depend on --jobs."""
RANDOM_TRIALS = 8


def search(
    scenarios: Sequence[Locked],
    entries: Sequence[Entry],
    workers: Workers,
    path: Path,
    *,
    trials: int,
    seeds: int,
    device: str = "cpu",
) -> tuple[ParameterFile, dict[str, Failure]]:
    """Searches until every entry has had its trials. The file is saved after each round."""
    titles = {each.lock.scenario.title: each.lock.scenario.fingerprint for each in scenarios}
    saved = ParameterFile(scenarios=titles, seeds=seeds, strategies={})
    if path.exists():
        saved = ParameterFile.read(path)
    if (saved.scenarios, saved.seeds) != (titles, seeds):
        raise UserError(
            f"{path} holds a search on {', '.join(saved.scenarios)} with --seeds {saved.seeds}. "
            "Repeat those options to resume it, or give another --out."
        )
    entries = list(_tunable(entries, scenarios))
    for entry in entries:
        name, key = entry.spec.name, digest(entry.code, as_json(entry.settings), device)
        if saved.strategies.setdefault(name, Tuned.best_of([], {}, key)).key != key:
            raise UserError(
                f"{path} holds a search for {name} with other code or settings. "
                "Give another --out, or remove the file."
            )
    metrics = [registry.find(MetricSpec, each.lock.scenario.rank_by) for each in scenarios]
    workers.preload([*(entry.spec for entry in entries), *metrics], ENGINE)
    for index, locked in enumerate(scenarios):
        workers.share(f"tuning {index}", locked.load().for_tuning())
    failures: dict[str, Failure] = {}
    left = sum(max(trials - saved.strategies[entry.spec.name].trials, 0) for entry in entries)
    with progress(f"{left} trials", left) as advance:
        while proposals := [
            (entry, values)
            for entry in entries
            for values in _propose(entry, saved.strategies[entry.spec.name].history, trials)
        ]:
            jobs, owners = [], []
            for number, (entry, values) in enumerate(proposals):
                for index, seed in product(range(len(scenarios)), range(seeds)):
                    if scenarios[index].lock.admits(entry.spec):
                        settings = entry.settings | values
                        trial = Trial(entry.spec, settings, [metrics[index]], seed, device=device)
                        sign = 1 if higher_is_better(metrics[index].name) else -1
                        jobs.append(Job(_score, (trial, sign), f"tuning {index}"))
                        owners.append(number)
            answers: list[list[Any]] = [[] for _ in proposals]
            for index, answer in workers.run(jobs):
                if isinstance(answer, Failure) and answer.by_user:
                    raise UserError(answer.message)
                answers[owners[index]].append(answer)
                advance(1 / owners.count(owners[index]))
            for (entry, values), scores in zip(proposals, answers, strict=True):
                name, so_far = entry.spec.name, saved.strategies[entry.spec.name]
                if failed := [score for score in scores if isinstance(score, Failure)]:
                    failures[name] = failed[0]
                    note(f"A trial of {name} failed: {failed[0].message}")
                attempt = Attempt(values=values, score=None if failed else round(fmean(scores), 6))
                history = [*so_far.history, attempt]
                saved.strategies[name] = Tuned.best_of(history, as_json(entry.settings), so_far.key)
            saved.write(path)
    never = Failure("no trial gave a score")
    hopeless = [e.spec.name for e in entries if saved.strategies[e.spec.name].score is None]
    return saved, {name: failures.get(name, never) for name in hopeless}


def _tunable(entries: Sequence[Entry], scenarios: Sequence[Locked]) -> Iterator[Entry]:
    found = False
    for entry in entries:
        if _space(entry) and any(each.lock.admits(entry.spec) for each in scenarios):
            found = True
            yield entry
        else:
            note(f"{entry.spec.name} has nothing to tune here.")
    if not found:
        raise UserError(
            "Nothing can be tuned. A strategy declares a range on a parameter, such as "
            "`rate: Annotated[float, cybercl.Tune(0.001, 1, log=True)] = 0.1`."
        )


def _score(frozen: Frozen, trial: Trial, sign: int) -> float:
    scores = run_trial(frozen, trial).scores
    if trial.metrics[0].name not in scores:
        raise UserError(f"{frozen.info.name} has too few training-side attacks to tune on.")
    return sign * scores[trial.metrics[0].name]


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
