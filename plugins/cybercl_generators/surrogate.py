"""Gaussian processes from a composition to its overall shift, and to its forgetting.

Lian et al. (section 5) propose the first, with these counts and distances as its inputs.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, DotProduct, WhiteKernel
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from cybercl import Floats, Task
from cybercl_generators.compositions import Composition

INPUTS = ("labels", "clusters", "tasks", "nearest distance", "distance", "cover")
MINOR = 0.1
"""The weight of all inputs but the leading one. A few dozen runs are too few to learn weights."""
ATTACK_ROWS, BENIGN_ROWS = 200, 500


@dataclass(frozen=True, eq=False)
class Parts:
    """What is known of a catalogue's parts before any scenario is run."""

    labels: list[str]
    distance: Floats
    """The Wasserstein distance between two parts' rows."""
    cover: Floats
    """How strongly two detectors of the row's part, one of them linear, flag the column's."""

    def inputs(self, composition: Composition) -> list[float]:
        """In the order of ``INPUTS``."""
        parts = np.array(composition)
        used, pairs = set(parts.flat), np.tril_indices(len(parts), -1)
        # The axes are a task, one of its parts, another task, and one of that one's parts.
        squares = self.distance[parts[:, :, None, None], parts] ** 2
        nearest, mean = squares.min(1).mean(2), squares.mean((1, 3))
        within = (mean.diagonal() + mean.diagonal()[:, None]) / 2
        # What is forgotten at the end is mostly what the last task does not cover.
        covered = self.cover[parts[-1]].max(0)[parts[:-1]].mean(1)
        return [
            len({self.labels[part] for part in used}),
            len(used),
            len(parts),
            np.sqrt((nearest + nearest.T) / 2)[pairs].mean(),
            np.sqrt(np.maximum(mean - within, 0))[pairs].mean(),
            np.sqrt(covered).mean(),
        ]


def cover_of(tasks: Sequence[Task]) -> Floats:
    """From the training rows of tasks that each hold one part."""
    benign = tasks[0].x[tasks[0].y == 0][:BENIGN_ROWS]
    attacks = [task.x[task.y > 0][:ATTACK_ROWS] for task in tasks]
    every, cover = np.concatenate(attacks), []
    for own in attacks:
        y = np.arange(len(benign) + len(own)) >= len(benign)
        x = np.concatenate([benign, own])
        network = MLPClassifier(
            learning_rate_init=0.01, batch_size=128, max_iter=12, random_state=0
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            detectors = LogisticRegression(max_iter=50).fit(x, y), network.fit(x, y)
        flagged = np.mean([each.predict_proba(every)[:, 1] for each in detectors], axis=0)
        cover.append(flagged.reshape(len(tasks), -1).mean(1))
    return np.array(cover, np.float64)


class Surrogate:
    """A linear trend, a smooth departure from it, and noise."""

    def __init__(
        self,
        parts: Parts,
        compositions: Sequence[Composition],
        values: Floats,
        leading: Literal["distance", "cover"],
    ) -> None:
        self._parts = parts
        x = np.array([parts.inputs(each) for each in compositions])
        weights = np.where(np.array(INPUTS) == leading, 1, MINOR)
        self._centre, self._scale = x.mean(0), weights / np.where(x.std(0) > 1e-9, x.std(0), 1)
        kernel = ConstantKernel(0.1) * DotProduct(1, "fixed")
        kernel += ConstantKernel(0.1) * RBF(3, (1, 30)) + WhiteKernel(0.1)
        self._process = GaussianProcessRegressor(kernel, normalize_y=True)
        # It warns when a term turns out not to be needed.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self._process.fit((x - self._centre) * self._scale, values)

    def predict(self, compositions: Sequence[Composition]) -> tuple[Floats, Floats]:
        """What one measurement of each is expected to give, and its standard deviation."""
        x = np.array([self._parts.inputs(each) for each in compositions])
        mean, deviation = self._process.predict((x - self._centre) * self._scale, return_std=True)
        return mean, deviation
