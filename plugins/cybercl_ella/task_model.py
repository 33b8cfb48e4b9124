"""The base learners: one task's cost-sensitive linear or logistic model."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from cybercl import Features, Flags, Floats

Base = Literal["linear", "logistic"]


@dataclass(frozen=True)
class Sums:
    """All that is kept of a task's rows. The first axis is the class: benign, then attack.

    Up to a constant, a class's summed loss is θᵀ·curvature·θ/2 − θᵀ·pull. That is exact for the
    linear learner, and the second-order expansion at the fitted θ for the logistic one.
    """

    rows: Floats
    curvature: Floats
    pull: Floats

    @classmethod
    def empty(cls, d: int) -> "Sums":
        return cls(np.zeros(2), np.zeros((2, d, d)), np.zeros((2, d)))

    def add(self, x: Floats, attack: Flags, curvature: Floats, pull: Floats) -> "Sums":
        """These sums with more rows, given each row's curvature and pull along its margin."""
        classes = ~attack, attack
        scaled = [x[rows] * np.sqrt(curvature[rows, None]) for rows in classes]
        return Sums(
            self.rows + np.bincount(attack, minlength=2),
            self.curvature + [each.T @ each for each in scaled],
            self.pull + [(pull * rows) @ x for rows in classes],
        )

    def quadratic(self, weights: Floats, ridge: float) -> tuple[Floats, Floats]:
        """D = XᵀCX/n + ridge·I and XᵀCy/n, for ``weights`` C/n."""
        penalty = ridge * np.eye(self.pull.shape[1])
        return np.tensordot(weights, self.curvature, 1) + penalty, weights @ self.pull


@dataclass(frozen=True)
class TaskModel:
    theta: Floats
    sums: Sums
    weights: Floats
    ridge: float

    @property
    def hessian(self) -> Floats:
        return self.sums.quadratic(self.weights, self.ridge)[0]


def with_constant(x: Features) -> Floats:
    return np.column_stack([x, np.ones(len(x))])


def attack_probability(margin: Floats, base: Base, doubt: float = 0) -> Floats:
    """``doubt`` is taken from the log odds."""
    # Least squares on ±1 estimates 2p − 1. The sigmoid of that slope at 0 keeps the ranking.
    return np.asarray(expit((2 * margin if base == "linear" else margin) - doubt))


def fit(
    x: Floats, attack: Flags, earlier: Sums, base: Base, balanced: bool, ridge: float
) -> TaskModel:
    """The model of these rows together with the earlier rows of the same task (equation 13)."""
    rows = earlier.rows + np.bincount(attack, minlength=2)
    sizes = np.count_nonzero(rows) * rows if balanced else np.full(2, rows.sum())
    weights = 1 / np.maximum(sizes, 1)
    sign = np.where(attack, 1.0, -1.0)
    if base == "linear":
        sums = earlier.add(x, attack, np.ones(len(x)), sign)
    else:
        cost = np.where(attack, weights[1], weights[0])
        margin = x @ _logistic(x, sign, cost, *earlier.quadratic(weights, ridge))
        p = expit(margin)
        sums = earlier.add(x, attack, p * (1 - p), p * (1 - p) * margin + attack - p)
    theta = np.linalg.solve(*sums.quadratic(weights, ridge))
    return TaskModel(np.asarray(theta, dtype=np.float64), sums, weights, ridge)


def _logistic(x: Floats, sign: Floats, cost: Floats, curvature: Floats, pull: Floats) -> Floats:
    """The minimiser of the weighted logistic loss plus a quadratic."""

    def loss(theta: Floats) -> tuple[float, Floats]:
        error = -sign * (x @ theta)
        value = cost @ np.logaddexp(0, error) + theta @ (curvature @ theta / 2 - pull)
        return float(value), curvature @ theta - pull - (cost * sign * expit(error)) @ x

    def hessian(theta: Floats) -> Floats:
        p = expit(x @ theta)
        return np.asarray(curvature + (x.T * (cost * p * (1 - p))) @ x)

    start = np.zeros(x.shape[1])
    return np.asarray(minimize(loss, start, jac=True, hess=hessian, method="trust-exact").x)
