"""ELLA's shared basis (Ruvolo and Eaton 2013). Equation numbers are those of the B-ELLA paper."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lars_path

from cybercl import Floats, Integers
from cybercl_ella.task_model import TaskModel


class Basis:
    """A matrix L and a sparse code s for each task, such that the task's model is L·s."""

    def __init__(self, d: int, k: int, mu: float, lam: float, seed: int) -> None:
        self.mu, self.lam = mu, lam
        self.rng = np.random.default_rng(seed)
        self.columns = np.zeros((d, k))
        self.codes: dict[int, Floats] = {}
        self.a = np.zeros((k * (k + 1) // 2, d * (d + 1) // 2))
        """A is symmetric, and so is each of its k² blocks: these are the lower triangles."""
        self.b = np.zeros(k * d)
        self.users = np.zeros(k, dtype=int)

    def theta(self, task: int) -> Floats:
        return self.columns @ self.codes[task]

    def update(self, task: int, model: TaskModel, earlier: TaskModel | None) -> None:
        """Takes in a task's model, in place of its earlier one. No other task is looked at."""
        d, k = self.columns.shape
        if earlier is not None:
            self._add(self.codes[task], earlier, -1)
        # Each of the first k tasks has a column to itself, which so starts as that task's model.
        founder = task not in self.codes and len(self.codes) < k
        self.codes[task] = np.eye(k)[len(self.codes)] if founder else self.encode(model)
        self._add(self.codes[task], model, +1)

        # Equation 4's minimiser: (A/T + λI) vec L = b/T, in the columns that some task uses.
        live = np.repeat(self.users > 0, d)
        system = self._unpacked(np.flatnonzero(self.users))
        system[np.diag_indices_from(system)] += len(self.codes) * self.lam
        stacked = self.rng.standard_normal(k * d)
        stacked[live] = np.linalg.solve(system, self.b[live])
        self.columns = stacked.reshape(k, d).T

    def encode(self, model: TaskModel) -> Floats:
        """Equation 3: the s that minimises μ‖s‖₁ + ‖θ − L·s‖² in the metric of the Hessian."""
        root = np.linalg.cholesky(model.hessian).T
        with warnings.catch_warnings():
            # Tasks that are alike make equal columns, of which LARS rightly drops all but one.
            warnings.simplefilter("ignore", ConvergenceWarning)
            *_, code = lars_path(
                root @ self.columns,
                root @ model.theta,
                alpha_min=self.mu / (2 * len(root)),
                method="lasso",
                return_path=False,
            )
        return np.asarray(code)

    def _add(self, code: Floats, model: TaskModel, sign: int) -> None:
        """One task's terms in equations 9 and 10."""
        hessian = model.hessian
        products = sign * np.outer(code, code)[np.tri(len(code), dtype=bool)]
        self.a += np.outer(products, hessian[np.tri(len(hessian), dtype=bool)])
        self.b += np.kron(sign * code, hessian @ model.theta)
        self.users += sign * (code != 0)

    def _unpacked(self, columns: Integers) -> Floats:
        """The blocks of A that belong to these columns of L, as one matrix."""
        d, k = self.columns.shape
        blocks, within = places_in_triangle(k), places_in_triangle(d)
        system = np.empty((len(columns), d, len(columns), d))
        for (row, column), block in np.ndenumerate(blocks[np.ix_(columns, columns)]):
            system[row, :, column] = self.a[block].take(within)
        return system.reshape(len(columns) * d, len(columns) * d)


def places_in_triangle(size: int) -> Integers:
    """For each entry of a symmetric matrix, its place among those of the lower triangle."""
    places = np.zeros((size, size), dtype=np.int64)
    places[np.tri(size, dtype=bool)] = np.arange(size * (size + 1) // 2)
    return np.maximum(places, places.T)
