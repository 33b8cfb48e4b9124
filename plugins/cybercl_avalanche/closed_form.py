"""Gradients of the usual losses in closed form. On so small a network, autograd's cost shows."""

from typing import Any

import torch
from torch import Tensor

from cybercl_avalanche.network import activations, backpropagate, layers_of


class CrossEntropy:
    """An Avalanche plugin that takes over a ``FlatMLP``'s forward and backward pass in training.

    ``strategy.loss`` lacks the cross entropy. What other plugins add to it goes through autograd.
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
            return values[-1].detach().requires_grad_()

        def backward() -> None:
            delta = softmax(values[-1]) - one_hot.index_select(0, strategy.mb_y)
            self.add_to(delta, values[-1], strategy.mbatch)
            delta.div_(len(delta))
            if strategy.loss.requires_grad:
                strategy.loss.backward()
            if strategy.mb_output.grad is not None:
                delta += strategy.mb_output.grad
            backpropagate(delta, values, layers, parts)
            added = model.weights.grad
            model.weights.grad = gradient if added is None else gradient + added

        strategy.forward, strategy.criterion, strategy.backward = forward, lambda: 0, backward

    def add_to(self, delta: Tensor, logits: Tensor, batch: list[Tensor]) -> None:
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

    def add_to(self, delta: Tensor, logits: Tensor, batch: list[Tensor]) -> None:
        if self.hidden is not None:
            gap = self.softened(logits) - batch[3]
            delta.add_(gap, alpha=self.alpha / self.temperature)


def softmax(logits: Tensor) -> Tensor:
    """torch's is slow along a short last axis."""
    return logits.t().softmax(0).t()
