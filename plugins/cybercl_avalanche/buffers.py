"""Counts the rows in a strategy's buffers, wherever it keeps them."""

from collections import deque
from collections.abc import Iterator
from logging import Logger
from types import ModuleType

from avalanche.benchmarks.utils import AvalancheDataset
from avalanche.benchmarks.utils.data_loader import MultiDatasetDataLoader
from avalanche.training.plugins import GEMPlugin, GSS_greedyPlugin
from torch.utils.data import DataLoader

# Loaders and their iterators show a buffer's rows a second time. The rest lead to everything.
_NOT_SEARCHED = (Iterator, DataLoader, MultiDatasetDataLoader, Logger, ModuleType, type)


def rows_in(strategy: object) -> int:
    rows, waiting, seen = 0, [strategy], set()
    while waiting:
        each = waiting.pop()
        if id(each) in seen or isinstance(each, _NOT_SEARCHED):
            continue
        seen.add(id(each))
        if isinstance(each, AvalancheDataset):
            rows += len(each)
        elif isinstance(each, GEMPlugin):
            rows += sum(map(len, each.memory_x.values()))
        elif isinstance(each, GSS_greedyPlugin):
            rows += each.ext_mem_list_current_index
        elif isinstance(each, dict):
            waiting += each.values()
        elif isinstance(each, list | tuple | set | deque):
            waiting += each
        else:
            waiting += getattr(each, "__dict__", {}).values()
    return rows
