"""A row's score cell by cell: its task matrix, its course over time, and what it forgot."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cybercl.contracts import Floats
from cybercl.errors import UserError
from cybercl.reports import wording
from cybercl.results.boards import Board
from cybercl.results.rows import Row
from cybercl.running.scoring import from_counts
from cybercl.score_names import higher_is_better, metric_of, metric_specs
from cybercl.shift.record import ShiftMap

FEWEST_PAIRS = 3


class Loss(NamedTuple):
    task: int
    best: float
    """From when it was learnt until before the last task."""
    final: float
    lost: float


@dataclass(frozen=True, eq=False)
class Series:
    row: Row
    metric: str
    by_run: Floats
    """Runs × tasks learnt × tasks tested or, in a stream, runs × periods. NaN is unmeasured."""

    @property
    def in_time(self) -> bool:
        return self.by_run.ndim == 2

    @cached_property
    def matrix(self) -> Floats:
        """The mean over the runs."""
        return _mean(self.by_run, axis=0)

    @cached_property
    def over_time(self) -> Floats:
        """Each period's score or, after each task, the mean score on the tasks so far."""
        return self.matrix if self.in_time else _mean(_past(self.matrix), axis=1)

    @property
    def losses(self) -> list[Loss]:
        """For each task but the last, most lost first. Their mean is the row's forgetting."""
        if self.in_time:
            return []
        sign = self._sign
        past = sign * _past(self.by_run)[:, :-1, :-1]
        best = sign * _mean(np.fmax.reduce(past, axis=1, initial=np.nan), axis=0)
        losses = []
        for task, (peak, final) in enumerate(np.c_[best, self.matrix[-1, :-1]].tolist()):
            if not np.isnan(peak + final):
                losses.append(Loss(task, peak, final, round(sign * (peak - final), 9)))
        return sorted(losses, key=lambda loss: -loss.lost)

    def against(self, shift: ShiftMap) -> tuple[Floats, Floats]:
        """For each task j and later task i: their shift, and what j had lost after learning i."""
        later, earlier = np.tril_indices(len(self.matrix), -1)
        lost = self.matrix[earlier, earlier] - self.matrix[later, earlier]
        apart = np.array(shift.values, float)[later, earlier]
        known = ~np.isnan(apart + lost)
        return apart[known], self._sign * lost[known].round(6)

    def correlation(self, shift: ShiftMap) -> float | None:
        return rank_correlation(*self.against(shift))

    @property
    def _sign(self) -> int:
        return 1 if higher_is_better(self.metric) else -1


def rank_correlation(x: Floats, y: Floats) -> float | None:
    """Spearman's. None where there are too few pairs, or one side never changes."""
    from scipy.stats import spearmanr  # Slow to import.

    known = ~np.isnan(x + y)
    if known.sum() < FEWEST_PAIRS or not (np.ptp(x[known]) and np.ptp(y[known])):
        return None
    return float(spearmanr(x[known], y[known]).statistic)


def series_of(board: Board, metric: str | None = None) -> list[Series]:
    """One for each row that has the metric. By default, it is the first column that all have."""
    counted = [spec for spec in metric_specs() if spec.reads == "counts"]
    names = {spec.name for spec in counted}
    stored = [set(run.cells) for row in board.rows for run in row.runs]
    if metric is None:
        shared = names | set.intersection(*stored)
        usual = [name for name in map(metric_of, wording.columns(board)) if name in shared]
        if not usual:
            return []
        metric = usual[0]
    elif metric not in (known := names.union(*stored)):
        raise UserError.unknown("task-by-task metric", metric, known)
    specs = [spec for spec in counted if spec.name == metric]
    series = []
    for row in board.shown:
        found = []
        for run in row.runs:
            values = run.cells.get(metric) or from_counts(run.tally, specs)[0].get(metric)
            if values is not None:
                arrange = run.tally.by_task if board.scenario.in_time else run.tally.as_matrix
                found.append(arrange(values))
        if found:
            series.append(Series(row, metric, np.array(found)))
    return series


def _past(matrices: Floats) -> Floats:
    return np.where(np.tri(matrices.shape[-1], dtype=bool), matrices, np.nan)


def _mean(values: Floats, axis: int) -> Floats:
    with np.errstate(invalid="ignore"):
        mean: Floats = np.nansum(values, axis) / np.count_nonzero(~np.isnan(values), axis)
    return mean
