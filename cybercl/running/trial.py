"""One run: a strategy learns a replicate task by task, and is tested after each."""

import random
import re
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import cloudpickle
import numpy as np

from cybercl.contracts import Floats, Setup, Strategy
from cybercl.errors import RunError, UserError
from cybercl.parameters import resolve
from cybercl.running.record import Tally, machine
from cybercl.running.scoring import Matrices, Scoresheet
from cybercl.scenarios.frozen import Frozen
from cybercl.scenarios.hashing import shuffled
from cybercl.specs import MetricSpec, StrategySpec


@dataclass(frozen=True)
class Trial:
    spec: StrategySpec
    settings: Mapping[str, Any]
    metrics: Sequence[MetricSpec]
    seed: int
    order: int = 0
    device: str = "cpu"

    def __post_init__(self) -> None:
        if not re.fullmatch(r"cpu|cuda(:\d+)?", self.device):
            raise UserError.unknown("device", self.device, ["cpu", "cuda"])


@dataclass(frozen=True)
class Measured:
    seconds: float
    state_bytes: int | None
    machine: dict[str, str]
    tally: Tally
    matrices: Matrices
    scores: dict[str, float]


def run_trial(frozen: Frozen, trial: Trial) -> Measured:
    scenario = frozen.draw(trial.seed, trial.order)
    classes = len(scenario.classes)
    sheet = Scoresheet(scenario.truth, classes, trial.metrics)
    # Test rows come mixed, so that a row's place does not tell its task.
    ends = np.cumsum([len(task.y) for task in scenario.test])
    mixing = shuffled(np.arange(ends[-1]), trial.seed, "mixed")
    unmixing = np.argsort(mixing)
    mixed = np.concatenate([task.x for task in scenario.test])[mixing]
    mixed.flags.writeable = False

    build = trial.spec.load()
    values = resolve(build, trial.settings, repr(trial.spec.name))
    setup = Setup(len(scenario.features), classes, trial.seed, trial.device)
    started = time.perf_counter()
    strategy = new_strategy(build, setup, {name: values[name] for name in trial.settings})
    for task in scenario.train:
        strategy.learn(task)
        if trial.spec.task_aware:
            seen = scenario.test[: task.index + 1]
            answers = [checked(strategy.predict(t.x, t.index), len(t.y), classes) for t in seen]
            paused = time.perf_counter()
        else:
            answer = strategy.predict(mixed, None)
            paused = time.perf_counter()
            answers = np.split(checked(answer, len(mixed), classes).take(unmixing, 0), ends[:-1])
        for index, probabilities in enumerate(answers):
            sheet.add(task.index + 1, index, probabilities)
        started += time.perf_counter() - paused
    seconds = time.perf_counter() - started
    return Measured(seconds, state_bytes(strategy), machine(), *sheet.finish())


def new_strategy(
    build: Callable[..., Strategy], setup: Setup, given: Mapping[str, Any]
) -> Strategy:
    # For strategies that draw from the global generators.
    random.seed(setup.seed)
    np.random.seed(setup.seed)  # noqa: NPY002
    return build(setup, **given)


def checked(probabilities: Any, rows: int, classes: int) -> Floats:
    """The answer of ``predict`` as an array, if it is a probability for each row and class."""
    try:
        values = np.array(probabilities, np.float64)
    except (TypeError, ValueError, RuntimeError) as error:
        raise RunError(f"predict must return an array of numbers: {error}") from error
    if values.shape != (rows, classes):
        raise RunError(
            f"predict must return probabilities of shape (rows, classes) = {(rows, classes)}, "
            f"and returned {values.shape}."
        )
    if not (values.min() >= 0 and values.max() <= 1 + 1e-6):
        raise RunError(
            "predict must return probabilities between 0 and 1, and returned values from "
            f"{values.min():g} to {values.max():g}."
        )
    sums = values @ np.ones(classes)
    if abs(worst := sums[np.abs(sums - 1).argmax()] - 1) > 1e-3:
        raise RunError(f"predict must return probabilities that sum to 1, not to {worst + 1:g}.")
    return values


def state_bytes(strategy: Strategy) -> int | None:
    try:
        return len(cloudpickle.dumps(strategy))
    except Exception:
        return None


def rows_allowed(
    spec: StrategySpec, parameters: Mapping[str, Any], task_sizes: Sequence[int]
) -> int:
    """How many training rows the spec declares that the strategy keeps."""
    named = {**parameters, "all": sum(task_sizes), "task": max(task_sizes)}
    rows = spec.stored_rows if isinstance(spec.stored_rows, int) else named.get(spec.stored_rows)
    if not isinstance(rows, int):
        raise UserError(
            f"{spec.name!r} declares stored_rows={spec.stored_rows!r}. It must be a number, "
            '"all", "task", or the name of a whole-numbered parameter.'
        )
    return min(rows, sum(task_sizes))
