"""The error of reconstruction from principal components (Jackson and Mudholkar 1979)."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from cybercl import Features, Floats, Setup, Tune
from cybercl_detectors.detector import Detector, Trust

Variance = Annotated[float, Field(gt=0, lt=1), Tune(0.5, 0.999)]


class Subspace:
    """The fewest principal components that explain a share ``variance`` of the rows' variance."""

    def __init__(self, x: Features | Floats, variance: float, room: int) -> None:
        self.mean = x.mean(axis=0, dtype=np.float64)
        _, lengths, axes = np.linalg.svd(x - self.mean, full_matrices=False)
        explained = np.square(lengths).cumsum()
        needed = explained.searchsorted(variance * explained[-1]) + 1
        # With every component, each row would be rebuilt perfectly.
        most = min(*x.shape, max(room // self.mean.nbytes, 1)) - 1
        self.axes = axes[: min(needed, most)].copy()

    def distance(self, x: Features | Floats) -> Floats:
        centred = x - self.mean
        return np.asarray(np.linalg.norm(centred - centred @ self.axes.T @ self.axes, axis=1))


class Pca(Detector):
    def __init__(
        self, setup: Setup, *, variance: Variance = 0.987, trust: Trust = 0.00617, **rest: Any
    ) -> None:
        super().__init__(setup, trust=trust, **rest)
        self.variance = variance

    def fit(self, usual: Features) -> None:
        self.subspace = Subspace(usual, self.variance, self.room)

    def score(self, x: Features) -> Floats:
        return self.subspace.distance(x)
