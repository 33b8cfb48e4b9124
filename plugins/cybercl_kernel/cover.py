"""Which rows to have labelled: those that best stand in for the doubtful ones."""

import numpy as np

from cybercl import Integers
from cybercl_kernel.kernel import Matrix


def greedy_cover(alike: Matrix, weights: Matrix, covered: Matrix, budget: int) -> Integers:
    """Picks rows one by one to raise Σ_j weight_j × max(covered_j, max over picks i of alike_ij).

    A row's gain can only fall as others are picked, so a stale gain is an upper bound, and only
    the leader's needs computing again (Minoux's lazy greedy).
    """
    gains = np.maximum(alike - covered, 0) @ weights
    picks: list[int] = []
    while len(picks) < min(budget, len(alike)):
        leader = int(gains.argmax())
        gains[leader] = np.maximum(alike[leader] - covered, 0) @ weights
        if gains[leader] == gains.max():
            picks.append(leader)
            covered = np.maximum(covered, alike[leader])
            gains[leader] = -np.inf
    return np.array(picks, dtype=np.int64)
