"""The score to beat."""

import numpy as np

from cybercl import Features, Probabilities, Setup, Task


class Constant:
    """Calls every row benign."""

    def __init__(self, setup: Setup) -> None:
        self.n_classes = setup.n_classes

    def learn(self, task: Task) -> None:
        pass

    def predict(self, x: Features, task: int | None) -> Probabilities:
        probabilities = np.zeros((len(x), self.n_classes))
        probabilities[:, 0] = 1
        return probabilities
