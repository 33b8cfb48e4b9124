"""Which features move between tasks, and which are redundant."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

import numpy as np

from cybercl.contracts import Floats, Integers
from cybercl.shift.record import MovedFeature

REDUNDANT = 0.95
"""The absolute correlation from which one of two features is enough."""
LISTED, LISTED_A_PERIOD = 10, 3


def informative(x: Floats) -> Integers:
    """The columns left when constant ones, and near copies of one that varies more, are gone."""
    varying = np.flatnonzero(np.ptp(x, axis=0) > 0)
    if len(varying) < 2:
        return varying if len(varying) else np.arange(1)
    ranked = varying[np.argsort(-x[:, varying].var(0).round(12), kind="stable")]
    alike = np.abs(np.corrcoef(x[:, ranked].T)) >= REDUNDANT
    kept: list[int] = []
    for column in range(len(ranked)):
        if not alike[column, kept].any():
            kept.append(column)
    return np.sort(ranked[kept])


def moved_most(tasks: Mapping[int, Floats], names: Sequence[str]) -> list[MovedFeature]:
    """Over all pairs of tasks."""
    steps = max(map(len, tasks.values()))
    quantiles = {index: _quantiles(x, steps) for index, x in tasks.items()}
    gaps = {(i, j): _gaps(quantiles[i], quantiles[j]) for i, j in combinations(tasks, 2)}
    return _ranked(gaps, names)


def drifted_most(
    periods: Iterable[tuple[int, Floats]], names: Sequence[str], steps: int
) -> tuple[list[MovedFeature], dict[int, list[str]]]:
    """From the warm-up over the whole stream, and in each period from the one before."""
    gaps, by_period = {}, {}
    held: dict[int, Floats] = {}
    for index, x in periods:
        own = _quantiles(x, steps)
        if 0 in held:
            gaps[0, index] = _gaps(held[0], own)
        if index - 1 in held:
            moved = _ranked({(index - 1, index): _gaps(held[index - 1], own)}, names)
            by_period[index] = [each.name for each in moved[:LISTED_A_PERIOD]]
        held = {0: held[0], index: own} if 0 in held else {index: own}
    return _ranked(gaps, names), by_period


def _quantiles(x: Floats, steps: int) -> Floats:
    levels = (np.arange(steps) + 0.5) / steps
    quantiles: Floats = np.sort(x, axis=0)[(levels * len(x)).astype(int)]
    return quantiles


def _gaps(first: Floats, second: Floats) -> Floats:
    """In one dimension, Wasserstein-1 is the mean gap between two quantile functions."""
    gaps: Floats = np.abs(first - second).mean(0)
    return gaps


def _ranked(gaps: Mapping[tuple[int, int], Floats], names: Sequence[str]) -> list[MovedFeature]:
    if not gaps:
        return []
    pairs, table = list(gaps), np.array(list(gaps.values()))
    means = table.mean(0)
    return [
        MovedFeature(name=names[k], distance=means[k], farthest=pairs[table[:, k].argmax()])
        for k in np.argsort(-means, kind="stable")[:LISTED]
        if means[k] > 0
    ]
