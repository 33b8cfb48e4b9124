"""From predictions to the trained-on by tested-on matrices and their summaries."""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from cybercl import registry
from cybercl.contracts import Counts, Flags, Floats, Outcome, Truth
from cybercl.running.record import Tally
from cybercl.specs import MetricSpec

SUMMARIES = ("over_time", "forgetting", "backward_transfer", "forward_transfer", "unseen")

Matrices = dict[str, Floats]
"""Row 0 is the always-benign model, and row i the strategy after i tasks. NaN is unmeasured."""


def metric_specs() -> list[MetricSpec]:
    return [registry.find(MetricSpec, spec.name) for spec in registry.specs(MetricSpec)]


def metric_of(score: str) -> str:
    """The metric behind a score's name, such as ``mcc`` for ``mcc.forgetting``."""
    return re.split(r"[./]", score)[0]


def higher_is_better(score: str) -> bool:
    summary = score.rpartition(".")[2]
    if summary in ("forgetting", "backward_transfer", "forward_transfer"):
        return summary != "forgetting"
    specs = registry.specs(MetricSpec)
    return all(spec.higher_is_better for spec in specs if spec.name == metric_of(score))


class Scoresheet:
    """Takes the predictions step by step, so that none has to be kept."""

    def __init__(self, truths: Sequence[Truth], classes: int, specs: Sequence[MetricSpec]) -> None:
        self._truths, self._classes = truths, classes
        windows = all(truth.window is not None for truth in truths)
        self._specs = [spec for spec in specs if windows or "windows" not in spec.needs]
        self._attacks = [int(truth.attack.sum()) for truth in truths]
        self._benign = [int((~truth.attack).sum()) for truth in truths]
        self._by_rows = [
            (spec.name, _Guarded(spec), _measurable(spec, self._attacks, self._benign))
            for spec in self._specs
            if spec.reads == "rows"
        ]
        shape = (len(truths) + 1, len(truths))
        self._caught, self._alarms = np.full((2, *shape), np.nan)
        self._confusion = np.zeros((classes, classes), np.int64)
        self._matrices: Matrices = defaultdict(lambda: np.full(shape, np.nan))
        for task, truth in enumerate(truths):
            self.add(0, task, np.eye(classes)[np.zeros_like(truth.y)])

    def add(self, learnt: int, task: int, probabilities: Floats) -> None:
        truth, binary = self._truths[task], self._classes == 2
        # The sum is 1 − P(benign) without the cancellation that would tie all small scores.
        score = probabilities[:, 1] if binary else probabilities[:, 1:].sum(1)
        outcome = Outcome(truth, probabilities, score, score > 0.5)
        caught = self._caught[learnt, task] = np.count_nonzero(outcome.flagged & truth.attack)
        self._alarms[learnt, task] = np.count_nonzero(outcome.flagged) - caught
        if learnt == len(self._truths) and not binary:
            np.add.at(self._confusion, (truth.y, probabilities.argmax(1)), 1)
        for name, function, measurable in self._by_rows:
            if measurable[task] and (value := function(outcome)) is not None:
                parts = value.items() if isinstance(value, dict) else [(None, value)]
                for key, number in parts:
                    matrix = self._matrices[name if key is None else f"{name}/{key}"]
                    matrix[learnt, task] = number if abs(number) < np.inf else 0

    def finish(self) -> tuple[Tally, Matrices, dict[str, float]]:
        tally = Tally.model_construct(
            attacks=self._attacks,
            benign=self._benign,
            caught=listed(self._caught[1:], int),
            false_alarms=listed(self._alarms[1:], int),
            confusion=self._confusion.tolist() if self._classes > 2 else None,
        )
        matrices, scores = from_counts(tally, self._specs)
        broken = {name for name, function, _ in self._by_rows if function.broken}
        whole = {name: m for name, m in self._matrices.items() if metric_of(name) not in broken}
        scores |= _summarised(whole, self._specs)
        return tally, matrices | {name: m[1:] for name, m in whole.items()}, scores


