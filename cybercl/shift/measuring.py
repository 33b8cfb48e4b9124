"""What shift metrics are given, and the jobs that call them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

from cybercl.contracts import Floats, Integers, Setup
from cybercl.errors import RunError
from cybercl.parameters import keywords, resolve
from cybercl.specs import ShiftMetricSpec

Pair = tuple[int, int]
"""Two tasks. ``(i, FLOOR)`` stands for the two disjoint samples of task i."""
FLOOR = -1


@dataclass(frozen=True, eq=False)
class ShiftSample:
    """Two or more rows of one task, read-only."""

    x: Floats
    y: Integers
    """Each row's label as a number. In a scenario, 0 is benign and each attack type has its own."""


class ShiftModel(Protocol):
    """Fitted by ``Class(sample, setup, **settings)``. It needs no base class."""

    def fit_scores(self, sample: ShiftSample) -> dict[str, float]:
        """How well it fits unseen rows of its task: 1 is perfect, 0 as good as a constant."""


@dataclass(frozen=True, eq=False)
class Samples:
    """All that the jobs need of a scenario. A task with too few rows is left out."""

    whole: dict[int, ShiftSample]
    halves: dict[int, tuple[ShiftSample, ShiftSample]]
    setup: Setup

    def pair(self, i: int, j: int) -> tuple[ShiftSample, ShiftSample]:
        first, second = self.halves[i] if j == FLOOR else (self.whole[i], self.whole[j])
        for array in first.x, first.y, second.x, second.y:
            array.flags.writeable = False
        return first, second


@dataclass(frozen=True)
class Measured:
    values: dict[str, dict[Pair, float]]
    """By the metric's name."""
    fit: dict[int, dict[str, float]]


def model_spec(spec: ShiftMetricSpec) -> ShiftMetricSpec:
    """The spec of the metric's model, or the metric's own where it has none."""
    return replace(spec, target=spec.model or spec.target)


def _bound(spec: ShiftMetricSpec, given: Mapping[str, Any]) -> partial[Any]:
    code = spec.load()
    own = {key: value for key, value in given.items() if key in keywords(code)}
    return partial(code, **resolve(code, own, repr(spec.name)))


def settings_of(spec: ShiftMetricSpec, given: Mapping[str, Any]) -> dict[str, Any]:
    """Every setting of the metric and its model. Keys that neither has are passed over."""
    return _bound(spec, given).keywords | _bound(model_spec(spec), given).keywords


def _number(function: Callable[..., Any], *arguments: object) -> float:
    if math.isinf(value := float(function(*arguments))):
        raise RunError("it gave an infinite value")
    return value


def measure_pairs(
    samples: Samples, spec: ShiftMetricSpec, given: Mapping[str, Any], pairs: Sequence[Pair]
) -> Measured:
    function = _bound(spec, given)
    return Measured({spec.name: {p: _number(function, *samples.pair(*p)) for p in pairs}}, {})


def measure_from(
    samples: Samples, specs: Sequence[ShiftMetricSpec], given: Mapping[str, Any], task: int
) -> Measured:
    """Fits one task's model, which the metrics share, and puts every task through it."""
    build = _bound(model_spec(specs[0]), given)
    own, _ = samples.pair(task, task)
    model: ShiftModel = build(own, samples.setup)
    cases = {(task, other): (model, samples.pair(task, other)[1]) for other in samples.whole}
    fit = {}
    if task in samples.halves:
        first, second = samples.pair(task, FLOOR)
        # Where the task had no rows to spare, a second model is fitted to half of it.
        model = model if first is own else build(first, samples.setup)
        cases[task, FLOOR] = model, second
        fit[task] = {name: float(score) for name, score in model.fit_scores(second).items()}
    functions = {spec.name: _bound(spec, given) for spec in specs}
    values = {
        name: {pair: _number(function, *case) for pair, case in cases.items()}
        for name, function in functions.items()
    }
    return Measured(values, fit)


def measure_two(
    spec: ShiftMetricSpec, given: Mapping[str, Any], a: ShiftSample, b: ShiftSample, setup: Setup
) -> float:
    function = _bound(spec, given)
    if not spec.model:
        return _number(function, a, b)
    build = _bound(model_spec(spec), given)
    return (_number(function, build(a, setup), b) + _number(function, build(b, setup), a)) / 2
