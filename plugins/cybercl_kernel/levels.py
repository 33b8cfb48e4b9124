"""Rows as one byte a feature, or one bit where they hold only 0 and 1."""

import numpy as np
from numpy.typing import NDArray

from cybercl import Features, Integers

Levels = NDArray[np.int8]

ONE = 35
"""The level of the value 1."""


def to_levels(x: Features) -> Levels:
    """Steps of 0.02 near 0 and of 4% further out, which end at ±50.

    A later task can lie far outside the range on which features were standardised. On this scale
    its rows still differ, and no one feature decides their distance.
    """
    levels: Levels = (x == 1).view(np.int8) * ONE
    if np.count_nonzero(levels) < np.count_nonzero(x != 0):
        levels = np.rint(24 * np.arcsinh(2 * x.clip(-50, 50))).astype(np.int8)
    return levels


def is_binary(rows: Levels) -> bool:
    return bool(np.count_nonzero(rows) == np.count_nonzero(rows == ONE))


def pack(rows: Levels) -> NDArray[np.uint8] | Levels:
    return np.packbits(rows, axis=1) if is_binary(rows) else rows


def unpack(packed: NDArray[np.uint8] | Levels, features: int) -> Levels:
    if packed.dtype == np.int8:
        return packed.view(np.int8)
    return np.unpackbits(packed.view(np.uint8), axis=1, count=features).view(np.int8) * ONE


def group_copies(rows: Levels) -> tuple[Integers, Integers]:
    """Where each distinct row first occurs, and which of them each row is."""
    packed = np.ascontiguousarray(pack(rows))
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    return first, which
