"""One task for each group of rows, at the natural class ratio."""

from typing import Literal

import numpy as np
from pydantic import PositiveInt

import cybercl
from cybercl import BENIGN, Integers, Plan, Pool, Source, TaskPlan, UserError

MAX_GROUPS = 1000


def groups(
    source: Source,
    *,
    by: Literal["capture", "file", "day", "label"] = "file",
    split: Literal["fixed", "per-seed"] = "fixed",
    max_rows: PositiveInt = 200_000,
) -> Plan:
    found = {name: cybercl.at_most(rows, max_rows) for name, rows in _members(source, by).items()}
    train, test = np.ones(len(source), bool), np.zeros(len(source), bool)
    if split == "fixed":
        sample = source.read(np.concatenate([*found.values()]))
        train[:] = False
        train[sample.rows], test[sample.rows] = ~sample.test, sample.test
    pools, tasks = {}, []
    for group, rows in found.items():
        takes: cybercl.Takes = {}
        for code in np.unique(source.label[rows]):
            name, own = f"{group}: {source.labels[code]}", rows[source.label[rows] == code]
            pools[name] = Pool(train=own[train[own]], test=own[test[own]])
            takes[name] = "all"
        tasks.append(TaskPlan(name=group, train=takes, test=takes))
    return Plan(tasks=tasks, pools=pools, split=split)


def _members(source: Source, by: str) -> dict[str, Integers]:
    if by == "label":
        # Benign rows are dealt out in proportion, so every task has the dataset's class ratio.
        attacks = {label: source.rows_of(label) for label in source.labels[1:]}
        if not attacks:
            raise UserError(f'by = "label" needs attacks, and {source.name} has none.')
        benign = cybercl.shuffled(source.rows_of(BENIGN), "benign")
        ends = np.cumsum([len(rows) for rows in attacks.values()])
        shares = np.split(benign, ends[:-1] * len(benign) // ends[-1])
        pairs = zip(attacks.items(), shares, strict=True)
        return {label: np.sort(np.r_[rows, share]) for (label, rows), share in pairs}
    if by == "day":
        days, group = np.unique(source.time.astype("datetime64[D]"), return_inverse=True)
        names = list(map(str, days))
    else:
        names, group = source.files, source.file.astype(np.int64)
    if len(names) > MAX_GROUPS:
        raise UserError(f'by = "{by}" gives {len(names):,} tasks. The limit is {MAX_GROUPS:,}.')
    members = {name: np.flatnonzero(group == index) for index, name in enumerate(names)}
    times = source.column("@time")
    if times is None or any(np.isnat(times[rows]).all() for rows in members.values()):
        return members
    return dict(sorted(members.items(), key=lambda item: np.nanmin(times[item[1]])))
