"""The batches of Avalanche's loaders, from the same random draws, without a call for each row."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from avalanche.benchmarks.utils.data_loader import MultiDatasetDataLoader
from torch import Tensor
from torch.utils.data import default_collate

from cybercl_avalanche.rows import Rows, joined


class WholeBatches:
    """An Avalanche plugin. A loader with any other rows or settings is left as it is."""

    def before_training_epoch(self, strategy: Any, **_: Any) -> None:
        loader = strategy.dataloader
        if not isinstance(loader, MultiDatasetDataLoader) or "_get_loader" in vars(loader):
            return
        settings = loader.loader_kwargs
        if (
            all(isinstance(dataset, Rows) and len(dataset) for dataset in loader.datasets)
            and settings["collate_fn"] is default_collate
            and settings.get("shuffle")
            and not any(map(settings.get, ("drop_last", "generator", "sampler")))
            and not loader.never_ending
        ):
            loader._get_loader = partial(_epoch, joined(loader.datasets), loader)


def _epoch(rows: Rows, loader: MultiDatasetDataLoader) -> Iterator[list[Tensor]]:
    """Each batch has a part from each of the loader's datasets, whose rows are joined."""
    _draw_seed()  # A DataLoader draws one for its workers.
    leading, decks, start = loader.termination_dataset, [], 0
    for place, (dataset, size) in enumerate(zip(loader.datasets, loader.batch_sizes, strict=True)):
        again = loader.oversample_small_datasets and place != leading
        decks.append(_dealt(start, len(dataset), size, again))
        start += len(dataset)
    for first in decks[leading]:
        parts = [first if deck is decks[leading] else next(deck, None) for deck in decks]
        yield rows.take(torch.cat([part for part in parts if part is not None]))


def _dealt(start: int, count: int, size: int, again: bool) -> Iterator[Tensor]:
    """Positions as a ``BatchSampler`` of a ``RandomSampler`` gives them."""
    while True:
        generator = torch.Generator().manual_seed(_draw_seed())
        yield from torch.split(torch.randperm(count, generator=generator) + start, size)
        if not again:
            return


def _draw_seed() -> int:
    return int(torch.empty((), dtype=torch.int64).random_())
