"""Shift in the labels' shares alone."""

import numpy as np

from cybercl import ShiftSample


def jensen_shannon(a: ShiftSample, b: ShiftSample) -> float:
    """In bits: 0 for equal shares, 1 for tasks with no label in common."""
    labels = max(a.y.max(), b.y.max()) + 1
    p, q = (np.bincount(each.y, minlength=labels) / len(each.y) for each in (a, b))
    middle = (p + q) / 2
    return sum(float(r[r > 0] @ np.log2(r[r > 0] / middle[r > 0])) for r in (p, q)) / 2
