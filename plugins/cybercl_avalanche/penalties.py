"""Avalanche's quadratic penalties, with their gradients added directly and not by autograd."""

from collections.abc import Mapping
from typing import Any

import torch
from avalanche.training.plugins import EWCPlugin, MASPlugin, SupervisedPlugin
from avalanche.training.utils import ParamData
from torch import nn

ByName = Mapping[str, ParamData]


def pull(model: nn.Module, strength: float, importances: ByName, anchors: ByName) -> None:
    """Adds the gradient of strength × Σ importance × (θ − anchor)²."""
    for name, parameter in model.named_parameters():
        if parameter.grad is not None and name in importances:
            distance = parameter.detach() - anchors[name].data.to(parameter.device)
            importance = importances[name].data.to(parameter.device)
            parameter.grad.addcmul_(importance, distance, value=2 * strength)


class SummedEWC(EWCPlugin):
    """EWC with a penalty for every past task, at the cost of one.

    Σ Fₜ(θ − θₜ)² is F(θ − μ)² plus a constant, where F = Σ Fₜ and μ = Σ Fₜθₜ / F.
    """

    def __init__(self, ewc_lambda: float) -> None:
        super().__init__(ewc_lambda, mode="online", decay_factor=1.0)

    def before_backward(self, strategy: Any, **_: Any) -> None:
        pass

    def after_backward(self, strategy: Any, **_: Any) -> None:
        if (last := strategy.clock.train_exp_counter - 1) >= 0:
            pull(strategy.model, self.ewc_lambda, self.importances[last], self.saved_params[last])

    def after_training_exp(self, strategy: Any, **kwargs: Any) -> None:
        now = strategy.clock.train_exp_counter
        importances, anchors = self.importances.get(now - 1, {}), self.saved_params.get(now - 1)
        super().after_training_exp(strategy, **kwargs)
        for name, before in importances.items():
            total = self.importances[now][name].data
            share = torch.where(total > 0, before.data / total, 0)
            self.saved_params[now][name].data.lerp_(anchors[name].data, share)


class DirectMAS(MASPlugin):
    """Stock's ``before_backward`` also raises once a batch's loss reaches exactly zero."""

    def before_backward(self, strategy: Any, **_: Any) -> None:
        pass

    def after_backward(self, strategy: Any, **_: Any) -> None:
        if self.importance:
            pull(strategy.model, self._lambda, self.importance, self.params)


class DirectSI(SupervisedPlugin):
    """Stock's synaptic intelligence as it is on a GPU. Of its seven vectors, one is state.

    On a CPU, stock's saved weights alias the live ones, so its penalty is always zero.
    """

    CLIP = 1e-3
    """Stock's bound on a weight's importance."""

    def __init__(self, si_lambda: float, eps: float) -> None:
        super().__init__()
        self.si_lambda, self.eps = si_lambda, eps
        self.omega = torch.zeros(())

    def before_training_exp(self, strategy: Any, **_: Any) -> None:
        self.anchor = strategy.model.weights.detach().clone()
        self.path = torch.zeros_like(self.anchor)
        self.importance = self.omega.clamp(max=self.CLIP).to(self.anchor)

    def after_backward(self, strategy: Any, **_: Any) -> None:
        weights = strategy.model.weights
        self.previous = weights.detach().clone()
        weights.grad.addcmul_(self.importance, self.previous - self.anchor, value=self.si_lambda)

    def after_update(self, strategy: Any, **_: Any) -> None:
        weights = strategy.model.weights
        self.path += weights.grad * (weights.detach() - self.previous)

    def after_training_exp(self, strategy: Any, **_: Any) -> None:
        moved = strategy.model.weights.detach() - self.anchor
        self.omega = self.omega - self.path / (moved.square() + self.eps)
        del self.anchor, self.path, self.importance, self.previous
