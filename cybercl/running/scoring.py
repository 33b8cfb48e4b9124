"""From predictions to counts, each metric's value in each cell, and scores."""

import math
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from cybercl.contracts import Cell, Counts, Floats, History, Integers, Outcome, Truth
from cybercl.errors import RunError
from cybercl.running.learner import Prediction
from cybercl.running.result import Tally
from cybercl.running.summaries import summarise
from cybercl.scenarios.scenario import Rows
from cybercl.score_names import metric_of
from cybercl.specs import MetricSpec

MOST_KEYS = 40
"""Over periods, a breakdown keeps the keys that occur in the most of them."""

Cells = dict[str, Floats]
"""By metric, its value in each cell. NaN is unmeasured."""


def outcome_of(truth: Truth, probabilities: Floats) -> Outcome:
    # The sum is 1 − P(benign) without the cancellation that would tie all small scores.
    score = probabilities[:, 1] if probabilities.shape[1] == 2 else probabilities[:, 1:].sum(1)
    return Outcome(truth, probabilities, score, score > 0.5)


class Scoresheet:
    """Takes the predictions as they come, so that none has to be kept."""

    def __init__(self, tasks: int, classes: int, specs: Sequence[MetricSpec]) -> None:
        self._classes, self._specs = classes, specs
        self._by_rows = [_Guarded(spec) for spec in specs if spec.reads == "rows"]
        self._attacks, self._benign = [0] * tasks, [0] * tasks
        self._places: list[tuple[int, int]] = []
        self._caught: list[int] = []
        self._alarms: list[int] = []
        self._named: dict[int, tuple[Integers, Integers]] = {}
        self._in_time = True
        self._history: list[Cell] = []
        self._earlier: frozenset[str] = frozenset()
        self._values: dict[str, dict[int, float]] = defaultdict(dict)
        self._untrained: dict[str, dict[int, float]] = defaultdict(dict)

    def add(self, prediction: Prediction) -> None:
        truth, task = prediction.rows.truth, prediction.rows.task
        attacks = int(np.count_nonzero(truth.attack))
        totals, before = (
            (attacks, len(truth.y) - attacks),
            (self._attacks[task], self._benign[task]),
        )
        if any(before) and before != totals:
            raise RunError(f"The protocol must score the same rows of task {task + 1} each time.")
        self._attacks[task], self._benign[task] = totals
        if not any(before):
            nothing = np.zeros_like(prediction.probabilities)
            nothing[:, 0] = 1
            for name, value in self._measure(outcome_of(truth, nothing), totals).items():
                self._untrained[name][task] = value
        outcome = outcome_of(truth, prediction.probabilities)
        for name, value in self._measure(outcome, totals).items():
            self._values[name][len(self._places)] = value
        self._places.append((prediction.learnt, task))
        self._caught.append(int(np.count_nonzero(outcome.flagged & truth.attack)))
        self._alarms.append(int(np.count_nonzero(outcome.flagged)) - self._caught[-1])
        if self._classes > 2:
            pairs = truth.y * self._classes + outcome.probabilities.argmax(1)
            self._named[task] = np.unique(pairs, return_counts=True)
        self._in_time = self._in_time and prediction.learnt < task
        if self._in_time:
            if not self._history:
                self._earlier = _attack_types_before(prediction.rows)
            types = truth.attack_types
            rows = {name: len(each) for name, each in types.items()}
            caught = {name: int(outcome.flagged[each].sum()) for name, each in types.items()}
            self._history.append(Cell(task, rows, caught, prediction.labelled))

    def finish(self, labels: int = 0) -> tuple[Tally, Cells, dict[str, float]]:
        """``labels`` is how many the strategy was given after its first lesson."""
        if not self._places:
            raise RunError("The protocol scored nothing.")
        tally = self._tally()
        cells, scores = from_counts(tally, self._specs)
        working = {each.spec.name: each.spec for each in self._by_rows if not each.broken}
        for name in self._kept_names(tally.in_time):
            if spec := working.get(metric_of(name)):
                cells[name] = _dense(self._values[name], len(self._places))
                untrained = _dense(self._untrained[name], len(self._attacks))
                scores |= _scores(name, spec, tally, cells[name], untrained)
        for spec in self._specs:
            if spec.reads == "history" and tally.in_time:
                value = _Guarded(spec)(History(self._history, self._earlier, labels))
                if value is not None:
                    scores[spec.name] = round(float(_finite(value)), 10)
        return tally, cells, scores

    def _measure(self, outcome: Outcome, totals: tuple[int, int]) -> dict[str, float]:
        found: dict[str, float] = {}
        for metric in self._by_rows:
            spec = metric.spec
            if not (spec.measures(*totals) and outcome.truth.has(spec.needs)):
                continue
            value = metric(outcome)
            if isinstance(value, dict):
                found |= {f"{spec.name}/{key}": number for key, number in value.items()}
            elif value is not None:
                found[spec.name] = value
        return {name: value if math.isfinite(value) else 0 for name, value in found.items()}

    def _tally(self) -> Tally:
        confusion = np.zeros(self._classes**2, np.int64)
        for pairs, counts in self._named.values():
            confusion[pairs] += counts
        return Tally.model_construct(
            attacks=self._attacks,
            benign=self._benign,
            learnt=[learnt for learnt, _ in self._places],
            tested=[tested for _, tested in self._places],
            caught=self._caught,
            false_alarms=self._alarms,
            confusion=confusion.reshape(self._classes, -1).tolist() if self._named else None,
        )

    def _kept_names(self, in_time: bool) -> list[str]:
        if not in_time:
            return list(self._values)
        kept, keys = set(), Counter[str]()
        for name in sorted(self._values, key=lambda name: (-len(self._values[name]), name)):
            keys[metric_of(name)] += 1
            if keys[metric_of(name)] <= MOST_KEYS:
                kept.add(name)
        return [name for name in self._values if name in kept]


