"""Gradient-boosted trees (Friedman 2001), refitted on each task and a memory."""

from typing import Annotated

import numpy as np
from pydantic import Field
from sklearn.ensemble import HistGradientBoostingClassifier

from cybercl import Features, Integers, Probabilities, Setup, Task, Tune
from cybercl_baselines.memory import OVERHEAD, Memory, memory_bytes, memory_rows

MEMORY = 750
BINS = 63
COLUMNS = 256
"""The most columns in a fit, whose time grows with their number. The most varied are used."""


class BoostedTrees:
    """Each class of each task has an equal share of the memory and an equal weight in the fit."""

    def __init__(
        self,
        setup: Setup,
        *,
        memory: Annotated[int, Field(ge=0)] = MEMORY,
        rounds: Annotated[int, Field(ge=1), Tune(20, 80)] = 59,
        leaves: Annotated[int, Field(ge=2), Tune(4, 24, log=True)] = 13,
        rate: Annotated[float, Field(gt=0), Tune(0.05, 0.5, log=True)] = 0.278,
        leaf_rows: Annotated[int, Field(ge=1), Tune(2, 20, log=True)] = 7,
        feature_share: Annotated[float, Field(gt=0, le=1), Tune(0.1, 1)] = 0.114,
    ) -> None:
        self.setup, self.rounds, self.leaves = setup, rounds, leaves
        self.memory = Memory(setup.n_features, memory_rows(setup, memory, MEMORY, share=0.5))
        self.settings = {
            "learning_rate": rate,
            "min_samples_leaf": leaf_rows,
            "max_features": feature_share,
            "l2_regularization": 1.0,
            "early_stopping": False,
            "random_state": setup.seed,
        }

    def learn(self, task: Task) -> None:
        self.memory.add(task.x, task.y)
        x, y, weights = self.memory.x, self.memory.y, self.memory.weights()
        self.memory.trim()
        self.classes, self.model = np.unique(y), None
        if len(self.classes) > 1:
            self.columns = varied_columns(x)
            # scikit-learn's own binning takes ten times as long as the fit when rows have weights.
            shares = np.arange(BINS - 1) / (BINS - 1)
            edges = np.quantile(x[:, self.columns], shares, axis=0, method="lower")
            self.edges = [np.unique(column) for column in edges.T]
            bins = self._binned(x)
            self.model = HistGradientBoostingClassifier(
                max_iter=self._rounds(),
                max_leaf_nodes=self.leaves,
                # Empty bins cost as much as full ones, and 0/1 features fill only two.
                max_bins=max(bins.max() + 1, 2),
                **self.settings,
            )
            self.model.fit(bins, y, weights / weights.mean())

    def _binned(self, x: Features) -> Integers:
        columns = zip(self.edges, x[:, self.columns].T, strict=True)
        return np.column_stack([edges.searchsorted(values) for edges, values in columns])

    def _rounds(self) -> int:
        """As many as the board's bytes allow. Past two classes, a round has a tree for each."""
        if self.setup.max_state is None:
            return self.rounds
        held = min(memory_bytes(self.setup, self.memory.capacity), self.setup.max_state // 2)
        room = self.setup.max_state - OVERHEAD - held - len(self.columns) * (12 * BINS + 64)
        trees = len(self.classes) if len(self.classes) > 2 else 1
        return max(min(self.rounds, room // (trees * (160 + 2 * 56 * self.leaves))), 1)

    def predict(self, x: Features, task: int | None) -> Probabilities:
        probabilities = np.zeros((len(x), self.setup.n_classes))
        if self.model is None:
            probabilities[:, self.classes] = 1
        else:
            probabilities[:, self.classes] = self.model.predict_proba(self._binned(x))
        return probabilities


def varied_columns(x: Features) -> Integers:
    """The ``COLUMNS`` that most often change from one row to the next."""
    changes = np.count_nonzero(x[1:] != x[:-1], axis=0)
    return np.sort(np.argsort(-changes, kind="stable")[:COLUMNS])
