"""What makes a dataset easier, or smaller, than its row count suggests."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from cybercl.contracts import BENIGN, Features, Integers
from cybercl.data.datasets import Dataset
from cybercl.data.feature_view import FeatureView
from cybercl.data.giveaways import Shortcut, search
from cybercl.progress import progress
from cybercl.storage import Model

CELLS = 20_000_000


class Count(Model):
    rows: int
    distinct: int
    conflicting: int
    """Distinct vectors that occur under more than one label."""


class Audit(Model):
    features: list[str]
    total: Count
    attacks: Count
    labels: dict[str, Count]
    benign_and_attack: int
    """Distinct vectors that occur both as benign and as an attack."""
    constant: list[str]
    shortcuts: list[Shortcut]
    """For each label, the best first."""
    unsearched: list[str]
    """Labels with too few rows to look for any."""


def audit(dataset: Dataset) -> Audit:
    """One pass over the rows that scenarios would see, keeping a hash of each and a sample."""
    view = FeatureView(dataset, dataset.parts)
    marked = [marks.select("@label").collect().to_series() for marks in view.marks]
    totals: Counter[str] = Counter()
    for column in marked:
        totals.update(dict(column.value_counts().rows()))
    labels = [BENIGN, *sorted(totals.keys() - {BENIGN}, key=lambda name: (-totals[name], name))]
    rows = np.array([totals[label] for label in labels])
    each = np.clip(CELLS // (len(labels) * len(view.features)), 60, 20_000)
    share = np.r_[max(each, 2000), np.full(len(labels) - 1, each)] / np.maximum(rows, 1)
    rng, keys, ends, sample, sampled = np.random.default_rng(0), [], [], [], []
    with progress("Auditing", totals.total()) as advance:
        for x, names in _batches(view, marked):
            label = names.cast(pl.Enum(labels)).to_physical().cast(pl.UInt16)
            keys.append(pl.DataFrame({"vector": _hashes(x), "label": label}).unique())
            ends += [x.min(0), x.max(0)]
            chosen = rng.random(len(x)) < share[label.to_numpy()]
            sample.append(x[chosen])
            sampled.append(label.to_numpy()[chosen])
            advance(len(x))
        vectors = pl.concat(keys).sort("vector", "label")
        keys.clear()
        owners = np.concatenate(sampled).astype(np.int64)
        found = search(np.concatenate(sample), owners, labels, view.features, rows)
    constant = np.min(ends, 0) == np.max(ends, 0)
    return Audit(
        features=view.features,
        constant=[name for name, same in zip(view.features, constant, strict=True) if same],
        shortcuts=found.shortcuts,
        unsearched=found.unsearched,
        **_counts(vectors["vector"].to_numpy(), vectors["label"].to_numpy(), labels, rows),
    )


def _batches(view: FeatureView, labels: list[pl.Series]) -> Iterator[tuple[Features, pl.Series]]:
    step = max(CELLS // len(view.features), 1)
    for part, own in enumerate(labels):
        for start in range(0, len(own), step):
            rows = np.arange(start, min(start + step, len(own)))
            yield view.values(part, rows, view.features), own.slice(start, step)


def _hashes(x: Features) -> pl.Series:
    return pl.DataFrame(np.asfortranarray(x), orient="row").hash_rows()


def _counts(
    hashes: Integers, owners: Integers, labels: list[str], rows: Integers
) -> dict[str, Any]:
    """From (vector, label) pairs in sorted order, where equal vectors are neighbours."""
    fresh = np.r_[True, (hashes[1:] != hashes[:-1]) | (owners[1:] != owners[:-1])]
    hashes, owners = hashes[fresh], owners[fresh]
    first = np.r_[True, hashes[1:] != hashes[:-1]]
    last = np.r_[first[1:], True]
    shared = ~(first & last)
    is_attack = np.array([label != BENIGN for label in labels])
    attack = is_attack[owners]  # Benign sorts first, so a vector's last label tells.
    distinct, conflicting = (
        np.bincount(o, minlength=len(labels)) for o in (owners, owners[shared])
    )
    conflicts = int((last & shared).sum())
    return {
        "total": Count(rows=rows.sum(), distinct=first.sum(), conflicting=conflicts),
        "attacks": Count(
            rows=rows[is_attack].sum(), distinct=(last & attack).sum(), conflicting=conflicts
        ),
        "labels": {
            label: Count(rows=rows[i], distinct=distinct[i], conflicting=conflicting[i])
            for i, label in enumerate(labels)
            if rows[i]
        },
        "benign_and_attack": (shared & ~attack).sum(),
    }
