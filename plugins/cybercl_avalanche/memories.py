"""Avalanche's memories, made to hold their own rows and nothing else."""

from typing import Any

import torch
from avalanche.training.plugins import AGEMPlugin
from avalanche.training.regularization import ACECriterion
from avalanche.training.storage_policy import ClassBalancedBuffer, ExperienceBalancedBuffer
from torch import Tensor
from torch.nn.functional import cross_entropy

from cybercl_avalanche.feed import Rows


class TaskMemory(ExperienceBalancedBuffer):
    """Shared evenly by the tasks so far."""

    def post_adapt(self, agent: Any, exp: Any) -> None:
        super().post_adapt(agent, exp)
        for group in self.buffer_groups.values():
            # Stock's is a view, which keeps a number for every row that the task had.
            group._buffer_weights = group._buffer_weights.clone()


class ClassMemory(ClassBalancedBuffer):
    """For DER and ER-ACE, which replay nothing while their memory is smaller than a batch."""

    def post_adapt(self, agent: Any, exp: Any) -> None:
        self.update_from_dataset(self.rows_of(agent, exp.dataset), agent)
        agent.batch_size_mem = max(1, min(agent.train_mb_size, len(self.buffer)))

    def rows_of(self, agent: Any, task: Rows) -> Rows:
        return task


class LogitMemory(ClassMemory):
    """DER's memory. Stock's keeps every task alive behind the subsets that it stores."""

    @torch.no_grad()
    def rows_of(self, agent: Any, task: Rows) -> Rows:
        x = task.columns[0]
        logits = [agent.model(part.to(agent.device)).cpu() for part in x.split(agent.eval_mb_size)]
        return Rows(*task.columns, torch.cat(logits))


class StableACE(ACECriterion):
    """Stock takes the log of a softmax, which gives NaN once two logits are 104 apart."""

    def __call__(self, out: Tensor, y: Tensor, memory_out: Tensor, memory_y: Tensor) -> Tensor:
        absent = out.new_full(out.shape[1:], -torch.inf).index_fill_(0, y, 0)
        return (cross_entropy(memory_out, memory_y) + cross_entropy(out + absent, y)) / 2


class BoundedAGEM(AGEMPlugin):
    """A-GEM on a memory of fixed size. Stock's grows, and fails with more tasks than samples."""

    def __init__(self, memory: int, sample_size: int) -> None:
        super().__init__(memory, sample_size)
        self.memory = TaskMemory(memory)

    def after_training_exp(self, strategy: Any, **_: Any) -> None:
        self.memory.post_adapt(strategy, strategy.experience)
        # One tensor to sample from while a task is learned, and no second copy between tasks.
        self.buffers = []

    def before_training_exp(self, strategy: Any, **_: Any) -> None:
        self.buffers = [self.memory.buffer] if self.memory.buffer_groups else []

    def sample_from_memory(self) -> list[Tensor]:
        rows: Rows = self.buffers[0]
        return rows.take(torch.randperm(len(rows))[: self.sample_size])

    def after_backward(self, strategy: Any, **kwargs: Any) -> None:
        # On a memory that is fitted perfectly this norm underflows, and stock divides by it.
        if self.reference_gradients.dot(self.reference_gradients) > torch.finfo().tiny:
            super().after_backward(strategy, **kwargs)
