"""The exact Wasserstein distance between two sets of rows, by POT's network simplex."""

import warnings
from typing import Annotated

import numpy as np
import ot
from pydantic import Field

from cybercl import Floats, Integers, RunError, ShiftSample, UserError

Order = Annotated[float, Field(ge=1)]

MOST_ROWS = 10_000
"""The solver needs about 40 bytes for each pair of rows: 4 GB here."""
ITERATIONS = 2**62
"""In effect no cap. At its default one, POT returns a wrong value with only a warning."""
COARSE_FROM, COARSE_STEP = 400, 4


def _solve(costs: Floats) -> tuple[Floats, Floats]:
    """The optimal plan, in whole units of mass, and the columns' prices. It spoils ``costs``."""
    n, m = costs.shape
    offsets = np.zeros(m)
    if min(n, m) >= COARSE_FROM:
        # Taking a constant off a row or a column leaves the optimal plan as it is. With the
        # prices of a smaller problem taken off, the solver finds it in fewer pivots.
        _, prices = _solve(costs[::COARSE_STEP, ::COARSE_STEP].copy())
        costs -= (costs[:, ::COARSE_STEP] - prices).min(1, keepdims=True)
        offsets = costs.min(0)
        costs -= offsets
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        plan, log = ot.emd(np.full(n, float(m)), np.full(m, float(n)), costs, ITERATIONS, log=True)
    if log["warning"]:
        raise RunError(f"The Wasserstein solver did not converge ({log['warning']}).")
    return plan, log["v"] + offsets


def optimal_moves(a: Floats, b: Floats, order: float) -> tuple[Integers, Integers, Floats]:
    """The optimal plan: from which row of ``a``, to which row of ``b``, and what share of all."""
    if len(a) * len(b) > MOST_ROWS**2:
        raise UserError(
            f"An exact Wasserstein distance takes at most {MOST_ROWS:,} × {MOST_ROWS:,} rows, "
            f"and these are {len(a):,} × {len(b):,}. Use fewer rows."
        )
    # Centred, |a|² + |b|² − 2ab keeps its digits. Scaled, it suits the solver's fixed tolerance.
    centre = a.mean(0)
    a, b = a - centre, b - centre
    scale = max(np.abs(a).max(), np.abs(b).max()) or 1.0
    costs = ot.dist(a / scale, b / scale)
    if order != 2:
        costs /= costs.max() or 1.0
        costs **= order / 2
    plan, _ = _solve(costs)
    sources, targets = np.divmod(np.flatnonzero(plan > 0), len(b))
    return sources, targets, plan[sources, targets] / plan.size


def distance(a: Floats, b: Floats, order: float) -> float:
    sources, targets, shares = optimal_moves(a, b, order)
    lengths = np.linalg.norm(a[sources] - b[targets], axis=1)
    longest = lengths.max() or 1.0
    return float(longest * (shares @ (lengths / longest) ** order) ** (1 / order))


def wasserstein(a: ShiftSample, b: ShiftSample, *, order: Order = 2.0) -> float:
    """The γ-th root of the least mean cost, where a move costs its length to the power γ."""
    return 0.0 if a is b else distance(a.x, b.x, order)
