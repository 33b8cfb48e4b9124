"""Gradient episodic memory (Lopez-Paz and Ranzato 2017), on a memory of fixed size."""

from typing import Annotated, Any

from cybercl_avalanche.adapter import LearningRate

# isort: split
import numpy as np
import torch
from avalanche import training
from avalanche.training.plugins import SupervisedPlugin
from pydantic import NonNegativeFloat, PositiveInt

from cybercl import Setup, Tune
from cybercl_avalanche.memories import TaskMemory
from cybercl_avalanche.projection import project
from cybercl_avalanche.strategies import WithMemory


class GEM(WithMemory):
    """``margin`` is the paper's γ. Past ``constraints`` tasks, neighbours share a constraint."""

    def __init__(
        self,
        setup: Setup,
        *,
        lr: LearningRate = 0.000841,
        margin: Annotated[NonNegativeFloat, Tune(0, 1)] = 0.948,
        constraints: PositiveInt = 8,
        **rest: Any,
    ) -> None:
        self.margin, self.constraints = margin, constraints
        super().__init__(setup, lr=lr, **rest)

    def make_strategy(self, **common: Any) -> Any:
        plugin = Constraints(TaskMemory(self.room_for(self.memory)), self.margin, self.constraints)
        return training.Naive(plugins=[plugin], **common)


class Constraints(SupervisedPlugin):
    def __init__(self, memory: TaskMemory, margin: float, most: int) -> None:
        super().__init__()
        self.memory, self.margin, self.most = memory, margin, most
        self.groups: list[tuple[torch.Tensor, torch.Tensor]] = []

    def before_training_exp(self, strategy: Any, **_: Any) -> None:
        if sizes := self.memory.sizes:
            merged = [int(run.sum()) for run in np.array_split(sizes, min(self.most, len(sizes)))]
            x, y = (each.to(strategy.device) for each in self.memory.buffer.columns[:2])
            self.groups = list(zip(torch.split(x, merged), torch.split(y, merged), strict=True))

    def after_backward(self, strategy: Any, **_: Any) -> None:
        if not self.groups:
            return
        weights = strategy.model.weights
        past = weights.new_empty((len(self.groups), len(weights)))
        for place, (x, y) in enumerate(self.groups):
            loss = strategy._criterion(strategy.model(x), y)
            past[place] = torch.autograd.grad(loss, weights)[0]
        if (past.mv(weights.grad) < 0).any():  # equation 7
            weights.grad = project(weights.grad, past, self.margin)

    def after_training_exp(self, strategy: Any, **_: Any) -> None:
        self.groups = []
        self.memory.post_adapt(strategy, strategy.experience)
