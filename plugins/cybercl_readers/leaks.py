"""Columns that a model could read the answer from, and that say nothing about the traffic."""

import re

import polars as pl

import cybercl

ABOUT_THE_LABEL = re.compile(
    "label|class|attack|categor|target|malic|anomal|threat|family|scenario|verdict|^(sub)?type$",
    re.IGNORECASE,
)
ABOUT_THE_ROW = re.compile(r"(id|index|idx|seq|row|no|nr|num|number|#)\.?$", re.IGNORECASE)
CELLS_CHECKED = 5_000_000


def numbering_rows(parts: list[pl.LazyFrame], names: list[str]) -> list[str]:
    """Columns that count, or only ever grow, in every file. A CAN ID repeats, so it is not one."""
    if not names:
        return []
    cells = pl.col(names)
    steps, distinct, rows = cells.diff(), cells.n_unique(), pl.len()
    whole = (cells == cells.round()).all()
    counts = (steps.abs() == 1).mean() >= 0.9
    grows = (rows >= 20) & (steps >= 0).all() & (distinct >= (rows / 4).clip(15, 1000))
    shuffled = (rows >= 10) & whole & (distinct == rows) & (cells.max() - cells.min() < rows)
    tests = [
        (counts & ((steps > 0).mean() >= 0.9)) | grows | shuffled,
        whole & (distinct >= 0.99 * rows),
    ]
    found = set(names)
    heads = (part.select(names).head(CELLS_CHECKED // len(names)).collect() for part in parts)
    telling = False
    for head in (head for head in heads if len(head) >= 3):
        plainly, unique = (head.select(test).row(0, named=True) for test in tests)
        found = {n for n in found if plainly[n] or (unique[n] and ABOUT_THE_ROW.search(n))}
        telling = True
    return [name for name in names if name in found and telling]


def restating_label(rows: pl.LazyFrame, features: list[cybercl.Column]) -> list[str]:
    """Columns that are the label under other names, or a coarser or finer form of it."""
    names, label = [column.name for column in features], pl.col("@label")
    if not names:
        return []
    by_label = rows.group_by(label).agg(
        pl.len().alias("@rows"),
        pl.col(names).min().name.prefix("@low "),
        pl.col(names).max().name.prefix("@high "),
    )
    spans = by_label.collect(engine="streaming")
    if len(spans) < 2 or spans["@rows"].sum() < 2 * len(spans):
        return []
    found = []
    for column in features:
        low, high = spans[f"@low {column.name}"], spans[f"@high {column.name}"]
        fixed = low == high
        named = ABOUT_THE_LABEL.search(column.name)
        benign = (spans["@label"] == cybercl.BENIGN) & (spans["@rows"] >= (1 if named else 10))
        if fixed.all():
            restates = low.n_unique() > 1
        elif (fixed & benign).any() or (named and column.kind == "text"):
            restates = _tells_benign(rows, column.name)
        else:
            restates = False
        if restates:
            found.append(column.name)
    return found


def _tells_benign(rows: pl.LazyFrame, name: str) -> bool:
    """Whether no value is both benign and an attack's, but for a row in a thousand."""
    benign = (pl.col("@label") == cybercl.BENIGN).sum()
    sides = rows.group_by(name).agg(benign.alias("@benign"), (pl.len() - benign).alias("@attack"))
    counts = sides.select("@benign", "@attack").collect(engine="streaming")
    mixed = counts.min_horizontal().sum()
    return bool(1000 * mixed < min(counts.sum().row(0)))
