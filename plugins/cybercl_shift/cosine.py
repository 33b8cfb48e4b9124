"""Cosine similarity of two sets of rows (Lian et al., section 2.2)."""

import math

import numpy as np

from cybercl import Floats, ShiftSample


def _mean_direction(x: Floats) -> tuple[Floats, float]:
    """The mean unit vector, and the mean cosine between two different rows."""
    lengths = np.linalg.norm(x, axis=1)
    # A row of zeros has no direction, and is left out.
    units = x[lengths > 0] / lengths[lengths > 0, None]
    total, n = units.sum(0), len(units)
    if n < 2:
        return total, math.nan
    return total / n, float(total @ total - n) / (n * (n - 1))


def cosine(a: ShiftSample, b: ShiftSample) -> float:
    """The paper's double sums are dot products of summed unit vectors, which take O(np)."""
    (mean_a, within_a), (mean_b, within_b) = _mean_direction(a.x), _mean_direction(b.x)
    if not (within_a > 0 and within_b > 0):
        return math.nan
    return 1.0 if a is b else float(mean_a @ mean_b) / math.sqrt(within_a * within_b)
