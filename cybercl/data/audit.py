"""What makes a dataset easier, or smaller, than its row count suggests."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import polars as pl

from cybercl.contracts import BENIGN, Floats, Integers
from cybercl.data.datasets import Dataset
from cybercl.data.feature_view import FeatureView
from cybercl.progress import progress
from cybercl.storage import Model

ANY_ATTACK = "any attack"
GIVES_AWAY = 0.95
"""The balanced accuracy from which one column is said to give a label away."""
FEWEST_ROWS = 30
"""With fewer, some range of some column would fit the label by chance."""
CELLS = 20_000_000
BINS = 2048


class Count(Model):
    rows: int
    distinct: int
    conflicting: int
    """Distinct vectors that occur under more than one label."""


class Shortcut(Model):
    label: str
    column: str
    rule: str
    balanced_accuracy: float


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


def audit(dataset: Dataset) -> Audit:
    """One pass over the rows that scenarios would see, keeping a hash of each and a sample."""
    seen = FeatureView(dataset, dataset.parts)
    totals: Counter[str] = Counter()
    for frame in seen.frames:
        totals.update(dict(frame.group_by("@label").len().collect(engine="streaming").rows()))
    labels = sorted(totals, key=lambda label: (label != BENIGN, -totals[label], label))
    rows = np.array([totals[label] for label in labels])
    each = np.clip(CELLS // (len(labels) * len(seen.features)), 2 * FEWEST_ROWS, 20_000)
    rng, keys, ends, sample = np.random.default_rng(0), [], [], []
    with progress("Auditing", totals.total()) as advance:
        for batch in _batches(seen):
            label = batch["@label"].cast(pl.Enum(labels)).to_physical().cast(pl.UInt16)
            x = batch.select(seen.features)
            keys.append(pl.DataFrame({"vector": x.hash_rows(), "label": label}).unique())
            ends += [x.min(), x.max()]
            chosen = rng.random(len(x)) < (each / rows)[label.to_numpy()]
            sample.append(x.with_columns(label).filter(chosen))
            advance(len(x))
    vectors = pl.concat(keys).sort("vector", "label")
    keys.clear()
    hashes, owners = vectors["vector"].to_numpy(), vectors["label"].to_numpy()
    return Audit(
        features=seen.features,
        constant=[column.name for column in pl.concat(ends) if column.n_unique() == 1],
        shortcuts=_shortcuts(pl.concat(sample), labels, rows) if labels[0] == BENIGN else [],
        **_counts(hashes, owners, labels, rows),  # type: ignore[arg-type]
    )


def _batches(seen: FeatureView) -> Iterator[pl.DataFrame]:
    step = max(CELLS // len(seen.features), 1)
    for frame in seen.frames:
        for start in range(0, frame.select(pl.len()).collect().item(), step):
            yield frame.slice(start, step).select(*seen.features, "@label").collect()


def _counts(
    hashes: Integers, owners: Integers, labels: list[str], rows: Integers
) -> dict[str, object]:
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
        },
        "benign_and_attack": (shared & ~attack).sum(),
    }


def _shortcuts(sample: pl.DataFrame, labels: list[str], rows: Integers) -> list[Shortcut]:
    """For each column and attack, the range of values that best tells it from benign rows."""
    owners = sample["@label"].to_numpy().astype(np.int64)
    sizes = np.bincount(owners, minlength=len(labels))
    if len(labels) < 2 or sizes[0] < FEWEST_ROWS:
        return []
    names, sizes = [ANY_ATTACK, *labels[1:]], np.r_[sizes[1:].sum() * (len(labels) > 2), sizes[1:]]
    found = []
    for column in sample.drop("@label"):
        values, bins = np.unique(column.to_numpy(), return_inverse=True)
        width = -(-len(values) // BINS)
        count = -(-len(values) // width)
        table = np.bincount(owners * count + bins // width, minlength=len(labels) * count)
        counts = table.reshape(len(labels), count)
        shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
        attacks = np.vstack([np.average(shares[1:], 0, rows[1:]), shares[1:]])
        # Detection less false positives, for the range between two positions, is a difference here.
        gain = np.pad((attacks - shares[0]).cumsum(1), ((0, 0), (1, 0)))
        scores = 0.5 + np.ptp(gain, axis=1) / 2
        for i in np.flatnonzero((scores >= GIVES_AWAY) & (sizes >= FEWEST_ROWS)):
            rule = _rule(values, int(gain[i].argmin()) * width, int(gain[i].argmax()) * width)
            score = round(float(scores[i]), 4)
            found.append(
                Shortcut(label=names[i], column=column.name, rule=rule, balanced_accuracy=score)
            )
    return sorted(found, key=lambda each: (names.index(each.label), -each.balanced_accuracy))


def _rule(values: Floats, start: int, stop: int) -> str:
    """The attack's values are ``values[start:stop]``, wrapping around if ``stop`` comes first."""
    low, high = values[start % len(values)], values[min(stop, len(values)) - 1]
    if stop == 0 or (stop >= len(values) and start < stop):
        return f">= {low:g}"
    if start == 0 or start >= len(values):
        return f"<= {high:g}"
    if stop < start:
        return f"<= {high:g} or >= {low:g}"
    return f"= {low:g}" if low == high else f"{low:g} to {high:g}"
