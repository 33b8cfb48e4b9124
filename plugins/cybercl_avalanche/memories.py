"""Avalanche's memories, made to hold their own rows and nothing else."""

from typing import Any

import torch
from avalanche.training.plugins import AGEMPlugin
from avalanche.training.regularization import ACECriterion
from avalanche.training.storage_policy import ClassBalancedBuffer, ExemplarsBuffer
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader

from cybercl_avalanche.rows import Rows


class TaskMemory(ExemplarsBuffer):
    """Shared evenly by the tasks so far: the rows that ``ExperienceBalancedBuffer`` keeps.

    Stock has a buffer for each task, so its bytes and its time grow with their number.
    """

    buffer: Rows

    def __init__(self, max_size: int) -> None:
        super().__init__(max_size)
        self.tasks_seen = 0
        self.sizes: list[int] = []
        """How many of the buffer's rows each task has, for the tasks that have any."""

    def post_adapt(self, agent: Any, exp: Any) -> None:
        self.tasks_seen += 1
        order = torch.rand(len(exp.dataset)).sort(descending=True).indices[: self.max_size]
        new = exp.dataset.subset(order)
        self.buffer = self.buffer.concat(new) if self.sizes else new
        self.sizes.append(len(new))
        self.resize(agent, self.max_size)

    def resize(self, strategy: Any, new_size: int) -> None:
        self.max_size = new_size
        share, remainder = divmod(new_size, max(1, self.tasks_seen))
        tasks = torch.split(torch.arange(len(self.buffer)), self.sizes)
        kept = [rows[: share + (task < remainder)] for task, rows in enumerate(tasks)]
        self.buffer = self.buffer.subset(torch.cat(kept))
        self.sizes = [len(rows) for rows in kept if len(rows)]


class ClassMemory(ClassBalancedBuffer):
    """Shared evenly by the classes so far."""

    def update_from_dataset(self, new_data: Rows, strategy: Any = None) -> None:
        super().update_from_dataset(new_data, strategy)
        # Stock's reservoir keys are a view, which keeps a number for every row that the task had.
        for group in self.buffer_groups.values():
            group._buffer_weights = group._buffer_weights.clone()


class BatchMemory(ClassMemory):
    """For DER and ER-ACE, which replay nothing while their memory is smaller than its batch."""

    def update_from_dataset(self, new_data: Rows, strategy: Any = None) -> None:
        super().update_from_dataset(new_data, strategy)
        strategy.batch_size_mem = max(1, min(strategy.train_mb_size, len(self.buffer)))


class LogitMemory(BatchMemory):
    """DER's memory. Stock's keeps every task alive behind the subsets that it stores."""

    @torch.no_grad()
    def update_from_dataset(self, new_data: Rows, strategy: Any = None) -> None:
        batches: DataLoader[Any] = DataLoader(new_data, strategy.eval_mb_size)
        logits = torch.cat([strategy.model(x.to(strategy.device)).cpu() for x, _, _ in batches])
        super().update_from_dataset(Rows(*new_data.columns, logits), strategy)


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
        self.buffers: list[Rows] = []

    def after_training_exp(self, strategy: Any, **_: Any) -> None:
        self.memory.post_adapt(strategy, strategy.experience)
        self.buffers, self.reference_gradients = [], torch.empty(0)

    def before_training_exp(self, strategy: Any, **_: Any) -> None:
        self.buffers = [self.memory.buffer] if self.memory.sizes else []

    def sample_from_memory(self) -> list[Tensor]:
        (rows,) = self.buffers
        return rows.take(torch.randperm(len(rows))[: self.sample_size])

    def after_backward(self, strategy: Any, **kwargs: Any) -> None:
        # On a memory that is fitted perfectly this norm underflows, and stock divides by it.
        if self.reference_gradients.dot(self.reference_gradients) > torch.finfo().tiny:
            super().after_backward(strategy, **kwargs)
