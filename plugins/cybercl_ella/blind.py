"""B-ELLA for a detector that is not told the task: it infers the task of each row."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.special import softmax

from cybercl import Features, Floats, Probabilities, Setup, Task, Tune
from cybercl_ella.strategies import BalancedElla, Dimensions, Penalty, Ridge
from cybercl_ella.task_model import Base, attack_probability, with_constant

CHUNK = 2048
"""Rows routed at once, which bounds the memory."""


class Router:
    """A Gaussian for each class of each task. A class's Gaussians share one covariance."""

    def __init__(self, d: int, floor: float) -> None:
        self.floor = floor
        self.totals: tuple[dict[int, Floats], ...] = ({}, {})
        """For each class and task, Σ x and then the count."""
        self.squares = np.zeros((2, d, d))

    def learn(self, task: Task) -> None:
        for label in np.unique(np.minimum(task.y, 1)):
            x = with_constant(task.x[(task.y > 0) == label])
            self.totals[label][task.index] = self.totals[label].get(task.index, 0) + x.sum(axis=0)
            self.squares[label] += x[:, :-1].T @ x[:, :-1]

    def gaussians(self) -> list[tuple[list[int], Floats, Floats]]:
        """For each class seen: its tasks, their means, and the matrix that whitens them."""
        found = []
        for totals, squares in zip(self.totals, self.squares, strict=True):
            if totals:
                sums = np.array(list(totals.values()))
                means = sums[:, :-1] / sums[:, -1:]
                within = (squares - means.T @ sums[:, :-1]) / sums[:, -1].sum()
                variances, axes = np.linalg.eigh(within)
                found.append((list(totals), means, axes / np.sqrt(variances.clip(0) + self.floor)))
        return found


def log_density(x: Floats, means: Floats, whiten: Floats) -> Floats:
    """Of shape (means, rows), up to a constant that depends on the number of features alone."""
    rows, centres = x @ whiten, means @ whiten
    scale = np.log(np.linalg.norm(whiten, axis=0)).sum()
    lengths = np.vecdot(centres, centres)[:, None] + np.vecdot(rows, rows)
    return np.asarray(centres @ rows.T - lengths / 2 + scale)


class BlindElla(BalancedElla):
    """Each task's model answers in proportion to the chance that the row is from that task.

    A model was fitted as if its attack were half of all traffic, but that attack is one of T, and
    the benign rows of all T tasks can reach it. So ``caution``·ln T is taken from its log odds.
    """

    squares = 2

    def __init__(
        self,
        setup: Setup,
        *,
        base: Base = "logistic",
        ridge: Ridge = 0.00637,
        k: Annotated[int, Field(ge=1, le=64), Tune(4, 16)] = 7,
        caution: Annotated[float, Field(ge=0), Tune(0.4, 1.2)] = 0.721,
        variance_floor: Annotated[float, Field(gt=0), Tune(1e-5, 1e-1, log=True)] = 1.25e-05,
        mu: Penalty = 2.05e-07,
        lam: Penalty = 0.000191,
        dimensions: Dimensions = 128,
    ) -> None:
        super().__init__(setup, base=base, ridge=ridge, k=k, mu=mu, lam=lam, dimensions=dimensions)
        self.caution = caution
        self.router = Router(self.inputs, variance_floor)

    def learn(self, task: Task) -> None:
        super().learn(task)
        self.router.learn(Task(task.index, self.project(task.x), task.y))

    def predict(self, x: Features, task: int | None) -> Probabilities:
        gaussians = self.router.gaussians()
        thetas = np.array([self.theta(index) for tasks, _, _ in gaussians for index in tasks])
        doubt = self.caution * math.log(len(self.basis.codes))
        attack = np.empty(len(x))
        for start in range(0, len(x), CHUNK):
            rows = with_constant(self.project(x[start : start + CHUNK]))
            densities = [log_density(rows[:, :-1], means, whiten) for _, means, whiten in gaussians]
            verdicts = attack_probability(thetas @ rows.T, self.base, doubt)
            attack[start : start + CHUNK] = (softmax(np.vstack(densities), 0) * verdicts).sum(0)
        attack = attack.clip(0, 1)
        return np.column_stack([1 - attack, attack])
