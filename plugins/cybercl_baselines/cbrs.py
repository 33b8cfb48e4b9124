"""Class-balancing reservoir sampling (Chrysakis and Moens 2020), with their weighted replay."""

from typing import Annotated

import numpy as np
from pydantic import Field

from cybercl import Features, Integers, Probabilities, Setup, Task, Tune
from cybercl_baselines.memory import OVERHEAD, memory_bytes, memory_rows
from cybercl_baselines.mlp import Mlp

MEMORY = 500
BATCH = 128

Rate = Annotated[float, Field(gt=0), Tune(3e-4, 2e-2, log=True)]
Steps = Annotated[int, Field(ge=1), Tune(1, 6)]
MinSteps = Annotated[int, Field(ge=0), Tune(10, 100, log=True)]


class Reservoir:
    """The paper's algorithm 1. A class is full once it has been the largest of a full memory."""

    def __init__(self, setup: Setup, capacity: int, rng: np.random.Generator) -> None:
        self.rng = rng
        self.x = np.zeros((capacity, setup.n_features), dtype=np.float32)
        self.y = np.full(capacity, -1)
        self.held = np.zeros(setup.n_classes, dtype=np.int64)
        self.met = np.zeros(setup.n_classes, dtype=np.int64)
        self.full = np.zeros(setup.n_classes, dtype=bool)

    def offer(self, row: Features, label: int) -> None:
        self.met[label] += 1
        place = self.held.sum()
        if place == len(self.y):
            largest = self.held == self.held.max()
            self.full |= largest
            if not self.full[label]:
                place = self.rng.choice(np.flatnonzero(largest[self.y]))
            elif self.rng.random() * self.met[label] < self.held[label]:
                place = self.rng.choice(np.flatnonzero(self.y == label))
            else:
                return
            self.held[self.y[place]] -= 1
        self.x[place], self.y[place] = row, label
        self.held[label] += 1

    def sample(self, size: int) -> tuple[Features, Integers]:
        """A row's chance is inversely proportional to the rows that its class holds."""
        odds = 1 / self.held[self.y[: self.held.sum()]]
        places = self.rng.choice(len(odds), size, p=odds / odds.sum())
        return self.x[places], self.y[places]


class Cbrs:
    """An MLP that takes ``steps`` steps on each arriving batch, each with a batch from memory.

    The new rows carry 1/(classes met) of the loss, and the replayed ones the rest. A task is read
    once, and a small one again until it has had ``min_steps``.
    """

    def __init__(
        self,
        setup: Setup,
        *,
        memory: Annotated[int, Field(ge=1)] = MEMORY,
        width: Annotated[int, Field(ge=1)] = 100,
        lr: Rate = 0.00188,
        steps: Steps = 6,
        min_steps: MinSteps = 92,
    ) -> None:
        self.steps, self.min_steps = steps, min_steps
        self.rng = np.random.default_rng(setup.seed)
        capacity = memory_rows(setup, memory, MEMORY, share=0.5)
        self.reservoir = Reservoir(setup, capacity, self.rng)
        if setup.max_state is not None:
            held = min(memory_bytes(setup, capacity), setup.max_state // 2)
            # A weight is held three times: itself, and Adam's two moments.
            weights = (setup.max_state - OVERHEAD - held) // 12
            while width > 1 and width * (setup.n_features + width + setup.n_classes + 3) > weights:
                width -= 1
        self.network = Mlp(setup.n_features, width, setup.n_classes, lr, setup.seed)

    def learn(self, task: Task) -> None:
        batches = [slice(start, start + BATCH) for start in range(0, len(task.y), BATCH)]
        for rows in batches:
            x, y = task.x[rows], task.y[rows]
            share = 1 / len(np.union1d(y, np.flatnonzero(self.reservoir.met)))
            for _ in range(self.steps):
                self.step(x, y, share)
            for row, label in zip(x, y.tolist(), strict=True):
                self.reservoir.offer(row, label)
        for extra in range(self.min_steps - self.steps * len(batches)):
            rows = batches[extra % len(batches)]
            self.step(task.x[rows], task.y[rows], share)

    def step(self, x: Features, y: Integers, share: float) -> None:
        """One step, in which these rows carry ``share`` of the loss."""
        weights = np.full(len(y), share / len(y))
        if self.reservoir.held.any():
            old_x, old_y = self.reservoir.sample(BATCH)
            x, y = np.concatenate([x, old_x]), np.concatenate([y, old_y])
            weights = np.concatenate([weights, np.full(BATCH, (1 - share) / BATCH)])
        self.network.step(x, y, weights / weights.sum())

    def predict(self, x: Features, task: int | None) -> Probabilities:
        return self.network.predict(x)
