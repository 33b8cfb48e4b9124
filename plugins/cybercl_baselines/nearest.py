"""One nearest neighbour. Where it scores well, test rows have near twins in training."""

from typing import Annotated

import numpy as np
from pydantic import Field

from cybercl import Features, Probabilities, Setup, Task
from cybercl_baselines.memory import Memory, memory_rows
from cybercl_baselines.rows import cheapest, first_copies

MEMORY = 1500
CHUNK = 256
"""Rows handled at once, which bounds the table of distances."""


class Nearest:
    """A row gets the label of the kept row that is closest in Euclidean distance."""

    def __init__(self, setup: Setup, *, memory: Annotated[int, Field(ge=1)] = MEMORY) -> None:
        self.n_classes = setup.n_classes
        self.memory = Memory(setup.n_features, memory_rows(setup, memory, MEMORY, share=1))

    def learn(self, task: Task) -> None:
        rows = first_copies(task.x, task.y)
        self.memory.add(task.x[rows], task.y[rows])
        self.memory.trim()

    def predict(self, x: Features, task: int | None) -> Probabilities:
        kept = np.ascontiguousarray(self.memory.x.T, dtype=np.float64)
        half_lengths = np.square(kept).sum(axis=0) / 2
        rows = cheapest(x)
        closest = np.empty(len(x), dtype=np.intp)
        for start in range(0, len(x), CHUNK):
            part = slice(start, start + CHUNK)
            # ‖a − b‖²/2 = ‖b‖²/2 − a·b, plus a term that is the same for every b.
            closest[part] = (half_lengths - rows[part] @ kept).argmin(axis=1)
        return np.eye(self.n_classes)[self.memory.y[closest]]
