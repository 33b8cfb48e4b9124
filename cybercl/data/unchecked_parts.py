"""Looks for damage in a part of format 1, whose manifest has no checksum of it."""

from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

from cybercl.data.cards import CardFile

ROWS = 262_144


def plausible(
    path: Path, labels: dict[str, int], features: list[str], listed: CardFile | None
) -> bool:
    """Whether every row decodes, with finite features and the labels that were counted.

    A changed number that is still a number shows only where a card has the file's ``values``.
    """
    counts, total = Counter[str](), 0
    try:
        scan = pl.scan_parquet(path, glob=False)
        for start in range(0, sum(labels.values()), ROWS):
            rows = scan.slice(start, ROWS).collect()
            counts.update(dict(rows["@label"].value_counts().rows()))
            if not all(rows[name].is_finite().fill_null(False).all() for name in features):
                return False
            total += sum_of_values(rows) if listed and listed.values else 0
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        return False
    return counts == labels and (not listed or listed.values in (0, total))


def sum_of_values(rows: pl.DataFrame) -> int:
    """The sum of the features' bit patterns, which no version of Parquet changes."""
    features = rows.select(pl.col(pl.Float32)).to_numpy()
    return int(features.view(np.uint32).sum(dtype=np.uint64))
