"""Cheaper forms of a block of rows."""

from typing import Any

import numpy as np
from scipy import sparse

from cybercl import Features, Integers

SPARSE_BELOW = 0.1
"""The share of values that are not zero, under which sparse arithmetic is quicker."""


def is_sparse(x: Features) -> bool:
    sample = x[:256]
    return bool(np.count_nonzero(sample != 0) < SPARSE_BELOW * sample.size)


def to_sparse(x: Features) -> Any:
    """What ``csr_array(x)`` gives, several times sooner."""
    rows, width = x.shape
    places = np.flatnonzero(x != 0)
    starts = places.searchsorted(width * np.arange(rows + 1)).astype(np.int32)
    columns = (places % width).astype(np.int32)
    return sparse.csr_array((x.take(places), columns, starts), shape=x.shape)


def cheapest(x: Features) -> Any:
    """The rows in the form that is quickest to compute with."""
    return to_sparse(x) if is_sparse(x) else x


def first_copies(x: Features, y: Integers) -> Integers:
    """Where each labelled row first appears."""
    first: dict[int, int] = {}
    for position, (row, label) in enumerate(zip(x, y.tolist(), strict=True)):
        first.setdefault(hash((row.tobytes(), label)), position)
    return np.array(list(first.values()), dtype=np.int64)
