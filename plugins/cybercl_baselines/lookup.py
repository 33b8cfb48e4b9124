"""A table on one or two columns. Where it scores well, those columns give the label away."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from cybercl import Features, Floats, Integers, Probabilities, Setup, Task
from cybercl_baselines.memory import OVERHEAD, Memory, memory_bytes, memory_rows
from cybercl_baselines.rows import first_copies

MEMORY = 1000
CELLS = 4000
"""The most cells that the table holds. The fullest are kept."""
SHORTLIST = 80
"""How many columns, the best ones alone, are tried in pairs."""
LEAD = 0.01
"""By how much other columns must be better, since a change loses the counts so far."""


class Lookup:
    """Counts the classes at each exact pair of values. A pair that it has not met is benign.

    The columns are chosen again after each task, on a memory of distinct rows. While they stay,
    the table counts every row. When they change, it starts again from the memory.
    """

    def __init__(self, setup: Setup, *, memory: Annotated[int, Field(ge=1)] = MEMORY) -> None:
        self.rng = np.random.default_rng(setup.seed)
        self.memory = Memory(setup.n_features, memory_rows(setup, memory, MEMORY, share=0.8))
        self.most_cells = CELLS
        if setup.max_state is not None:
            cell_bytes = 8 + 4 * setup.n_classes
            room = setup.max_state - OVERHEAD - memory_bytes(setup, self.memory.capacity)
            self.most_cells = min(CELLS, max(room, setup.max_state // 8) // cell_bytes or 1)
        self.columns = 0, 0
        """A table on one column names it twice."""
        self.cells: NDArray[np.uint64] = np.empty(0, dtype=np.uint64)
        self.counts = np.empty((0, setup.n_classes), dtype=np.float32)

    def learn(self, task: Task) -> None:
        earlier = self.memory.x, self.memory.y
        rows = first_copies(task.x, task.y)
        self.memory.add(task.x[rows], task.y[rows])
        self.memory.trim()
        order = self.rng.permutation(len(self.memory.y))
        columns = best_columns(self.memory.x[order], self.memory.y[order], self.columns)
        if columns != self.columns:
            self.columns, self.cells, self.counts = columns, self.cells[:0], self.counts[:0]
            self._count(*earlier)
        self._count(task.x, task.y)

    def _cell_of(self, x: Features) -> NDArray[np.uint64]:
        # Adding zero turns −0 into 0, so that equal values have equal bits.
        pairs = np.ascontiguousarray(x[:, self.columns] + 0, dtype=np.float32)
        return pairs.view(np.uint64)[:, 0]

    def _count(self, x: Features, y: Integers) -> None:
        cells, place = np.unique_inverse(np.concatenate([self.cells, self._cell_of(x)]))
        counts = np.zeros((len(cells), self.counts.shape[1]), dtype=np.float32)
        counts[place[: len(self.cells)]] = self.counts
        np.add.at(counts, (place[len(self.cells) :], y), 1)
        fullest = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[: self.most_cells])
        self.cells, self.counts = np.asarray(cells[fullest]), counts[fullest]

    def predict(self, x: Features, task: int | None) -> Probabilities:
        cells = self._cell_of(x)
        place = self.cells.searchsorted(cells).clip(max=len(self.cells) - 1)
        counts = self.counts[place].astype(np.float64)
        counts[self.cells[place] != cells] = np.eye(counts.shape[1])[0]
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def best_columns(x: Features, y: Integers, current: tuple[int, int]) -> tuple[int, int]:
    codes = value_codes(x)
    alone = table_scores(codes, y)
    shortlist = np.argsort(-alone, kind="stable")[:SHORTLIST]
    best = current
    best_score = table_scores(codes[[current[0]]] * len(y) + codes[current[1]], y)[0] + LEAD
    for rank, first in enumerate(shortlist):
        partners = shortlist[rank:]
        scores = table_scores(codes[first] * len(y) + codes[partners], y)
        if scores.max() > best_score:
            best, best_score = (int(first), int(partners[scores.argmax()])), scores.max()
    return best


def value_codes(x: Features) -> Integers:
    """Of shape (columns, rows): each value's rank among the distinct values of its column."""
    columns = np.ascontiguousarray(x.T)
    return np.array([np.unique(column).searchsorted(column) for column in columns])


def table_scores(cells: Integers, y: Integers) -> Floats:
    """The balanced accuracy of each table, given the cell of each row as (tables, rows).

    A row gets the label of the row before it in its cell, and the first of a cell is called
    benign. So no row vouches for itself, and a column that numbers the rows scores no better
    than chance.
    """
    # One sort orders the rows by cell and then by position, and carries their labels along.
    label_bits = int(y.max()).bit_length()
    row_bits = len(y).bit_length() + label_bits
    kind = np.min_scalar_type((int(cells.max()) + 1) << row_bits)
    rows = ((np.arange(len(y)) << label_bits) | y).astype(kind)
    ordered = np.sort((cells.astype(kind) << row_bits) | rows, axis=1)
    cell, labels = ordered >> row_bits, ordered & ((1 << label_bits) - 1)
    answers = np.zeros_like(labels)
    answers[:, 1:] = labels[:, :-1] * (cell[:, 1:] == cell[:, :-1])
    right = answers == labels
    classes, sizes = np.unique_counts(y)
    hits = [(right & (labels == label)).sum(axis=1, dtype=kind) for label in classes.tolist()]
    # Tables that are equally good must tie, or the processor's rounding would choose among them.
    return np.asarray((np.transpose(hits) / sizes).mean(axis=1).round(12))
