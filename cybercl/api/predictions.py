"""What ``cybercl run --predictions`` saved, and the rows that a strategy got most wrong."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cybercl.errors import UserError
from cybercl.running.predictions import belong_to, predictions_path
from cybercl.running.result import Result
from cybercl.scenarios.loading import choose, load, lock_of
from cybercl.scenarios.lock import Lock

if TYPE_CHECKING:
    import pandas

Place = str | os.PathLike[str]


def load_predictions(
    strategy: str,
    scenario: Place,
    *,
    data: str | None = None,
    seed: int = 0,
    set: dict[str, Any] | None = None,
    out: Place = "results",
) -> "pandas.DataFrame":
    """Each scored row's task, source row, label, attack type, score and predicted class.

    ``set`` picks one entry where several were run, by the settings that differ from the defaults.
    """
    return _read(lock_of(*choose(scenario, data)), strategy, seed, set, Path(out))


def worst_mistakes(
    strategy: str,
    scenario: Place,
    rows: int = 10,
    *,
    data: str | None = None,
    seed: int = 0,
    set: dict[str, Any] | None = None,
    out: Place = "results",
) -> "pandas.DataFrame":
    """The most confident false alarms and misses, so many of each, with their raw values.

    Rows with equal values are listed once, and ``copies`` counts them.
    """
    import pandas

    lock = lock_of(*choose(scenario, data))
    found, store = _read(lock, strategy, seed, set, Path(out)), load(lock).store
    found["vector"] = store.vector[np.searchsorted(store.rows, found["source_row"])]
    attack = found["label"] > 0
    kinds = {"false alarm": found["flagged"] & ~attack, "miss": ~found["flagged"] & attack}
    worst = []
    for kind, wrong in kinds.items():
        each = found[wrong].sort_values("score", ascending=kind == "miss", kind="stable")
        each.insert(0, "copies", each.groupby("vector")["vector"].transform("size"))
        each.insert(0, "mistake", kind)
        worst.append(each.drop_duplicates("vector").drop(columns="vector").head(rows))
    table = pandas.concat(worst, ignore_index=True)
    raw = store.raw(np.searchsorted(store.rows, table["source_row"]))
    names = [f"{name} (feature)" if name in table else name for name in lock.features]
    return pandas.concat([table, pandas.DataFrame(raw, columns=names)], axis=1)


def _read(
    lock: Lock, strategy: str, seed: int, settings: dict[str, Any] | None, out: Path
) -> "pandas.DataFrame":
    import pandas
    import polars as pl

    saved = {}
    for path in sorted(out.glob(f"runs/{lock.scenario.name}.*/*/seed-{seed}.json")):
        result = Result.cached(path)
        if not result or result.scenario.fingerprint != lock.scenario.fingerprint:
            continue
        if result.strategy.name == strategy and belong_to(predictions_path(path), result):
            saved[predictions_path(path)] = result.strategy.changed
    if not saved:
        raise UserError(
            f"{out} has no predictions of {strategy} on {lock.scenario.title} at seed {seed}. "
            "`cybercl run --predictions` saves them."
        )
    chosen = [path for path, changed in saved.items() if changed == (settings or {})]
    if settings is None and len(saved) == 1:
        chosen = list(saved)
    if len(chosen) != 1:
        choices = ", ".join(f"set={changed}" for changed in saved.values())
        raise UserError(f"Say which run of {strategy} is meant: {choices}.")
    frame = pl.read_parquet(chosen[0], glob=False)
    return pandas.DataFrame({column.name: column.to_numpy() for column in frame})