def from_counts(tally: Tally, specs: Sequence[MetricSpec]) -> tuple[Matrices, dict[str, float]]:
    """The matrices (one row a step) and scores of every metric that follows from the counts."""
    nothing = [[0] * len(tally.attacks)]
    tp, fp = (np.array([*nothing, *rows], float) for rows in (tally.caught, tally.false_alarms))
    counts = Counts(tp=tp, fp=fp, fn=np.array(tally.attacks) - tp, tn=np.array(tally.benign) - fp)
    matrices, pooled = {}, {}
    for spec in specs:
        if spec.reads == "counts":
            with np.errstate(all="ignore"):
                values = _Guarded(spec)(counts)
            if values is not None:
                measured = _measurable(spec, tally.attacks, tally.benign) & ~np.isnan(tp)
                matrices[spec.name] = np.where(measured, _finite(values), np.nan)
        elif spec.reads == "confusion" and tally.confusion:
            value = _Guarded(spec)(np.array(tally.confusion))
            if value is not None:
                pooled[spec.name] = round(float(_finite(value)), 10)
    return {name: m[1:] for name, m in matrices.items()}, _summarised(matrices, specs) | pooled


def summarise(matrix: Floats, sign: int = 1) -> dict[str, float]:
    """Summaries of one of ``Matrices``, under the suffixes of their names.

    With ``sign`` -1 for a metric that should be low, forgetting and transfer keep their sense.
    """
    untrained, steps = matrix[0], matrix[1:]
    seen = np.tri(len(steps), dtype=bool)
    past = np.where(seen, steps, np.nan)
    measured = np.count_nonzero(~np.isnan(past), axis=1)
    best = np.fmax.reduce(sign * past[:-1, :-1], axis=0, initial=np.nan)
    values = {
        "": steps[-1],
        ".over_time": np.nansum(past, axis=1)[measured > 0] / measured[measured > 0],
        ".forgetting": best - sign * steps[-1, :-1],
        ".backward_transfer": sign * (steps[-1] - steps.diagonal())[:-1],
        ".forward_transfer": sign * (steps.diagonal(1) - untrained[1:]),
        ".unseen": steps[~seen],
    }
    known = {name: each[~np.isnan(each)] for name, each in values.items()}
    return {name: round(float(v.sum()) / len(v), 10) + 0.0 for name, v in known.items() if len(v)}


def listed(matrix: Floats, kind: type = float) -> list[list[Any]]:
    """The matrix as JSON holds it."""
    missing = np.isnan(matrix)
    values = np.where(missing, 0, matrix.round(6)).astype(kind).astype(object)
    values[missing] = None
    rows: list[list[Any]] = values.tolist()
    return rows


def _summarised(matrices: Matrices, specs: Sequence[MetricSpec]) -> dict[str, float]:
    signs = {spec.name: 1 if spec.higher_is_better else -1 for spec in specs}
    return {
        name + suffix: value
        for name, matrix in matrices.items()
        for suffix, value in summarise(matrix, signs[metric_of(name)]).items()
    }


def _finite(values: Any) -> Any:
    return np.where(np.isfinite(values), values, 0)


def _measurable(spec: MetricSpec, attacks: list[int], benign: list[int]) -> Flags:
    return np.array(list(map(spec.measures, attacks, benign)))


class _Guarded:
    """A metric's function. Once it fails it is reported, and gives None from then on."""

    def __init__(self, spec: MetricSpec) -> None:
        self.spec, self.broken = spec, False
        self._function: Callable[[Any], Any] | None = None

    def __call__(self, given: Any) -> Any:
        try:
            self._function = self._function or self.spec.load()
            if self.broken:
                return None
            value = self._function(given)
            if self.spec.reads == "counts":
                return np.broadcast_to(np.asarray(value, float), given.tp.shape)
            if self.spec.reads == "rows" and isinstance(value, dict):
                return {key: float(number) for key, number in value.items()}
            return float(value)
        except Exception as error:
            if not self.broken:
                print(f"Skipped the broken metric {self.spec.name!r}: {error!r}", file=sys.stderr)
            self.broken = True
            return None
