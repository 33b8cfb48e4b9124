"""What a recipe should drop, and what a board must own up to."""

import re

import numpy as np

from cybercl import registry
from cybercl.contracts import Features, Integers
from cybercl.data.datasets import Dataset
from cybercl.data.giveaways import search
from cybercl.scenarios.hashing import at_most
from cybercl.scenarios.source import Source
from cybercl.specs import ReaderSpec

ROWS_A_LABEL = 2000
CELLS = 5_000_000


def giveaways(source: Source, rows: Integers) -> list[str]:
    """Sentences on the features that give the labels of these rows away."""
    label = source.label[rows]
    counts = np.bincount(label, minlength=len(source.labels))
    present = np.flatnonzero(counts)
    each = int(np.clip(CELLS // (len(present) * len(source.features)), 60, ROWS_A_LABEL))
    limits = {code: each if code else ROWS_A_LABEL for code in present.tolist()}
    sample = np.unique(np.concatenate([at_most(rows[label == c], n) for c, n in limits.items()]))
    x = source.values(sample, source.features)
    return search(x, source.label[sample], source.labels, source.features, counts).sentences()


def identifying(source: Source, dataset: Dataset) -> list[str]:
    """The columns among the features that say which row, host or time it is."""
    reader = registry.find(ReaderSpec, dataset.reader).load()
    by_name = getattr(reader, "identifies", lambda _: False)
    columns = {column.name for column in dataset.columns}
    x = source.values(at_most(np.arange(len(source)), ROWS_A_LABEL), source.features)
    found = {}
    for feature, values in zip(source.features, x.T, strict=True):
        name = feature if feature in columns else re.sub("=.*", "", feature)
        found[name] = by_name(name) or _is_a_clock(values)
    return [] if all(found.values()) else [name for name, does in found.items() if does]


def _is_a_clock(values: Features) -> bool:
    """Whether the large values are all Unix times of a few years, in any unit."""
    large = values[values > 9e8]
    if 20 * len(large) < len(values) or not 0.9 * large.max() < large.min() < large.max():
        return False
    return any(1e9 < large.max() / unit < 2.1e9 for unit in (1, 1e3, 1e6, 1e9))
