"""A support vector machine with a squared hinge loss, refitted from its last solution.

Each output f = Σ coefficient_i k(row_i, ·) minimises ‖f‖² + Σ max(0, 1 − sign_i f(row_i))² /
ridge_i. That is ridge regression on the rows inside the margin alone, so Newton's method guesses
those rows, solves, and guesses again (Chapelle, "Training a support vector machine in the
primal", 2007).
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from cybercl_kernel.kernel import Matrix, similarity, similarity_blocks
from cybercl_kernel.levels import Levels

TOLERANCE = 0.05
"""A row may lie so far inside the margin and still be left out of the support."""

STEPS = 20
"""A bound on both loops, as Newton's method without a line search may cycle."""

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
    for _ in range(STEPS):
        working = np.count_nonzero(coefficients, axis=1) > 0
        others = np.flatnonzero(~working)
        inside = margins[others] < 1
        # Taking the worst first would fill a round with outliers, so those inside keep their order.
        others = others[np.argsort(np.where(inside, 0, margins[others]), kind="stable")]
        wanted = min(np.count_nonzero(inside), np.count_nonzero(working) // 2)
        working[others[: max(wanted, NEWCOMERS)]] = True
        gram = similarity(rows[working], rows[working], decay)
        for output, sign in enumerate(signs[working].T):
            guess = coefficients[working, output]
            coefficients[working, output] = _newton(gram, sign, ridges[working], guess)
        values = np.empty_like(signs)
        values[working] = gram @ coefficients[working]
        values[~working] = outputs(rows[~working], rows, coefficients, decay)
        margins = (signs * values).min(axis=1)
        if np.all(margins[~working] > 1 - TOLERANCE):
            break
    return coefficients, margins


def _newton(gram: Matrix, signs: Matrix, ridges: Matrix, coefficients: Matrix) -> Matrix:
    for _ in range(STEPS):
        margins = signs * (gram @ coefficients)
        inside = np.maximum(1 - margins, 0)
        # At the optimum, sign × coefficient × ridge is how far a row lies inside the margin.
        pull = signs * coefficients * ridges
        if np.abs(np.where(pull < 0, pull / ridges, pull - inside)).max() < TOLERANCE:
            break
        support = np.flatnonzero(np.where(pull == 0, inside > 0, pull > 0))
        system = gram[support].take(support, axis=1)
        system[np.diag_indices(len(support))] += ridges[support]
        factor = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
        coefficients = np.zeros_like(coefficients)
        coefficients[support] = cho_solve(factor, signs[support], check_finite=False)
    return coefficients
