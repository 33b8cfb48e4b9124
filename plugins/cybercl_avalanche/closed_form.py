"""Gradients of the usual losses in closed form. On so small a network, autograd's cost shows."""

from typing import Any

import torch
from torch import Tensor

from cybercl_avalanche.network import activations, backpropagate, layers_of


class CrossEntropy:
    """An Avalanche plugin that takes over a ``FlatMLP``'s forward and backward pass in training.

    ``strategy.loss`` is neither computed nor used, so other plugins must add to the gradient.
    """

    def before_training_exp(self, strategy: Any, **_: Any) -> None:
        model = strategy.model
        gradient = torch.empty_like(model.weights)
        layers = layers_of(model.weights.detach(), model.shapes)
        parts = layers_of(gradient, model.shapes)
        one_hot = torch.eye(model.shapes[-1][0], device=gradient.device)
        values: list[Tensor] = []

        def forward() -> Tensor:
            values[:] = activations(strategy.mb_x, layers)
            return values[-1]

        def backward() -> None:
            delta = softmax(values[-1]) - one_hot.index_select(0, strategy.mb_y)
            self.add_to(delta, strategy)
            backpropagate(delta.div_(len(delta)), values, layers, parts)
            model.weights.grad = gradient

        strategy.forward, strategy.criterion, strategy.backward = forward, lambda: 0, backward

    def add_to(self, delta: Tensor, strategy: Any) -> None:
        """Adds other losses' gradients for each row's logits."""

    def after_training_exp(self, strategy: Any, **_: Any) -> None:
        del strategy.forward, strategy.criterion, strategy.backward


class Distillation(CrossEntropy):
    """Adds LwF's α KL(teacher ‖ network) on the old classes. Rows carry the teacher's answer."""

    def __init__(self, alpha: float, temperature: float) -> None:
        self.alpha, self.temperature = alpha, temperature
        self.hidden: Tensor | None = None
        """Added to the logits: 0 for an old class, and −∞ for any other."""

    def softened(self, logits: Tensor) -> Tensor:
        assert self.hidden is not None
        return softmax(self.hidden.add(logits, alpha=1 / self.temperature))

    def add_to(self, delta: Tensor, strategy: Any) -> None:
        if self.hidden is not None:
            gap = self.softened(strategy.mb_output) - strategy.mbatch[3]
            delta.add_(gap, alpha=self.alpha / self.temperature)


def softmax(logits: Tensor) -> Tensor:
    """torch's is slow along a short last axis."""
    return logits.t().softmax(0).t()
