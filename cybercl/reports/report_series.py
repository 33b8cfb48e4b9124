"""What the report derives from a strategy's trained-on by tested-on matrix."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cybercl.contracts import Floats
from cybercl.errors import UserError
from cybercl.reports import wording
from cybercl.results.boards import Board
from cybercl.results.rows import Row
from cybercl.running.result import Result
from cybercl.score_names import higher_is_better, metric_of
from cybercl.shift.record import ShiftMap

FEWEST_PAIRS = 3


@dataclass(frozen=True, eq=False)
class Series:
    row: Row
    metric: str
    matrix: Floats
    """The mean over seeds. NaN where it is not measured."""

    @property
    def over_time(self) -> Floats:
        """After each task, the mean score on the tasks so far."""
        return _mean(np.where(np.tri(len(self.matrix), dtype=bool), self.matrix, np.nan), axis=1)

    def against(self, shift: ShiftMap) -> tuple[Floats, Floats]:
        """For each task j and later task i: their shift, and what j had lost after learning i."""
        later, earlier = np.tril_indices(len(self.matrix), -1)
        lost = self.matrix[earlier, earlier] - self.matrix[later, earlier]
        lost = lost.round(6) * (1 if higher_is_better(self.metric) else -1)
        apart = np.array(shift.values, float)[later, earlier]
        known = ~np.isnan(apart + lost)
        return apart[known], lost[known]

    def correlation(self, shift: ShiftMap) -> float | None:
        """Spearman's. None where there are too few pairs, or one side never changes."""
        from scipy.stats import spearmanr  # Slow to import.

        apart, lost = self.against(shift)
        if len(apart) < FEWEST_PAIRS or not (np.ptp(apart) and np.ptp(lost)):
            return None
        return float(spearmanr(apart, lost).statistic)


def series_of(board: Board, results: Sequence[Result], metric: str | None = None) -> list[Series]:
    """One for each row. The default metric is the board's first that is measured task by task."""
    runs = {row.id: _runs(board, row, results) for row in board.rows}
    known = {name for found in runs.values() for result in found for name in result.cells}
    usual = (name for name in map(metric_of, wording.columns(board)) if name in known)
    metric = metric or next(usual, min(known, default=""))
    if metric not in known:
        raise UserError.unknown("task-by-task metric", metric, known)
    series = []
    for row in (row for rows in board.sections.values() for row in rows):
        if found := [r.tally.as_matrix(r.cells[metric]) for r in runs[row.id] if metric in r.cells]:
            series.append(Series(row, metric, _mean(np.array(found, float), axis=0)))
    return series


def _runs(board: Board, row: Row, results: Sequence[Result]) -> list[Result]:
    wanted = row.strategy
    return [
        result
        for result in results
        if result.scenario.fingerprint == board.scenario.fingerprint
        and (result.strategy.name, result.strategy.source_hash) == (wanted.name, wanted.source_hash)
        and result.seed in row.seeds
        and result.strategy.parameters == wanted.parameters
    ]


def _mean(values: Floats, axis: int) -> Floats:
    with np.errstate(invalid="ignore"):
        mean: Floats = np.nansum(values, axis) / np.count_nonzero(~np.isnan(values), axis)
    return mean
