"""What shift metrics are given, and the jobs that call them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

import numpy as np

from cybercl.contracts import Floats, Integers, Setup
from cybercl.errors import RunError
from cybercl.parameters import keywords, resolve
from cybercl.scenarios.scenario import Scenario
from cybercl.specs import ShiftMetricSpec

Pair = tuple[int, int]
"""Two tasks. ``(i, FLOOR)`` stands for the two disjoint samples of task i."""
FLOOR = -1
SEED = 0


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
    """Each task's sample, as positions, so that a long stream is never in memory at once.

    A task with too few rows is left out.
    """

    scenario: Scenario
    whole: dict[int, Integers]
    halves: dict[int, tuple[Integers, Integers]]
    columns: Integers
    device: str

    def at(self, positions: Integers, as_learnt: bool = False) -> ShiftSample:
        scenario = self.scenario
        y = scenario.store.label[positions].astype(np.int64)
        if as_learnt:
            x, y = scenario.features_of(positions).astype(np.float64), scenario.class_of_label[y]
        else:
            x = scenario.min_max(positions)
        x = x.take(self.columns, axis=1)
        x.flags.writeable = y.flags.writeable = False
        return ShiftSample(x, y)

    def pair(self, i: int, j: int, as_learnt: bool = False) -> tuple[ShiftSample, ShiftSample]:
        rows, others = self.halves[i] if j == FLOOR else (self.whole[i], self.whole[j])
        first = self.at(rows, as_learnt)
        return first, first if i == j else self.at(others, as_learnt)

    def setup(self, as_learnt: bool) -> Setup:
        classes = self.scenario.classes if as_learnt else self.scenario.store.labels
        return Setup(len(self.columns), len(classes), SEED, self.device)


@dataclass(frozen=True)
class PairValues:
    """What one job found."""

    values: dict[str, dict[Pair, float]]
    """By the metric's name."""
    fit: dict[int, dict[str, float]]
    """The fit scores of a task's model."""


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


def _number(value: Any) -> float:
    if math.isinf(value):
        raise RunError("it gave an infinite value")
    return float(value)


def measure_pairs(
    samples: Samples, spec: ShiftMetricSpec, given: Mapping[str, Any], pairs: Sequence[Pair]
) -> PairValues:
    function = _bound(spec, given)
    values = {pair: _number(function(*samples.pair(*pair, spec.as_learnt))) for pair in pairs}
    return PairValues({spec.name: values}, {})


def measure_from(
    samples: Samples,
    specs: Sequence[ShiftMetricSpec],
    given: Mapping[str, Any],
    task: int,
    others: Sequence[int],
) -> PairValues:
    """Fits one task's model, which the metrics share, and puts other tasks through it."""
    build, as_learnt = _bound(model_spec(specs[0]), given), specs[0].as_learnt
    setup = samples.setup(as_learnt)
    functions = {spec.name: _bound(spec, given) for spec in specs}
    found = PairValues({name: {} for name in functions}, {})

    def measure(other: int, model: ShiftModel, sample: ShiftSample) -> None:
        for name, function in functions.items():
            found.values[name][task, other] = _number(function(model, sample))

    model = build(samples.at(samples.whole[task], as_learnt), setup)
    for other in others:
        measure(other, model, samples.at(samples.whole[other], as_learnt))
    if task in samples.halves:
        first, second = samples.pair(task, FLOOR, as_learnt)
        # Where the task had no rows to spare, a second model is fitted to half of it.
        if len(first.x) < len(samples.whole[task]):
            model = build(first, setup)
        measure(FLOOR, model, second)
        found.fit[task] = {name: float(score) for name, score in model.fit_scores(second).items()}
    return found


def measure_sequence(
    samples: Samples, spec: ShiftMetricSpec, given: Mapping[str, Any], order: Sequence[int]
) -> PairValues:
    """Of each task on those that come before it in this order."""
    sequence = [samples.at(samples.whole[task], spec.as_learnt) for task in order]
    matrix = _bound(spec, given)(sequence, samples.setup(spec.as_learnt))
    cells = np.transpose(np.tril_indices(len(order)))
    return PairValues(
        {spec.name: {(order[i], order[j]): _number(matrix[i][j]) for i, j in cells}}, {}
    )


def measure_sequence_floors(
    samples: Samples, spec: ShiftMetricSpec, given: Mapping[str, Any]
) -> PairValues:
    function, setup = _bound(spec, given), samples.setup(spec.as_learnt)
    floors = {
        (task, FLOOR): _number(function([*samples.pair(task, FLOOR, spec.as_learnt)], setup)[1][0])
        for task in samples.halves
    }
    return PairValues({spec.name: floors}, {})


def measure_two(
    spec: ShiftMetricSpec, given: Mapping[str, Any], a: ShiftSample, b: ShiftSample, setup: Setup
) -> float:
    function = _bound(spec, given)

    def of(first: ShiftSample, second: ShiftSample) -> float:
        if spec.sequential:
            return _number(function([second, first], setup)[1][0])
        if spec.model:
            return _number(function(_bound(model_spec(spec), given)(first, setup), second))
        return _number(function(first, second))

    averaged = (spec.sequential or spec.model) and not spec.directed
    return (of(a, b) + of(b, a)) / 2 if averaged else of(a, b)
