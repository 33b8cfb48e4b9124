"""Tasks made of distinct vectors, so that a much-repeated row counts as much as any other."""

from typing import Annotated

import numpy as np
from pydantic import Field, PositiveInt

import cybercl
from cybercl import BENIGN, Integers, Plan, Pool, Sample, Source, Takes, TaskPlan, UserError

READ_VALUES = 20_000_000
"""The rows of a class are sampled down to so many values before they are compared."""


class Group(cybercl.Model):
    """One task: the benign rows and the attacks of some files."""

    name: str = ""
    files: list[str] = []
    """All of them, if none is listed."""
    attacks: list[str] = []
    """Each of these has rows of its own. If none is listed, all attacks share theirs."""


def distinct(
    source: Source,
    *,
    tasks: Annotated[list[Group], Field(min_length=1)],
    benign_rows: PositiveInt = 1400,
    attack_rows: PositiveInt = 600,
    periods: Annotated[int, Field(ge=1, le=1000)] | None = None,
) -> Plan:
    """A task trains on at most so many rows of each kind, and is tested on at most half as many.

    With ``periods`` the result is for a stream instead: all of a group's vectors are dealt out at
    random among that many periods.
    """
    pools: dict[str, Pool] = {}
    plans = []
    for group in tasks:
        name = group.name or " + ".join(group.attacks or group.files) or "all"
        train: Takes = {}
        test: Takes = {}
        for pool, rows in _classes(source, group).items():
            if pool not in pools:
                sample = _one_row_a_vector(source, rows)
                tested = np.ones_like(sample.test) if periods else sample.test
                pools[pool] = Pool(train=sample.rows[~tested], test=sample.rows[tested])
            most = benign_rows if pool.rpartition(": ")[2] == BENIGN else attack_rows
            train[pool] = min(most, len(pools[pool].train))
            size = len(pools[pool].test)
            test[pool] = size // periods if periods else min(most // 2, size)
        if periods:
            plans += [TaskPlan(name=f"{name} {n + 1}", train={}, test=test) for n in range(periods)]
        else:
            plans.append(TaskPlan(name=name, train=train, test=test))
    return Plan(tasks=plans, pools=pools, split="time" if periods else "fixed")


def _classes(source: Source, group: Group) -> dict[str, Integers]:
    """The rows of each of the group's pools, by the pool's name."""
    for file in group.files:
        if file not in source.files:
            raise UserError.unknown(f"file of {source.name}:", file, source.files)
    files = [source.files.index(file) for file in group.files or source.files]
    inside = np.isin(source.file, files)
    found = {label: source.rows_of(label) for label in (BENIGN, *group.attacks)}
    if not group.attacks:
        found["attacks"] = np.flatnonzero(source.label)
    where = "".join(f"{file}: " for file in group.files)
    return {where + label: rows[inside[rows]] for label, rows in found.items()}


def _one_row_a_vector(source: Source, rows: Integers) -> Sample:
    sample = source.read(cybercl.at_most(rows, READ_VALUES // len(source.features)))
    return sample[np.sort(np.unique(sample.vector, return_index=True)[1])]
