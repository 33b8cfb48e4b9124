"""Ridge regression on fixed random features, solved afresh from running sums after each task."""

from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.linalg import cho_factor, cho_solve

from cybercl import Features, Floats, Probabilities, Setup, Task, Tune
from cybercl_baselines.memory import OVERHEAD
from cybercl_baselines.rows import cheapest

CHUNK = 256
"""Rows handled at once: few enough for their random features to stay in the processor's cache."""

SHARPNESS = 8.0
"""Turns the regression's outputs, near 0 or 1, into logits."""


def default_width(setup: Setup) -> int:
    """512, or on a board with ``max_state`` the most that fits once all classes have come."""
    if setup.max_state is None:
        return 512
    for size in range(1025, 2, -1):
        each_class = 8 * size * (size + 1) // 2 + 4 * size + 64
        projection = 4 * (setup.n_features + 1) * size
        if setup.n_classes * each_class + projection + OVERHEAD <= setup.max_state:
            return size - 1
    return 1


class Analytic:
    """Sums do not care about order, so it ends as if it had been given all tasks at once.

    Each random feature is a ramp between −1 and 1 along a direction in ``fan_in`` inputs. Flows
    differ in a few columns at a time and have far outliers, which suits narrow, bounded features.
    Benign rows carry half of the loss, and the attack classes share the rest equally. Since that
    overstates how common attacks are, an attack must beat benign by ``margin``.
    """

    def __init__(
        self,
        setup: Setup,
        *,
        width: Annotated[int, Field(ge=1, le=8192)] | None = None,
        fan_in: Annotated[int, Field(ge=1), Tune(3, 10)] = 4,
        slope: Annotated[float, Field(gt=0), Tune(2, 8, log=True)] = 7.74,
        spread: Annotated[float, Field(ge=0), Tune(0.1, 0.8)] = 0.104,
        ridge: Annotated[float, Field(ge=1e-10), Tune(1e-4, 1e-2, log=True)] = 0.000321,
        margin: Annotated[float, Field(ge=-1, le=1), Tune(0, 0.5)] = 0.217,
    ) -> None:
        self.n_classes, self.ridge, self.margin = setup.n_classes, ridge, margin
        width = width or default_width(setup)
        rng = np.random.default_rng(setup.seed)
        shape = setup.n_features, width
        directions = rng.standard_normal(shape) * (rng.random(shape).argsort(axis=0) < fan_in)
        directions /= np.linalg.norm(directions, axis=0)
        self.projection = np.zeros((setup.n_features + 1, width + 1), dtype=np.float32)
        self.projection[:, :-1] = slope * np.vstack([directions, rng.normal(0, spread, width)])
        self.projection[-1, -1] = 1  # the constant feature
        self.grams: dict[int, Floats] = {}
        """Each class's Σ h·hᵀ, lower triangle only. As h ends in 1, it ends in Σ h and n."""
        self.readout = np.zeros((width + 1, 0), dtype=np.float32)

    def features(self, x: Features) -> Features:
        ramps: Features = cheapest(x) @ self.projection[:-1]
        ramps += self.projection[-1]
        return ramps.clip(-1, 1, out=ramps)

    def learn(self, task: Task) -> None:
        size = self.projection.shape[1]
        lower = np.tri(size, dtype=bool)
        for label in map(int, np.unique(task.y)):
            x, gram = task.x[task.y == label], np.zeros((size, size))
            for start in range(0, len(x), 8 * CHUNK):
                h = self.features(x[start : start + 8 * CHUNK]).astype(np.float64)
                gram += h.T @ h
            self.grams[label] = self.grams.get(label, 0) + gram[lower]

        # The readout solves (Σ w·mean(h·hᵀ) + ridge·I) B = [w·mean(h) of each class].
        attacks = len(self.grams.keys() - {0})
        weighted = [
            gram / (2 * gram[-1] * (attacks if label else 1))
            for label, gram in sorted(self.grams.items())
        ]
        system = self.ridge * np.eye(size)
        system[lower] += sum(weighted)
        means = np.column_stack([gram[-size:] for gram in weighted])
        self.readout = cho_solve(cho_factor(system, lower=True), means).astype(np.float32)
        if 0 in self.grams:
            self.readout[-1, 0] += self.margin

    def predict(self, x: Features, task: int | None) -> Probabilities:
        # Classes come first, since NumPy is slow to reduce along a short last axis.
        outputs = np.empty((len(self.grams), len(x)))
        for start in range(0, len(x), CHUNK):
            rows = slice(start, start + CHUNK)
            outputs[:, rows] = (self.features(x[rows]) @ self.readout).T
        votes = np.exp(SHARPNESS * (outputs - outputs.max(axis=0)))
        probabilities = np.zeros((len(x), self.n_classes))
        probabilities[:, sorted(self.grams)] = (votes / votes.sum(axis=0)).T
        return probabilities
