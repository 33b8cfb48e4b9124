"""Shift metrics on any two arrays."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cybercl import registry
from cybercl.contracts import BENIGN, Floats, Integers, Setup
from cybercl.errors import UserError
from cybercl.parameters import check_device
from cybercl.shift.measuring import ShiftSample, measure_two, settings_of
from cybercl.specs import ShiftMetricSpec


def shift_between(
    a: ArrayLike,
    b: ArrayLike,
    metric: str,
    *,
    labels: tuple[ArrayLike, ArrayLike] | None = None,
    seed: int = 0,
    device: str = "cpu",
    **settings: Any,
) -> float:
    """A shift metric between two arrays of shape (rows, features), which are not rescaled.

    ``labels`` holds one label for each row of ``a`` and of ``b``, for metrics that need them. The
    benign one is ``BENIGN``, or else the least. A directed metric is that of ``a`` on ``b``.
    """
    spec = registry.find(ShiftMetricSpec, metric)
    check_device(device)
    known = settings_of(spec, settings)
    if unknown := settings.keys() - known:
        raise UserError.unknown(f"setting of {metric!r}:", min(unknown), known)
    if spec.needs_labels and labels is None:
        raise UserError(f"{metric} needs labels. Give labels=(labels of a, labels of b).")
    if hasattr(a, "columns") and hasattr(b, "columns") and list(a.columns) != list(b.columns):
        raise UserError("a and b differ in their columns or their order. Give b[a.columns].")
    x_a, x_b = _rows(a, "a"), _rows(b, "b")
    if x_a.shape[1] != x_b.shape[1]:
        raise UserError(f"a has {x_a.shape[1]} features and b has {x_b.shape[1]}. They must agree.")
    y = _numbered(labels, len(x_a), len(x_b))
    samples = ShiftSample(x_a, y[: len(x_a)]), ShiftSample(x_b, y[len(x_a) :])
    setup = Setup(x_a.shape[1], int(y.max()) + 1, seed, device)
    if math.isnan(value := measure_two(spec, settings, *samples, setup)):
        advice = "Give b benign rows and attacks" if spec.as_learnt else "Try them min-max scaled"
        raise UserError(f"{metric} is undefined on these arrays. {advice}.")
    return value


def _rows(values: ArrayLike, name: str) -> Floats:
    try:
        x = np.array(values, np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise UserError(f"{name} must be an array of numbers ({error}).") from error
    if x.ndim not in (1, 2) or len(x) < 2 or not x.size:
        raise UserError(f"{name} has shape {x.shape}. Give (rows, features) with 2 or more rows.")
    if not np.isfinite(x).all():
        raise UserError(f"{name} holds NaN or infinity. Drop or fill those rows first.")
    x.flags.writeable = False
    return x.reshape(len(x), -1)


def _numbered(labels: tuple[ArrayLike, ArrayLike] | None, *rows: int) -> Integers:
    if labels is None:
        return np.zeros(sum(rows), np.int64)
    if [np.shape(each) for each in labels] != [(count,) for count in rows]:
        raise UserError(f"labels must be two lists, of {rows[0]} and of {rows[1]} labels.")
    try:
        names, numbers = np.unique(np.concatenate(labels), return_inverse=True)
    except TypeError as error:
        raise UserError("labels must be all text or all numbers, with none missing.") from error
    if BENIGN in names.tolist():
        numbers = (numbers - names.tolist().index(BENIGN)) % len(names)
    return numbers
