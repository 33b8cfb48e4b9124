"""A support vector machine with a squared hinge loss, refitted from its last solution.

Each output f = Σ coefficient_i k(row_i, ·) minimises ‖f‖² + Σ max(0, 1 − sign_i f(row_i))² /
ridge_i. Its dual is solved one coefficient at a time, the furthest from its optimum first, so a
few new rows cost few steps.
"""

import numpy as np
from scipy.linalg.blas import isamax, saxpy

from cybercl_kernel.kernel import Matrix, similarity, similarity_blocks
from cybercl_kernel.levels import Levels

TOLERANCE = 0.05
"""The error in a margin that is not worth mending."""

ROUNDS = 20
STEPS_A_ROW = 200
"""Bounds on the work. Only near-equal rows with opposite labels come close to them."""

OVERSHOOT = 1.5
"""Lengthens each step. Below 2, that still descends (successive over-relaxation)."""

NEWCOMERS = 500
"""The least number of rows from outside the support that a round may try."""


def outputs(x: Levels, rows: Levels, coefficients: Matrix, decay: float) -> Matrix:
    support = coefficients.any(axis=1)
    weights = coefficients[support]
    values = np.empty((len(x), coefficients.shape[1]), np.float32)
    for some, block in similarity_blocks(x, rows[support], decay):
        values[some] = block @ weights
    return values


def fit(
    rows: Levels, signs: Matrix, ridges: Matrix, start: Matrix, decay: float
) -> tuple[Matrix, Matrix]:
    """The coefficients, and each row's least margin over the outputs.

    Only the support and some newcomers enter a round's kernel matrix. The first newcomers are
    the first rows, and later ones are those that the last round left inside the margin.
    """
    coefficients, margins = start.copy(), np.zeros(len(rows), np.float32)
    for _ in range(ROUNDS):
        working = np.count_nonzero(coefficients, axis=1) > 0
        others = np.flatnonzero(~working)
        inside = margins[others] < 1 - TOLERANCE
        # Taking the worst first would fill a round with outliers, so those inside keep their order.
        others = others[np.argsort(np.where(inside, 0, margins[others]), kind="stable")]
        wanted = min(np.count_nonzero(inside), np.count_nonzero(working) // 2)
        working[others[: max(wanted, NEWCOMERS)]] = True
        gram = similarity(rows[working], rows[working], decay)
        for output, sign in enumerate(signs[working].T):
            guess = coefficients[working, output]
            coefficients[working, output] = _descend(gram, sign, ridges[working], guess)
        values = np.empty_like(signs)
        values[working] = gram @ coefficients[working]
        values[~working] = outputs(rows[~working], rows, coefficients, decay)
        margins = (signs * values).min(axis=1)
        # A round is dear, and rows just inside the margin would hardly move the solution.
        if np.all(margins[~working] > 1 - 4 * TOLERANCE):
            break
    return coefficients, margins


def _descend(gram: Matrix, signs: Matrix, ridges: Matrix, start: Matrix) -> Matrix:
    """Brings (gram + ridges) @ coefficients towards the signs, never against a row's sign."""
    coefficients = start.copy()
    residuals = signs - gram @ coefficients - ridges * coefficients
    # How far each coefficient may still fall and rise.
    fall = np.where(signs > 0, -coefficients, -np.inf)
    rise = np.where(signs > 0, np.inf, -coefficients)
    for _ in range(STEPS_A_ROW * len(signs)):
        wanted = np.minimum(np.maximum(residuals, fall), rise)
        row = isamax(wanted)
        if abs(wanted[row]) < TOLERANCE / 2:
            break
        step = min(max(OVERSHOOT * residuals[row] / (1 + ridges[row]), fall[row]), rise[row])
        coefficients[row] += step
        fall[row] -= step
        rise[row] -= step
        residuals = saxpy(gram[row], residuals, a=-step)
        residuals[row] -= step * ridges[row]
    return coefficients
