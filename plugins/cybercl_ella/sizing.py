"""How large a model may be. Its statistics grow with the square of its number of inputs."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from cybercl import Features, Setup, UserError

MOST_UNKNOWNS = 5000
"""In the basis. Their linear system takes 200 MB, and solving it as much again."""

FOR_TASKS = 0.13
"""The share of ``max_state`` left for the tasks' own vectors: some 30 tasks on flows."""

FEWEST_COLUMNS = 8
"""Inputs are given up before the basis falls below this."""


def state_bytes(features: int, inputs: int, k: int, squares: int) -> int:
    """Of a learner with a basis of ``k`` columns and ``squares`` further square matrices."""
    d = inputs + 1
    basis = k * (k + 1) // 2 * (d * (d + 1) // 2) + 2 * k * d
    projection = features * inputs if inputs < features else 0
    return 8 * (basis + squares * d * d) + 4 * projection


def sizes_within(setup: Setup, dimensions: int | None, k: int, squares: int) -> tuple[int, int]:
    """The inputs and the columns of the basis: those asked for, or fewer under ``max_state``."""
    inputs = min(dimensions or setup.n_features, setup.n_features)
    if setup.max_state is not None:
        room = (1 - FOR_TASKS) * setup.max_state
        while inputs > 1 and state_bytes(setup.n_features, inputs, k, squares) > room:
            if k > FEWEST_COLUMNS:
                k -= 1
            else:
                inputs -= 1
    if (unknowns := k * (inputs + 1)) > MOST_UNKNOWNS:
        raise UserError(
            f"ELLA cannot take {inputs:,} features with k={k}: its basis is a linear system of "
            f"{unknowns:,} unknowns, which needs {20 * unknowns**2 / 1e9:.1f} GB. Keep the leading "
            f"principal components with --set dimensions={MOST_UNKNOWNS // k - 1} or fewer, or "
            "lower k."
        )
    return inputs, k


def principal_axes(x: Features, count: int) -> Features:
    """Of shape (features, count), about the origin. Axes that few rows do not span are random."""
    filler = np.random.default_rng(0).standard_normal((x.shape[1], count))
    _, _, found = randomized_svd(x, min(count, len(x)), n_iter=2, random_state=0)
    axes, _ = np.linalg.qr(np.column_stack([found.T, filler])[:, :count])
    return axes.astype(np.float32)
