"""Pseudo-labels (Lee 2013): a network also learns its own answers on unlabelled rows."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from cybercl import Features, Setup, Tune
from cybercl_baselines.cbrs import BATCH, Cbrs, MinSteps, Rate, Steps

MOST_BATCHES = 32
"""Taken from one period, so that a long period does not outweigh the labels."""


class PseudoLabels(Cbrs):
    """``cbrs``, which also steps through the rows of a period that it is ``confidence`` sure of.

    They carry ``weight`` of the loss, beside true labels from the memory, and are never stored.
    """

    def __init__(
        self,
        setup: Setup,
        *,
        confidence: Annotated[float, Field(ge=0, le=1), Tune(0.6, 0.99)] = 0.905,
        weight: Annotated[float, Field(gt=0, lt=1), Tune(0.1, 0.9)] = 0.345,
        lr: Rate = 0.00276,
        steps: Steps = 4,
        min_steps: MinSteps = 56,
        **rest: Any,
    ) -> None:
        super().__init__(setup, lr=lr, steps=steps, min_steps=min_steps, **rest)
        self.confidence, self.weight = confidence, weight

    def observe(self, x: Features) -> None:
        probabilities = self.predict(x, None)
        guesses = probabilities.argmax(axis=1)
        sure = np.flatnonzero(probabilities.max(axis=1) >= self.confidence)
        sure = self.rng.permutation(sure)[: MOST_BATCHES * BATCH]
        for start in range(0, len(sure), BATCH):
            rows = sure[start : start + BATCH]
            self.step(x[rows], guesses[rows], self.weight)
