"""The linear SVM of the Android malware papers, fitted on every label so far."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import softmax

from cybercl import Features, Floats, Integers, Probabilities, Setup, Task
from cybercl_baselines.rows import is_sparse, to_sparse

FOLDS = 5
TOLERANCE = 1e-6
"""A fit ends when a step promises less than this share of the objective."""


class LinearSvm:
    """The model of scikit-learn's ``LinearSVC``: squared hinge loss, one class against the rest.

    Its objective has one minimum, so starting from the last weights only saves time.
    ``calibrated`` averages five SVMs, each with Platt's sigmoid fitted on the fold that it left
    out, once every class has five rows. Without ``update``, only the first task is learnt.
    """

    def __init__(
        self,
        setup: Setup,
        *,
        c: Annotated[float, Field(gt=0)] = 0.1,
        calibrated: bool = False,
        update: bool = True,
    ) -> None:
        self.c, self.calibrated, self.update, self.seed = c, calibrated, update, setup.seed
        self.x: Any = None
        """Every row so far, with a constant column."""
        self.y: Integers = np.empty(0, dtype=np.int64)
        self.weights = np.zeros((setup.n_classes, setup.n_features + 1))
        self.ensemble: Any = None

    def learn(self, task: Task) -> None:
        if self.x is None:
            self.x = with_constant(task.x, is_sparse(task.x))
        elif not self.update:
            return
        elif sparse.issparse(self.x):
            self.x = sparse.vstack([self.x, with_constant(task.x, True)], format="csr")
        else:
            self.x = np.vstack([self.x, with_constant(task.x, False)])
        self.y = np.concatenate([self.y, task.y])
        classes, sizes = np.unique_counts(self.y)
        self.ensemble = None
        if self.calibrated and len(classes) > 1 and sizes.min() >= FOLDS:
            self.ensemble = platt_ensemble(self.x[:, :-1], self.y, self.c, self.seed)
            return
        x = self.x.astype(np.float64)
        for label in classes[1:] if len(classes) <= 2 else classes:
            sign = np.where(self.y == label, 1.0, -1.0)
            self.weights[label] = fit_svm(x, sign, self.c, self.weights[label])
        if len(classes) == 2:
            self.weights[classes[0]] = -self.weights[classes[1]]

    def predict(self, x: Features, task: int | None) -> Probabilities:
        classes = np.flatnonzero(np.bincount(self.y))
        rows = to_sparse(x) if sparse.issparse(self.x) else x
        probabilities = np.zeros((len(x), len(self.weights)))
        if self.ensemble is not None:
            probabilities[:, classes] = self.ensemble.predict_proba(rows)
        else:
            margins = rows @ self.weights[classes, :-1].T + self.weights[classes, -1]
            # Steeper with more classes, so that a clear winner outweighs all the others.
            probabilities[:, classes] = softmax(np.log2(len(classes)) * margins, axis=1)
        return probabilities


def with_constant(x: Features, as_sparse: bool) -> Any:
    ones = np.ones((len(x), 1), dtype=np.float32)
    if as_sparse:
        return sparse.hstack([to_sparse(x), to_sparse(ones)], format="csr")
    return np.hstack([x, ones])


def platt_ensemble(x: Any, y: Integers, c: float, seed: int) -> Any:
    # Importing scikit-learn takes longer than many a run without it.
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.svm import LinearSVC

    svm = LinearSVC(C=c, max_iter=10_000, random_state=seed)
    return CalibratedClassifierCV(svm, cv=FOLDS).fit(x, y)


def fit_svm(x: Any, sign: Floats, c: float, weights: Floats) -> Floats:
    """Minimises ‖w‖²/2 + c·Σ max(0, 1 − sign·x·w)² by Newton's method, from ``weights``."""

    def objective(w: Floats, slack: Floats) -> float:
        return float(w @ w / 2 + c * np.square(slack.clip(0)).sum())

    slack = 1 - sign * (x @ weights)
    while True:
        inside = np.flatnonzero(slack > 0)
        active = x[inside]
        gradient = weights - 2 * c * (active.T @ (sign[inside] * slack[inside]))
        step = newton_step(active, c, gradient)
        before, promised = objective(weights, slack), -gradient @ step
        if not promised > TOLERANCE * before:
            return weights + step
        gain, size = sign * (x @ step), 1.0
        while objective(weights + size * step, slack - size * gain) > before - size * promised / 10:
            size /= 2
        weights, slack = weights + size * step, slack - size * gain


def newton_step(active: Any, c: float, gradient: Floats) -> Floats:
    """Solves (I + 2c·XᵀX)·step = −gradient, for the rows X inside the margin."""
    width, columns = len(gradient), active.T
    if not sparse.issparse(active) and width <= 256:
        return np.linalg.solve(np.eye(width) + 2 * c * (columns @ active), -gradient)
    hessian = LinearOperator(
        (width, width), lambda v: v + 2 * c * (columns @ (active @ v)), dtype=float
    )
    return np.asarray(cg(hessian, -gradient, rtol=0.05)[0])
