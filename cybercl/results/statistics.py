"""Intervals over seeds, and each entry's paired difference from another."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cybercl.contracts import Floats

ALPHA = 0.05
MARGIN = 0.02
"""An entry is level with the leader if the whole interval of their difference is within this."""


class Interval(NamedTuple):
    """A mean over seeds and its 95% t interval, which one seed does not give."""

    mean: float
    low: float | None
    high: float | None


def intervals(values: Floats) -> list[Interval]:
    """One interval for each column of a seeds × scores array."""
    seeds, means = len(values), values.mean(0)
    if seeds < 2:
        return [Interval(mean, None, None) for mean in means.round(10).tolist()]
    half = t_quantile(seeds) * values.std(0, ddof=1) / np.sqrt(seeds)
    ends = np.array([means, means - half, means + half]).round(10) + 0.0
    return [Interval(*each) for each in ends.T.tolist()]


def t_quantile(seeds: int) -> float:
    """Half of the 95% interval, in standard errors."""
    from scipy.special import stdtrit  # Slow to import, and one seed does not need it.

    return float(stdtrit(seeds - 1, 1 - ALPHA / 2))


def paired(scores: Mapping[int, float], other: Mapping[int, float]) -> Interval | None:
    """``scores`` minus ``other``, over the seeds that both have."""
    gaps = _gaps(scores, other)
    return intervals(gaps[:, None])[0] if len(gaps) else None


def is_level(difference: Interval | None) -> bool:
    """Noise widens the interval, and so counts against an entry."""
    if difference is None or difference.low is None or difference.high is None:
        return False
    return difference.low >= -MARGIN and difference.high <= MARGIN


def against_leader(
    leader: Mapping[int, float], others: Sequence[Mapping[int, float]]
) -> list[float | None]:
    """Holm-corrected p-values of paired t-tests on scores by seed. None if there is no test."""
    found = {}
    for index, other in enumerate(others):
        gaps = _gaps(other, leader)
        if len(gaps) > 1:
            found[index] = _p_value(gaps)
    corrected = dict(zip(found, holm(list(found.values())), strict=True))
    return [corrected.get(index) for index in range(len(others))]


def holm(p_values: Sequence[float]) -> list[float]:
    corrected, highest = [1.0] * len(p_values), 0.0
    for step, index in enumerate(np.argsort(p_values)):
        highest = max(highest, (len(p_values) - step) * p_values[index])
        corrected[index] = min(highest, 1.0)
    return corrected


def _gaps(scores: Mapping[int, float], other: Mapping[int, float]) -> Floats:
    return np.array([scores[seed] - other[seed] for seed in sorted(scores.keys() & other.keys())])


def _p_value(gaps: Floats) -> float:
    from scipy.special import stdtr

    error = gaps.std(ddof=1) / np.sqrt(len(gaps))
    if not error:
        return 0.0 if gaps.any() else 1.0
    return float(2 * stdtr(len(gaps) - 1, -abs(gaps.mean()) / error))
