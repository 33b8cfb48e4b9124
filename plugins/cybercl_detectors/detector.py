"""What the detectors share: the rows that they keep, the threshold, and the rule for updating."""

import sys
from abc import ABC, abstractmethod
from typing import Annotated

import numpy as np
from pydantic import Field

from cybercl import Features, Floats, Probabilities, Setup, Task, Tune

OVERHEAD = 4096
"""Bytes set aside for what pickle writes around the arrays."""

SMALLEST_THRESHOLD = 1e-6
"""A warm-up of equal rows scores 0 throughout."""

Trust = Annotated[float, Field(ge=0, le=1), Tune(0, 0.99)]


class Detector(ABC):
    """Three quarters of ``memory`` hold distinct rows of the warm-up, for good.

    One in four of those is held out of every fit, and the threshold is the score that a share
    ``false_alarms`` of them exceed. The last quarter holds recent traffic that looked usual: rows
    that scored below the ``trust`` quantile of the held-out ones.
    """

    def __init__(
        self,
        setup: Setup,
        *,
        trust: float,
        memory: Annotated[int, Field(ge=4)] = 2000,
        false_alarms: Annotated[float, Field(gt=0, lt=1)] = 0.01,
    ) -> None:
        self.false_alarms, self.trust = false_alarms, trust
        self.seed, self.rng = setup.seed, np.random.default_rng(setup.seed)
        self.room = sys.maxsize
        """The bytes that the model may take. Under ``max_state`` the rows have as many."""
        if setup.max_state is not None:
            self.room = max(setup.max_state - OVERHEAD, 0) // 2
        memory = max(min(memory, self.room // (4 * setup.n_features)), 4)
        self.most_recent = memory // 4
        self.most_clean = memory - self.most_recent
        self.clean = self.recent = np.empty((0, setup.n_features), dtype=np.float32)

    @abstractmethod
    def fit(self, usual: Features) -> None: ...

    @abstractmethod
    def score(self, x: Features) -> Floats:
        """At least 0, and higher for a stranger row."""

    def learn(self, task: Task) -> None:
        self.clean = self.sample(np.concatenate([self.clean, task.x]), self.most_clean)
        self.refit()

    def observe(self, x: Features) -> None:
        if self.trust:
            # One period may fill half of the window, so that several periods share it.
            trusted = self.sample(x[self.score(x) < self.trusted_below], self.most_recent // 2)
            self.recent = np.concatenate([trusted, self.recent])[: self.most_recent].copy()
        self.refit()

    def usual(self) -> Features:
        return np.concatenate([self.clean[len(self.clean) // 4 :], self.recent])

    def refit(self) -> None:
        self.fit(self.usual())
        scores = self.score(self.clean[: max(len(self.clean) // 4, 1)])
        self.trusted_below = float(np.quantile(scores, self.trust))
        self.threshold = max(float(np.quantile(scores, 1 - self.false_alarms)), SMALLEST_THRESHOLD)

    def predict(self, x: Features, task: int | None) -> Probabilities:
        # Unlike a sigmoid, this ratio keeps far outliers in their order.
        benign = self.threshold / (self.threshold + self.score(x))
        return np.column_stack([benign, 1 - benign])

    def sample(self, x: Features, size: int) -> Features:
        """Distinct rows in random order. A twin of a held-out row would lower the threshold."""
        rows = np.unique(x[self.rng.permutation(len(x))[: 20 * size]], axis=0)
        return rows[self.rng.permutation(len(rows))[:size]]
