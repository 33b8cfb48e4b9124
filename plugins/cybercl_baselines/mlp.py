"""A multi-layer perceptron that takes one step at a time."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from cybercl import Features, Floats, Integers, Probabilities
from cybercl_baselines.rows import cheapest

Array = NDArray[np.float32]

PENALTY = 1e-4
"""On the squares of the weights, as a multiple of one row's loss."""


class Mlp:
    """What ``partial_fit`` of scikit-learn's ``MLPClassifier`` computes, from the same seed.

    On a small batch, that spends most of its time in checking its input.
    """

    def __init__(self, inputs: int, width: int, classes: int, lr: float, seed: int) -> None:
        rng = np.random.RandomState(seed)
        self.layers: list[Array] = []
        """Each has a row of weights for each input, and then a row of biases."""
        for fan_in, fan_out in pairwise([inputs, width, width, classes if classes > 2 else 1]):
            bound = math.sqrt(6 / (fan_in + fan_out))
            self.layers.append(rng.uniform(-bound, bound, (fan_in + 1, fan_out)).astype(np.float32))
        self.means = [np.zeros_like(layer) for layer in self.layers]
        self.squares = [np.zeros_like(layer) for layer in self.layers]
        self.lr, self.steps = lr, 0

    def predict(self, x: Features) -> Probabilities:
        _, outputs = self._forward(x)
        return np.hstack([1 - outputs, outputs]) if outputs.shape[1] == 1 else outputs

    def step(self, x: Features, y: Integers, shares: Floats) -> None:
        """Lowers the cross-entropy, of which each row carries its share."""
        inputs, slope = self._forward(x)
        slope -= y[:, None] == (np.arange(slope.shape[1]) if slope.shape[1] > 1 else 1)
        slope *= shares[:, None]
        self.steps += 1
        for depth, layer in reversed(list(enumerate(self.layers))):
            gradient = PENALTY / len(y) * layer
            gradient[:-1] += inputs[depth].T @ slope
            gradient[-1] = slope.sum(axis=0)
            if depth:
                slope = slope @ layer[:-1].T * (inputs[depth] > 0)
            self._adam(depth, gradient)

    def _forward(self, x: Features) -> tuple[list[Any], Array]:
        """What each layer is given, and the probabilities. Two classes need only the attack's."""
        inputs = [cheapest(x)]
        for layer in self.layers[:-1]:
            inputs.append(np.maximum(inputs[-1] @ layer[:-1] + layer[-1], 0))
        logits = inputs[-1] @ self.layers[-1][:-1] + self.layers[-1][-1]
        return inputs, expit(logits) if logits.shape[1] == 1 else softmax(logits, axis=1)

    def _adam(self, depth: int, gradient: Array) -> None:
        """Kingma and Ba (2015). It works in the gradient's array, as new ones are dear."""
        mean, square = self.means[depth], self.squares[depth]
        mean *= 0.9
        gradient *= 0.1
        mean += gradient
        square *= 0.999
        gradient *= gradient
        gradient *= 0.1
        square += gradient
        change = np.sqrt(square, out=gradient)
        change += 1e-8
        np.divide(mean, change, out=change)
        change *= self.lr * math.sqrt(1 - 0.999**self.steps) / (1 - 0.9**self.steps)
        self.layers[depth] -= change
