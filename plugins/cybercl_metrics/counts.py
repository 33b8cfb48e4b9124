"""Ratios of the four detection counts. An undefined ratio is NaN."""

import numpy as np

from cybercl import Counts, Floats


def _ratio(part: Floats, whole: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.divide(part, whole)


def accuracy(c: Counts) -> Floats:
    return _ratio(c.tp + c.tn, c.tp + c.tn + c.fp + c.fn)


def detection_rate(c: Counts) -> Floats:
    return _ratio(c.tp, c.tp + c.fn)


def false_positive_rate(c: Counts) -> Floats:
    return _ratio(c.fp, c.fp + c.tn)


def balanced_accuracy(c: Counts) -> Floats:
    return (detection_rate(c) + 1 - false_positive_rate(c)) / 2


def precision(c: Counts) -> Floats:
    return _ratio(c.tp, c.tp + c.fp)


def f1(c: Counts) -> Floats:
    return _ratio(2 * c.tp, 2 * c.tp + c.fp + c.fn)


def mcc(c: Counts) -> Floats:
    spread = np.sqrt((c.tp + c.fp) * (c.tp + c.fn) * (c.tn + c.fp) * (c.tn + c.fn))
    return np.clip(_ratio(c.tp * c.tn - c.fp * c.fn, spread), -1, 1)
