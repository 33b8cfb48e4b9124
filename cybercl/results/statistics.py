"""Intervals over seeds, and the test of which entries cannot be told from the leader."""

import warnings
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cybercl.contracts import Floats

ALPHA = 0.05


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
    from scipy.special import stdtrit

    half = stdtrit(seeds - 1, 1 - ALPHA / 2) * values.std(0, ddof=1) / np.sqrt(seeds)
    ends = np.array([means, means - half, means + half]).round(10) + 0.0
    return [Interval(*each) for each in ends.T.tolist()]


def against_leader(
    leader: Mapping[int, float], others: Sequence[Mapping[int, float]]
) -> list[float | None]:
    """Holm-corrected p-values of paired t-tests on scores by seed. None if there is no test."""
    found = {}
    for index, other in enumerate(others):
        if len(shared := sorted(leader.keys() & other.keys())) > 1:
            found[index] = _paired([leader[s] for s in shared], [other[s] for s in shared])
    corrected = dict(zip(found, holm(list(found.values())), strict=True))
    return [corrected.get(index) for index in range(len(others))]


def holm(p_values: Sequence[float]) -> list[float]:
    corrected, highest = [1.0] * len(p_values), 0.0
    for step, index in enumerate(np.argsort(p_values)):
        highest = max(highest, (len(p_values) - step) * p_values[index])
        corrected[index] = min(highest, 1.0)
    return corrected


def _paired(first: list[float], second: list[float]) -> float:
    if first == second:
        return 1.0
    from scipy.stats import ttest_rel  # Slow to import.

    # A difference that is the same at every seed gives p = 0, rightly, and a warning.
    with warnings.catch_warnings(action="ignore"):
        return float(ttest_rel(first, second).pvalue)
