"""Randomness from integer hashing, which is the same on every machine and library version."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from cybercl.contracts import Features, Integers

Hashes = NDArray[np.uint64]

LOG_UNIT = 100_000
"""Signed logs are rounded to multiples of 1 / LOG_UNIT. That is coarse enough for float32 to
keep any two of them apart after standardising, so equal inputs always have equal hashes."""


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


def at_most(values: Integers, limit: int) -> Integers:
    """An even sample of the values, in their own order."""
    if len(values) <= limit:
        return values
    chosen = np.argpartition(salted(np.arange(len(values)), "sample"), limit)[:limit]
    return values[np.sort(chosen)]


def rounded_logs(x: Features) -> Features:
    """sign(x) · ln(1 + |x|) in whole units of 1 / LOG_UNIT."""
    logs = np.empty(x.shape, np.float32)
    for start in range(0, len(x), 4096):
        block = x[start : start + 4096].astype(np.float64)
        # Adding zero turns -0.0 into 0.0.
        logs[start : start + 4096] = (
            np.rint(np.copysign(np.log1p(np.abs(block)), block) * LOG_UNIT) + 0.0
        )
    return logs


def vector_hashes(logs: Features) -> Hashes:
    """One hash for each row of rounded logs."""
    weights = salted(np.arange(logs.shape[1]), "column") | np.uint64(1)
    sums = np.empty(len(logs), np.uint64)
    for start in range(0, len(logs), 4096):
        sums[start : start + 4096] = (
            logs[start : start + 4096].astype(np.int64).view(np.uint64) @ weights
        )
    return mix(sums)
