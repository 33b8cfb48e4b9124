"""Riemannian walk (Chaudhry et al. 2018), with the arithmetic of Avalanche's ``RWalkPlugin``."""

from typing import Annotated, Any

from cybercl_avalanche.adapter import LearningRate

# isort: split
import torch
from avalanche import training
from avalanche.training.plugins import SupervisedPlugin
from pydantic import Field, NonNegativeFloat, PositiveInt
from torch import Tensor

from cybercl import Setup, Tune
from cybercl_avalanche.strategies import OnFlatMLP


class RWalk(OnFlatMLP):
    """``alpha`` is the newest batch's share of the Fisher. Paths are scored every ``delta_t``."""

    def __init__(
        self,
        setup: Setup,
        *,
        lr: LearningRate = 0.00443,
        ewc_lambda: Annotated[NonNegativeFloat, Tune(1e-2, 1e5, log=True)] = 1010.0,
        alpha: Annotated[float, Field(gt=0, le=1), Tune(1e-2, 1, log=True)] = 0.161,
        delta_t: PositiveInt = 10,
        **rest: Any,
    ) -> None:
        self.plugin = Walk(ewc_lambda, alpha, delta_t)
        super().__init__(setup, lr=lr, **rest)

    def make_strategy(self, **common: Any) -> Any:
        return training.Naive(plugins=[self.plugin], **common)


class Walk(SupervisedPlugin):
    """Between tasks it keeps the Fisher and the scores. Stock keeps ten such vectors."""

    def __init__(self, strength: float, alpha: float, delta_t: int) -> None:
        super().__init__()
        self.strength, self.alpha, self.delta_t = strength, alpha, delta_t
        self.fisher: Tensor | None = None
        self.scores: Tensor | None = None

    def before_training_exp(self, strategy: Any, **_: Any) -> None:
        weights = strategy.model.weights.detach()
        self.anchor, self.checkpoint = weights.clone(), weights.clone()
        self.gain, self.task_scores, self.importance = weights.new_zeros((3, len(weights)))
        if self.fisher is not None and self.scores is not None:
            self.importance = _scaled(self.fisher) + _scaled(self.scores.relu())

    def after_backward(self, strategy: Any, **_: Any) -> None:
        weights = strategy.model.weights
        self.gradient, self.previous = weights.grad, weights.detach().clone()
        squared = self.gradient.square()
        self.fisher = squared if self.fisher is None else self.fisher.lerp_(squared, self.alpha)
        distance = self.previous - self.anchor
        weights.grad = self.gradient.addcmul(self.importance, distance, value=2 * self.strength)

    def after_update(self, strategy: Any, **_: Any) -> None:
        weights = strategy.model.weights.detach()
        self.gain.addcmul_(self.gradient, self.previous - weights)
        if (strategy.clock.train_iterations + 1) % self.delta_t == 0:
            divergence = 0.5 * (weights - self.checkpoint).square() * self.fisher
            self.task_scores += self.gain / (divergence + torch.finfo().eps)
            self.gain.zero_()
            self.checkpoint = weights.clone()

    def after_training_exp(self, strategy: Any, **_: Any) -> None:
        before = self.task_scores if self.scores is None else self.scores
        self.scores = (before + self.task_scores) / 2
        del self.anchor, self.checkpoint, self.gain, self.task_scores, self.importance
        del self.gradient, self.previous


def _scaled(values: Tensor) -> Tensor:
    """To at most 1. Stock divides by zero where no weight has any importance."""
    return values / values.max().clamp(min=torch.finfo().tiny)
