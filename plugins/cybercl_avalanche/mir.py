"""Maximally interfered retrieval (Aljundi et al. 2019), from the whole memory."""

from math import ceil
from typing import Annotated, Any

from cybercl_avalanche.adapter import LearningRate

# isort: split
import torch
from avalanche import training
from avalanche.training.plugins import SupervisedPlugin
from pydantic import Field, PositiveInt
from torch.nn.functional import cross_entropy

from cybercl import Setup, Tune
from cybercl_avalanche.memories import ClassMemory
from cybercl_avalanche.rows import Rows
from cybercl_avalanche.strategies import WithMemory


class MIR(WithMemory):
    """Each step draws ``subsample`` rows of the memory, and replays the ``share`` most harmed."""

    def __init__(
        self,
        setup: Setup,
        *,
        lr: LearningRate = 0.00141,
        subsample: Annotated[PositiveInt, Tune(32, 500, log=True)] = 281,
        share: Annotated[float, Field(gt=0, le=1), Tune(0.1, 0.9)] = 0.523,
        **rest: Any,
    ) -> None:
        self.subsample, self.share = subsample, share
        super().__init__(setup, lr=lr, **rest)

    def make_strategy(self, **common: Any) -> Any:
        plugin = Retrieval(
            ClassMemory(self.room_for(self.memory)), self.subsample, self.share, self.lr
        )
        return training.Naive(plugins=[plugin], **common)


class Retrieval(SupervisedPlugin):
    """Stock draws only from classes that the last batch lacked, which on two classes is none."""

    def __init__(self, memory: ClassMemory, subsample: int, share: float, lr: float) -> None:
        super().__init__()
        self.memory, self.subsample, self.share, self.lr = memory, subsample, share, lr
        self.rows: Rows | None = None

    def before_training_exp(self, strategy: Any, **_: Any) -> None:
        self.rows = self.memory.buffer if self.memory.buffer_groups else None

    def after_backward(self, strategy: Any, **_: Any) -> None:
        if self.rows is None:
            return
        drawn = self.rows.take(torch.randperm(len(self.rows))[: self.subsample])
        x, y = (each.to(strategy.device) for each in drawn[:2])
        model = strategy.model
        with torch.no_grad():
            virtual = model.weights - self.lr * model.weights.grad
            harm = cross_entropy(model.forward_with(virtual, x), y, reduction="none")
            harm -= cross_entropy(model(x), y, reduction="none")
        worst = harm.topk(ceil(self.share * len(y))).indices
        strategy._criterion(model(x[worst]), y[worst]).backward()

    def after_training_exp(self, strategy: Any, **_: Any) -> None:
        self.rows = None
        self.memory.post_adapt(strategy, strategy.experience)
