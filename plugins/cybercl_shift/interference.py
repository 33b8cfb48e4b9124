"""What learning one task costs another, judged by a few small networks that learn them in turn."""

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from cybercl import Features, Flags, Floats, Integers, Setup, ShiftSample

BATCH = 64


def interference(
    samples: Sequence[ShiftSample],
    setup: Setup,
    *,
    probes: Annotated[int, Field(ge=1, le=256)] = 8,
    probe_width: Annotated[int, Field(ge=1, le=1024)] = 32,
    probe_steps: PositiveInt = 40,
    probe_rate: PositiveFloat = 0.01,
) -> Floats:
    """Cell (i, j) is the probes' mean MCC on task j just after j, less that just after i.

    It is NaN where task j lacks attacks or benign rows.
    """
    random = np.random.default_rng(setup.seed)
    networks = Probes(setup, probes, probe_width, random)
    scores = np.full((len(samples), len(samples)), np.nan)
    with np.errstate(over="ignore", invalid="ignore"):  # Unscaled features can pass float32.
        inputs = [sample.x.astype(np.float32) for sample in samples]
        for i, sample in enumerate(samples):
            for batch in random.integers(len(sample.y), size=(probe_steps, BATCH)):
                networks.step(inputs[i][batch], sample.y[batch], probe_rate)
            if not np.isfinite(networks.weights).all():
                break
            for j in range(i + 1):
                scores[i, j] = mean_mcc(networks.flag(inputs[j]), samples[j].y > 0)
    lost: Floats = scores.diagonal() - scores
    return lost


def mean_mcc(flagged: Flags, attack: Flags) -> float:
    """Over the rows of ``flagged``. A probe that gives one answer to all scores 0."""
    if attack.all() or not attack.any():
        return math.nan
    spread = flagged.std(1) * attack.std()
    covariance = (flagged & attack).mean(1) - flagged.mean(1) * attack.mean()
    return float(np.mean(covariance / np.where(spread > 0, spread, np.inf)))


class Probes:
    """Networks of one ReLU layer, which differ in their first weights and are trained by Adam.

    They share their arrays, so that one product serves all. Rows run along the last axis.
    """

    def __init__(self, setup: Setup, count: int, width: int, random: np.random.Generator) -> None:
        self._shapes = [
            (count * width, setup.n_features),
            (count * width, 1),
            (count, setup.n_classes, width),
            (count, setup.n_classes, 1),
        ]
        size = sum(map(math.prod, self._shapes))
        self.weights, self._mean, self._square = np.zeros((3, size), np.float32)
        self._layers, self._steps = self._parts(self.weights), 0
        for matrix in self._layers[::2]:
            matrix[:] = random.uniform(-1, 1, matrix.shape) / math.sqrt(matrix.shape[-1])

    def forward(self, x: Features) -> tuple[Features, Features]:
        """Each probe's hidden units, and its probability of each class."""
        first, first_bias, second, second_bias = self._layers
        hidden = first @ x.T
        hidden += first_bias
        hidden = np.maximum(hidden, 0, out=hidden).reshape(len(second), -1, len(x))
        logits = second @ hidden + second_bias
        odds = np.exp(logits - logits.max(1, keepdims=True))
        return hidden, odds / odds.sum(1, keepdims=True)

    def flag(self, x: Features) -> Flags:
        return self.forward(x)[1][:, 0] < 0.5

    def gradient(self, x: Features, y: Integers) -> Features:
        """Of each probe's mean cross entropy."""
        hidden, error = self.forward(x)
        error[:, y, np.arange(len(y))] -= 1
        error /= len(y)
        back = ((self._layers[2].mT @ error) * (hidden > 0)).reshape(-1, len(y))
        parts = back @ x, back.sum(1), error @ hidden.mT, error.sum(2)
        return np.concatenate([part.ravel() for part in parts])

    def step(self, x: Features, y: Integers, rate: float) -> None:
        gradient = self.gradient(x, y)
        self._steps += 1
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.001 * (gradient * gradient - self._square)
        unbiased = math.sqrt(1 - 0.999**self._steps) / (1 - 0.9**self._steps)
        self.weights -= rate * unbiased * self._mean / (np.sqrt(self._square) + 1e-8)

    def _parts(self, flat: Features) -> list[Features]:
        ends = np.cumsum([math.prod(shape) for shape in self._shapes])
        pieces = np.split(flat, ends[:-1])
        return [piece.reshape(shape) for piece, shape in zip(pieces, self._shapes, strict=True)]
