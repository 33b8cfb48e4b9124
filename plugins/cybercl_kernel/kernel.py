"""How alike two rows are: exp(−decay × their Tanimoto distance).

That distance is 1 − overlap / (|a| + |b| − overlap). A row's size |a| is its L1 norm, and the
overlap adds min(|a_j|, |b_j|) over the features in which the signs agree. On 0/1 features it is
the Jaccard distance.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from cybercl_kernel.levels import ONE, Levels, is_binary

Matrix = NDArray[np.float32]

BLOCK = 48
"""Rows handled at once: few enough for their similarities to stay in the processor's cache."""

SUMMABLE = 256
"""So many levels can be added up in 16 bits."""


def similarity(a: Levels, b: Levels, decay: float) -> Matrix:
    """The kernel between each row of ``a`` and each of ``b``."""
    matrix = np.empty((len(a), len(b)), np.float32)
    for rows, block in similarity_blocks(a, b, decay):
        matrix[rows] = block
    return matrix


def similarity_blocks(a: Levels, b: Levels, decay: float) -> Iterator[tuple[slice, Matrix]]:
    """The same matrix a few rows at a time, for callers that need not hold it whole."""
    # The extra half level makes two empty rows alike, and not undefined.
    size_a, size_b = (_totals(np.abs(each)) + 0.5 for each in (a, b))
    overlaps = _bit_overlaps if is_binary(a) and is_binary(b) else _level_overlaps
    for rows, overlap in overlaps(a, b):
        overlap += 0.5
        union = size_b - overlap
        union += size_a[rows, None]
        overlap /= union
        overlap -= 1
        overlap *= decay
        yield rows, np.exp(overlap, out=overlap)


def _totals(rows: Levels) -> Matrix:
    totals: Matrix = rows.sum(axis=1, dtype=np.int32).astype(np.float32)
    return totals


def _bit_overlaps(a: Levels, b: Levels) -> Iterator[tuple[slice, Matrix]]:
    row, feature = np.divmod(np.flatnonzero(a != 0), a.shape[1])
    # SciPy adds 16 bits as quickly as 8. So where a byte holds any count, two go side by side.
    count = np.min_scalar_type(np.bincount(row).max(initial=0))
    word = np.promote_types(count, np.uint16)
    ones = csr_array((np.ones(len(row), word), (row, feature)), shape=a.shape)
    columns = np.zeros((b.shape[1], len(b) + len(b) % 2), count)
    columns[:, : len(b)] = (b != 0).T
    for start in range(0, len(a), BLOCK):
        rows = slice(start, start + BLOCK)
        overlap = (ones[rows] @ columns.view(word)).view(count)[:, : len(b)].astype(np.float32)
        overlap *= ONE
        yield rows, overlap


def _level_overlaps(a: Levels, b: Levels) -> Iterator[tuple[slice, Matrix]]:
    # With signs, the overlap is Σ min(a, b) less each row's sum of negative levels.
    below_a, below_b = (_totals(np.minimum(each, 0)) for each in (a, b))
    columns = np.ascontiguousarray(b.T, np.int16)
    for start in range(0, len(a), BLOCK):
        rows = slice(start, start + BLOCK)
        overlap = -below_b - below_a[rows, None]
        for row, sums in zip(a[rows].astype(np.int16), overlap, strict=True):
            for first in range(0, len(row), SUMMABLE):
                some = slice(first, first + SUMMABLE)
                sums += np.minimum(row[some, None], columns[some]).sum(axis=0, dtype=np.int16)
        yield rows, overlap
