"""A network of one hidden layer, trained by Adam, for losses that scikit-learn does not have."""

import numpy as np

from cybercl import Features, Floats


class Network:
    def __init__(self, inputs: int, width: int, outputs: int, rng: np.random.Generator) -> None:
        self.weights = [
            rng.normal(0, np.sqrt(2 / inputs), (inputs, width)),
            np.zeros(width),
            rng.normal(0, np.sqrt(1 / width), (width, outputs)),
            np.zeros(outputs),
        ]

    def hidden(self, x: Features | Floats) -> Floats:
        return np.asarray(x @ self.weights[0] + self.weights[1]).clip(0)

    def __call__(self, x: Features | Floats) -> Floats:
        return np.asarray(self.hidden(x) @ self.weights[2] + self.weights[3])

    def backward(self, x: Features | Floats, slope: Floats) -> tuple[list[Floats], Floats]:
        """From a loss's gradient in the outputs, its gradients in the weights and the inputs."""
        hidden = self.hidden(x)
        inner = slope @ self.weights[2].T * (hidden > 0)
        gradients = [x.T @ inner, inner.sum(axis=0), hidden.T @ slope, slope.sum(axis=0)]
        return gradients, inner @ self.weights[0].T


class Adam:
    """Kingma and Ba (2015), with their constants. It changes ``weights`` in place."""

    def __init__(self, weights: list[Floats], lr: float) -> None:
        self.weights, self.lr, self.steps = weights, lr, 0
        self.moments = [(np.zeros_like(each), np.zeros_like(each)) for each in weights]

    def step(self, gradients: list[Floats]) -> None:
        self.steps += 1
        rate, warmth = self.lr / (1 - 0.9**self.steps), 1 - 0.999**self.steps
        for weight, gradient, moments in zip(self.weights, gradients, self.moments, strict=True):
            mean, square = moments
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient**2 - square)
            weight -= rate * mean / (np.sqrt(square / warmth) + 1e-8)
