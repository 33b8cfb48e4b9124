"""Consecutive periods, each tested on what came after its training rows."""

from typing import Annotated

import numpy as np
from pydantic import Field, PositiveInt

import cybercl
from cybercl import Plan, Pool, Source, TaskPlan, UserError


def timeline(
    source: Source,
    *,
    tasks: Annotated[int, Field(ge=1, le=1000)] = 8,
    test_share: Annotated[float, Field(ge=0.01, le=0.99)] = 1 / 3,
    max_rows: PositiveInt = 200_000,
) -> Plan:
    """Periods hold about equally many rows. Rows of one instant are never parted."""
    order = np.argsort(source.time, kind="stable")
    times = source.time[order]
    marks = [(task + part) / tasks for task in range(tasks) for part in (0, 1 - test_share)]
    cuts = np.searchsorted(times, times[[int(mark * len(times)) for mark in marks]])
    spans = np.split(order, cuts[1:])
    if not all(map(len, spans)):
        instants = 1 + np.count_nonzero(times[1:] != times[:-1])
        raise UserError(
            f"{source.name} has {instants:,} distinct times, too few or too uneven "
            f"for {tasks} periods with a training and a test part each. Lower 'tasks'. If the "
            "date and the time of day are two columns, join them before importing."
        )
    pools, plans = {}, []
    for number, (train, test) in enumerate(zip(spans[::2], spans[1::2], strict=True), 1):
        kept = min(max_rows / (len(train) + len(test)), 1)
        name = f"period {number}"
        pools[name] = Pool(
            train=cybercl.at_most(train, int(kept * len(train))),
            test=cybercl.at_most(test, int(kept * len(test))),
        )
        start = str(source.time[train[0]].astype("datetime64[s]")).replace("T", " ")
        plans.append(TaskPlan(name=f"from {start}", train={name: "all"}, test={name: "all"}))
    return Plan(tasks=plans, pools=pools, split="time")
