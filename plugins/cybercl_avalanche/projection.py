"""GEM's quadratic programme. Avalanche leaves it to a solver that pip does not install."""

import numpy as np
import torch
from scipy.linalg import solve_triangular
from scipy.optimize import nnls
from torch import Tensor

RIDGE = 1e-3
"""Avalanche's, which keeps the programme convex when past gradients coincide."""


def project(gradient: Tensor, past: Tensor, margin: float) -> Tensor:
    """g + Gᵀv, where v ≥ ``margin`` minimises ½ vᵀGGᵀv + gᵀGᵀv and G is ``past``."""
    exact = past.double()
    gram = (exact @ exact.t()).cpu().numpy() + RIDGE * np.eye(len(past))
    slope = past.mv(gradient).cpu().numpy() + margin * gram.sum(axis=1)
    # With gram = LLᵀ and v = margin + u, this is the least ‖Lᵀu + L⁻¹ slope‖ for u ≥ 0.
    lower = np.linalg.cholesky(gram)
    extra, _ = nnls(lower.T, -solve_triangular(lower, slope, lower=True), maxiter=100 * len(past))
    return gradient.addmv(past.t(), torch.from_numpy(margin + extra).to(gradient))
