"""Base classes that make a strategy of a scikit-learn or River classifier."""

from typing import Any

import numpy as np
from scipy.special import softmax

from cybercl import Features, Floats, Probabilities, Setup, Task


class PartialFit:
    """Gives each task to ``estimator.partial_fit``, in batches of ``batch_size`` rows."""

    multiclass = True

    def __init__(self, setup: Setup, estimator: Any, *, batch_size: int = 256) -> None:
        if not hasattr(estimator, "partial_fit"):
            raise TypeError(f"{type(estimator).__name__} has no partial_fit.")
        self.estimator, self.batch_size = estimator, batch_size
        self.classes = np.arange(setup.n_classes)
        for name, value in estimator.get_params().items():
            if name.endswith("random_state") and value is None:
                estimator.set_params(**{name: setup.seed})

    def learn(self, task: Task) -> None:
        for start in range(0, len(task.y), self.batch_size):
            rows = slice(start, start + self.batch_size)
            x = task.x[rows].astype(np.float64)
            self.estimator.partial_fit(x, task.y[rows], classes=self.classes)

    def predict(self, x: Features, task: int | None) -> Probabilities:
        rows = x.astype(np.float64)
        if hasattr(self.estimator, "predict_proba"):
            # Naive Bayes divides by zero for a class that has not arrived.
            with np.errstate(divide="ignore", invalid="ignore"):
                return normalised(self.estimator.predict_proba(rows))
        if not hasattr(self.estimator, "decision_function"):
            return np.asarray(np.eye(len(self.classes))[self.estimator.predict(rows)])
        margins = self.estimator.decision_function(rows)
        if margins.ndim == 1:
            margins = np.column_stack([-margins, margins])
        # Unscaled margins can be huge, and arcsinh keeps their probabilities apart.
        return np.asarray(softmax(np.log2(len(self.classes)) * np.arcsinh(margins), axis=1))


class River:
    """Gives each row to ``model.learn_one``, as a dict from column number to value."""

    multiclass = True

    def __init__(self, setup: Setup, model: Any) -> None:
        if setup.n_classes > 2 and not model._multiclass:
            raise TypeError(f"{model} tells two classes apart, and here are {setup.n_classes}.")
        self.model, self.n_classes = model, setup.n_classes

    def learn(self, task: Task) -> None:
        for row, label in zip(task.x, task.y.tolist(), strict=True):
            self.model.learn_one(dict(enumerate(row.tolist())), label)

    def predict(self, x: Features, task: int | None) -> Probabilities:
        votes = np.zeros((len(x), self.n_classes))
        for position, row in enumerate(x):
            features = dict(enumerate(row.tolist()))
            try:
                answer = self.model.predict_proba_one(features)
            except NotImplementedError:
                answer = {self.model.predict_one(features) or 0: 1}
            for label, probability in answer.items():
                votes[position, int(label)] = probability
        return normalised(votes)


def normalised(votes: Floats) -> Floats:
    """Rows that sum to 1. A model with no opinion, as before its first attack, answers benign."""
    votes = np.nan_to_num(votes)
    votes[votes.sum(axis=1) == 0, 0] = 1
    return np.asarray(votes / votes.sum(axis=1, keepdims=True))
