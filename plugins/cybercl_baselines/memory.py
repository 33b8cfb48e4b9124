"""A memory of rows that each class of each task shares evenly, and how large it may be."""

import numpy as np

from cybercl import Features, Floats, Integers, Setup

OVERHEAD = 4096
"""Bytes set aside for what pickle writes around a strategy's arrays."""


def memory_bytes(setup: Setup, rows: int) -> int:
    """Each row has its features, its label, and at worst a group to itself."""
    return rows * (4 * setup.n_features + 16)


def memory_rows(setup: Setup, asked: int, default: int, share: float) -> int:
    """The default shrinks to ``share`` of the board's bytes. Any other number stands."""
    if setup.max_state is None or asked != default:
        return asked
    room = int(share * (setup.max_state - OVERHEAD))
    return min(asked, max(room // memory_bytes(setup, 1), 1))


def even_shares(sizes: Integers, total: int) -> Integers:
    """Divides ``total`` evenly among groups. What a small group cannot take goes to the rest."""
    shares = np.zeros_like(sizes)
    for served, group in enumerate(np.argsort(sizes, kind="stable")):
        shares[group] = min(sizes[group], total // (len(sizes) - served))
        total -= shares[group]
    return shares


class Memory:
    """The rows lie group after group. A group is one class of one task."""

    def __init__(self, n_features: int, capacity: int) -> None:
        self.capacity = capacity
        self.x: Features = np.empty((0, n_features), dtype=np.float32)
        self.y: Integers = np.empty(0, dtype=np.int64)
        self.sizes: Integers = np.empty(0, dtype=np.int64)

    def add(self, x: Features, y: Integers) -> None:
        """Takes in a whole task, until ``trim``."""
        order = np.argsort(y, kind="stable")
        self.x = np.concatenate([self.x, x[order]])
        self.y = np.concatenate([self.y, y[order]])
        self.sizes = np.concatenate([self.sizes, np.unique_counts(y).counts])

    def weights(self) -> Floats:
        """Each group weighs 1, however few of its rows are left."""
        return np.repeat(1 / self.sizes, self.sizes)

    def trim(self) -> None:
        # A task's rows arrive shuffled, so the first ones of a group are a random sample.
        shares = even_shares(self.sizes, self.capacity)
        ends = self.sizes.cumsum() - self.sizes + shares
        kept = np.arange(len(self.y)) < np.repeat(ends, self.sizes)
        self.x, self.y, self.sizes = self.x[kept], self.y[kept], shares[shares > 0]
