"""Randomness from integer hashing, which is the same on every machine and library version."""

import hashlib
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from cybercl.contracts import Floats, Integers

Hashes = NDArray[np.uint64]
T = TypeVar("T", bound=np.integer)


def mix(values: Hashes) -> Hashes:
    """The finaliser of SplitMix64: a bijection that spreads every bit."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def salted(values: Hashes | Integers, *salt: str | int) -> Hashes:
    key = hashlib.sha256("\0".join(map(str, salt)).encode()).digest()[:8]
    return mix(values.astype(np.uint64) ^ np.uint64(int.from_bytes(key, "little")))


def shuffled(values: Integers, *salt: str | int) -> Integers:
    """The values in an order that depends only on their number and the salt."""
    return values[np.argsort(salted(np.arange(len(values)), *salt))]


def ascending(values: NDArray[T]) -> NDArray[T]:
    """The distinct values in order. Asked for counts, NumPy sorts, where its hash table is slow."""
    return np.unique(values, return_counts=True)[0]


def uniform(values: Integers, *salt: str | int) -> Floats:
    """For each value, a number from 0 up to 1 that depends only on it and the salt."""
    return (salted(values, *salt) >> np.uint64(11)) / 2.0**53


def at_most(values: Integers, limit: int) -> Integers:
    """An even sample of the values, in their own order."""
    if len(values) <= limit:
        return values
    chosen = np.argpartition(salted(np.arange(len(values)), "sample"), limit)[:limit]
    return values[np.sort(chosen)]


def vector_hashes(levels: NDArray[np.number]) -> Hashes:
    """One hash for each row of whole numbers."""
    weights = salted(np.arange(levels.shape[1]), "column") | np.uint64(1)
    sums = np.empty(len(levels), np.uint64)
    for start in range(0, len(levels), 1024):
        block = levels[start : start + 1024].astype(np.int64)
        sums[start : start + 1024] = block.view(np.uint64) @ weights
    return mix(sums)
