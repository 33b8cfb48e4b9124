"""One threshold on one feature. Where it scores well, the scenario has a shortcut."""

from typing import Annotated

import numpy as np
from pydantic import Field

from cybercl import Features, Probabilities, Setup, Task, Tune
from cybercl_baselines.memory import OVERHEAD

REACH = 16.0
"""How many standard deviations from the mean the thresholds reach."""


class Stump:
    """Keeps a histogram of every feature and class, so it forgets nothing and stores no rows."""

    def __init__(
        self,
        setup: Setup,
        *,
        bins: Annotated[int, Field(ge=2, le=65_536), Tune(32, 1024, log=True)] = 213,
    ) -> None:
        if setup.max_state is not None:
            bins = max(min(bins, (setup.max_state - OVERHEAD) // (16 * setup.n_features + 8)), 2)
        # Features are standardised, so the thresholds lie closest together near zero.
        self.thresholds = np.sinh(np.linspace(-1, 1, bins + 1)[1:-1] * np.arcsinh(REACH))
        self.histograms = np.zeros((2, setup.n_features, bins), dtype=np.int64)
        self.feature, self.threshold = 0, np.inf
        self.attack_share = np.zeros(2)

    def learn(self, task: Task) -> None:
        _, n_features, bins = self.histograms.shape
        offset = bins * (task.y > 0)
        for feature in range(n_features):
            cell = offset + self.thresholds.searchsorted(task.x[:, feature])
            self.histograms[:, feature] += np.bincount(cell, minlength=2 * bins).reshape(2, bins)
        self._split()

    def _split(self) -> None:
        """Picks the threshold with the best balanced accuracy on all rows so far."""
        running = self.histograms.cumsum(axis=2)
        shares = running / np.maximum(running[..., -1:], 1)
        gap = np.abs(shares[0] - shares[1])[:, :-1]
        self.feature = int(gap.max(axis=1).argmax())
        # Thresholds tie across an empty stretch, whose middle leaves the widest margin.
        ties = np.flatnonzero(gap[self.feature] == gap.max())
        cut = ties[len(ties) // 2]
        self.threshold = self.thresholds[cut]
        below, whole = shares[:, self.feature, cut], shares[:, self.feature, -1]
        sides = np.array([below, whole - below])
        sides[sides.sum(axis=1) == 0] = whole
        self.attack_share = sides[:, 1] / sides.sum(axis=1)

    def predict(self, x: Features, task: int | None) -> Probabilities:
        above = x[:, self.feature].astype(np.float64) > self.threshold
        attack = self.attack_share[above.astype(np.intp)]
        return np.column_stack([1 - attack, attack])
