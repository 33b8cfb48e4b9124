"""Which features move between tasks, and which are redundant."""

from collections.abc import Mapping, Sequence

import numpy as np

from cybercl.contracts import Floats, Integers
from cybercl.shift.record import MovedFeature

REDUNDANT = 0.95
"""The absolute correlation from which one of two features is enough."""
LISTED = 10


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
    """In one dimension, Wasserstein-1 is the mean gap between two quantile functions."""
    if len(tasks) < 2:
        return []
    steps = max(map(len, tasks.values()))
    levels = (np.arange(steps) + 0.5) / steps
    quantiles = {i: np.sort(x, axis=0)[(levels * len(x)).astype(int)] for i, x in tasks.items()}
    pairs = [(i, j) for i in tasks for j in tasks if i < j]
    gaps = np.array([np.abs(quantiles[i] - quantiles[j]).mean(0) for i, j in pairs])
    means = gaps.mean(0)
    return [
        MovedFeature(name=names[k], distance=means[k], farthest=pairs[gaps[:, k].argmax()])
        for k in np.argsort(-means, kind="stable")[:LISTED]
        if means[k] > 0
    ]