def from_counts(tally: Tally, specs: Sequence[MetricSpec]) -> tuple[Cells, dict[str, float]]:
    """The cells and scores of every metric that follows from the counts."""
    cells, tasks = len(tally.tested), len(tally.attacks)
    # One call covers the cells, then the always-benign model on each task, then the sums.
    tested = np.array([*tally.tested, *range(tasks)])
    columns = []
    for flagged, totals in ((tally.caught, tally.attacks), (tally.false_alarms, tally.benign)):
        pair = np.array([[*flagged, *[0] * tasks], np.take(totals, tested)], float)
        columns += [np.append(each, each[:cells].sum()) for each in pair]
    tp, attacks, fp, benign = columns
    counts = Counts(tp=tp, fp=fp, fn=attacks - tp, tn=benign - fp)
    found: Cells = {}
    scores: dict[str, float] = {}
    for spec in specs:
        if spec.reads == "counts":
            with np.errstate(all="ignore"):
                values = _Guarded(spec)(counts)
            if values is None:
                continue
            measured = np.array(list(map(spec.measures, tally.attacks, tally.benign)))
            by_cell = np.where(measured[tested], _finite(values[:-1]), np.nan)
            found[spec.name] = by_cell[:cells]
            scores |= _scores(spec.name, spec, tally, by_cell[:cells], by_cell[cells:])
            if tally.in_time and spec.measures(attacks[-1], benign[-1]):
                scores[f"{spec.name}.pooled"] = round(float(_finite(values[-1])), 10)
        elif spec.reads == "confusion" and tally.confusion:
            value = _Guarded(spec)(np.array(tally.confusion))
            if value is not None:
                scores[spec.name] = round(float(_finite(value)), 10)
    return found, scores


def _attack_types_before(rows: Rows) -> frozenset[str]:
    scenario, store = rows.scenario, rows.scenario.store
    codes: set[int] = set()
    for task in range(rows.task):
        codes.update(np.unique(store.label[scenario.rows(task).positions]))
    return frozenset(store.labels[code] for code in codes - {0})


def _scores(
    name: str, spec: MetricSpec, tally: Tally, values: Floats, untrained: Floats
) -> dict[str, float]:
    summaries = summarise(tally, values, untrained, 1 if spec.higher_is_better else -1)
    return {name + suffix: value for suffix, value in summaries.items()}


def _dense(values: dict[int, float], size: int) -> Floats:
    dense = np.full(size, np.nan)
    dense[list(values)] = list(values.values())
    return dense


def _finite(values: Any) -> Any:
    return np.where(np.isfinite(values), values, 0)


class _Guarded:
    """A metric's function. Once it fails it is reported, and gives None from then on."""

    def __init__(self, spec: MetricSpec) -> None:
        self.spec, self.broken = spec, False
        self._function: Callable[[Any], Any] | None = None

    def __call__(self, given: Any) -> Any:
        if self.broken:
            return None
        try:
            self._function = self._function or self.spec.load()
            value = self._function(given)
            if self.spec.reads == "counts":
                return np.broadcast_to(np.asarray(value, float), given.tp.shape)
            if self.spec.reads == "rows" and isinstance(value, dict):
                return {key: float(number) for key, number in value.items()}
            return None if value is None and self.spec.reads == "history" else float(value)
        except Exception as error:
            print(f"Skipped the broken metric {self.spec.name!r}: {error!r}", file=sys.stderr)
            self.broken = True
            return None
