"""A task's rows as an Avalanche dataset, whose batches are cut from tensors and not stacked."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from avalanche.benchmarks.utils import AvalancheDataset, DataAttribute
from avalanche.benchmarks.utils.classification_dataset import (
    TaskAwareSupervisedClassificationDataset as StockDataset,
)
from avalanche.benchmarks.utils.data_attribute import TaskLabels
from avalanche.benchmarks.utils.flat_data import ConstantSequence
from torch import Tensor
from torch.utils.data import TensorDataset, default_collate

from cybercl_avalanche.torch_private import collate_with


class Targets(DataAttribute):
    """Labels that are listed at once, not through three calls each."""

    def __init__(self, y: Tensor) -> None:
        self.labels: list[int] = y.tolist()
        super().__init__(self.labels, "targets")

    def __iter__(self) -> Iterator[int]:
        return iter(self.labels)

    @property
    def uniques(self) -> set[int]:
        return set(self.labels)


class Rows(StockDataset):
    """An Avalanche dataset held as tensors: features, labels, task labels (all 0), any extras.

    A subset owns a copy of its rows, so a memory does not keep its parent task alive. Transforms
    and other edits return a stock dataset.
    """

    collate_fn = staticmethod(default_collate)

    def __init__(self, *columns: Tensor) -> None:
        self.columns = columns

    @classmethod
    def of(cls, x: Tensor, y: Tensor) -> "Rows":
        return cls(x, y, torch.zeros_like(y))

    def take(self, positions: Sequence[int] | Tensor) -> list[Tensor]:
        if not isinstance(positions, Tensor):
            positions = torch.from_numpy(np.fromiter(positions, np.int64, len(positions)))
        return [column.index_select(0, positions) for column in self.columns]

    def __len__(self) -> int:
        return self.columns[0].shape[0]

    def __getitem__(self, position: Any) -> Any:
        if not isinstance(position, int | np.integer):
            return self.subset(torch.arange(len(self))[position])
        x, y, _, *extras = (column[int(position)] for column in self.columns)
        return [x, y, 0, *extras]

    def __getitems__(self, positions: Sequence[int]) -> "Batch":
        return Batch(self, positions)

    def subset(self, indices: Sequence[int] | Tensor) -> "Rows":
        if isinstance(indices, range) and indices == range(len(self)):
            return self
        return Rows(*self.take(indices))

    def concat(self, other: AvalancheDataset) -> AvalancheDataset:
        if len(other) == 0:
            return self
        if isinstance(other, Rows):
            return joined([self, other])
        return self._shallow_clone_dataset().concat(other)

    def with_transforms(self, group_name: str) -> "Rows":
        return self

    @property
    def targets(self) -> DataAttribute:
        return Targets(self.columns[1])

    @property
    def targets_task_labels(self) -> DataAttribute:
        return TaskLabels(ConstantSequence(0, len(self)))

    def _shallow_clone_dataset(self) -> StockDataset:
        attributes = list(self._data_attributes.values())
        return StockDataset(
            [TensorDataset(*self.columns[:2])],
            data_attributes=attributes,
            transform_groups={"train": None},  # or else a later concat drops added transforms
        )

    @property
    def _flat_data(self) -> Any:
        return self._shallow_clone_dataset()._flat_data

    @property
    def _data_attributes(self) -> dict[str, DataAttribute]:
        extras = [
            DataAttribute(list(column), f"extra_{number}", use_in_getitem=True)
            for number, column in enumerate(self.columns[3:])
        ]
        return {each.name: each for each in (self.targets, self.targets_task_labels, *extras)}


def joined(parts: Sequence[Rows]) -> Rows:
    """One copy of the rows, where Avalanche's ``concat_datasets`` makes one for each part."""
    if len(parts) == 1:
        return parts[0]
    return Rows(*map(torch.cat, zip(*(part.columns for part in parts), strict=True)))


class Row(list[Any]):
    """One of a ``Batch``. Its type tells torch's ``default_collate`` to call ``_collate``."""


class Batch:
    """The list of rows that a torch ``DataLoader`` asks for, fetched singly only on demand."""

    def __init__(self, rows: Rows, positions: Sequence[int]) -> None:
        self.rows, self.positions = rows, positions

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, place: int) -> Row:
        return Row(self.rows[self.positions[place]])


def _collate(batch: Batch | Sequence[Row], **_: Any) -> Any:
    if isinstance(batch, Batch):
        return batch.rows.take(batch.positions)
    return default_collate([list(row) for row in batch])


collate_with(Row, _collate)
