"""From a metric's value in each cell to its mean, and to what the cells' layout can tell."""

import numpy as np

from cybercl.contracts import Floats
from cybercl.running.result import Tally


def summarise(tally: Tally, values: Floats, untrained: Floats, sign: int = 1) -> dict[str, float]:
    """The summaries, under the suffixes of their names.

    ``untrained`` is the always-benign model's value on each task. With ``sign`` -1 for a metric
    that should be low, forgetting, transfer and the worst period keep their sense.
    """
    final = tally.by_task(values)
    if tally.in_time:
        series = _over_periods(final[~np.isnan(final)], sign)
    else:
        series = _over_tasks(tally.as_matrix(values), untrained, sign)
    summaries = {}
    for suffix, each in ({"": final} | series).items():
        known = each[~np.isnan(each)]
        if len(known):
            summaries[suffix] = round(float(known.sum()) / len(known), 10) + 0.0
    return summaries


def _over_periods(scores: Floats, sign: int) -> dict[str, Floats]:
    return {
        ".worst": sign * np.sort(sign * scores)[:1],
        # The trapezoid rule of TESSERACT (Pendlebury et al., 2019).
        ".area_under_time": (scores[:-1] + scores[1:]) / 2 if len(scores) > 1 else scores,
    }


def _over_tasks(matrix: Floats, untrained: Floats, sign: int) -> dict[str, Floats]:
    seen = np.tri(len(matrix), dtype=bool)
    past = np.where(seen, matrix, np.nan)
    measured = np.count_nonzero(~np.isnan(past), axis=1)
    best = np.fmax.reduce(sign * past[:-1, :-1], axis=0, initial=np.nan)
    return {
        ".over_time": np.nansum(past, axis=1)[measured > 0] / measured[measured > 0],
        ".forgetting": best - sign * matrix[-1, :-1],
        ".backward_transfer": sign * (matrix[-1] - matrix.diagonal())[:-1],
        ".forward_transfer": sign * (matrix.diagonal(1) - untrained[1:]),
        ".unseen": matrix[~seen],
    }
