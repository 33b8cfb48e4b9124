"""A stream in time order: a warm-up, and then a period for each hour, day, week or month."""

from datetime import UTC, datetime
from fractions import Fraction
from typing import Annotated

import numpy as np
import polars as pl
from pydantic import Field, PositiveInt

from cybercl import Integers, Plan, Pool, Source, Takes, TaskPlan, UserError
from cybercl_generators.apportioning import apportion

MAX_PERIODS = 1000
Length = Annotated[str, Field(pattern=r"^[1-9][0-9]{0,5}(s|m|h|d|w|mo|y)$")]


def periods(
    source: Source,
    *,
    length: Length = "1d",
    warm_up: Annotated[int, Field(ge=1, strict=True)] | datetime = 1,
    min_rows: PositiveInt = 1,
    attack_share: Annotated[float, Field(gt=0, lt=1)] | None = None,
    whole_traffic: bool = True,
) -> Plan:
    """``warm_up`` is a number of periods, or the time at which it ends.

    A period with fewer than ``min_rows`` rows joins the next. ``attack_share`` thins the attacks to
    that share. ``whole_traffic`` says that benign rows were not sampled, so that
    false alarms can be counted by the day.
    """
    spans = _spans(source, length, warm_up, min_rows)
    starts = pl.Series([source.time[rows].min() for rows in spans], dtype=pl.Datetime("us"))
    starts = starts.dt.truncate(length)
    ends = [*starts[1:], max(source.time[spans[-1]].max().item(), starts[-1])]
    if ends[-1] == starts[-1]:
        ends[-1] = starts.dt.offset_by(length)[-1]
    kept = _thinned(source, spans, attack_share) if attack_share else {}
    pools: dict[str, Pool] = {}
    tasks, none = [], np.empty(0, np.int64)
    for number, rows in enumerate(spans):
        name = starts[number].strftime(_spelling(length)) if number else "warm-up"
        members = {name: rows[source.label[rows] == 0] if attack_share else rows}
        takes: Takes = {name: "all"}
        for code, count in kept.get(number, {}).items():
            attack = f"{name}: {source.labels[code]}"
            members[attack], takes[attack] = rows[source.label[rows] == code], count
        if number:
            pools |= {pool: Pool(train=none, test=own) for pool, own in members.items()}
            days = (ends[number] - starts[number]).total_seconds() / 86_400
            tasks.append(
                TaskPlan(name=name, train={}, test=takes, days=days if whole_traffic else None)
            )
        else:
            pools |= {pool: Pool(train=own, test=none) for pool, own in members.items()}
            tasks.append(TaskPlan(name=name, train=takes, test={}))
    notes = []
    if attack_share:
        notes.append(f"Attacks are thinned to at most {100 * attack_share:g}% of rows.")
    return Plan(tasks=tasks, pools=pools, split="time", notes=notes)


def _spans(source: Source, length: str, warm_up: int | datetime, min_rows: int) -> list[Integers]:
    """The rows of the warm-up, and of each period."""
    starts = pl.Series(source.time).dt.truncate(length).to_numpy()
    order = np.argsort(starts, kind="stable")
    starts = starts[order]
    edges = np.flatnonzero(starts[1:] != starts[:-1]) + 1
    if isinstance(warm_up, datetime):
        if warm_up.tzinfo:  # As the rows' times with a zone are stored.
            warm_up = warm_up.astimezone(UTC)
        early = starts[edges] < np.datetime64(warm_up.replace(tzinfo=None))
        warm_up = 1 + int(np.count_nonzero(early))
    cuts: list[int] = []
    for edge in edges[warm_up - 1 :].tolist():
        if not cuts or min(edge - cuts[-1], len(order) - edge) >= min_rows:
            cuts.append(edge)
    if not 1 <= len(cuts) < MAX_PERIODS:
        raise UserError(
            f'With length = "{length}", {source.name} has {len(cuts):,} periods after the warm-up. '
            f"A stream needs from 1 to {MAX_PERIODS - 1}: change 'length' or 'warm_up'."
        )
    return np.split(order, cuts)


def _thinned(source: Source, spans: list[Integers], share: float) -> dict[int, dict[int, int]]:
    """How many rows of each attack each period keeps.

    The types get equal numbers as far as they have them, so that the rare ones are not lost.
    """
    counts = np.array([np.bincount(source.label[s], minlength=len(source.labels)) for s in spans])
    totals = counts.sum(0)
    room = int(totals[0] * share / (1 - share))
    kept: dict[int, dict[int, int]] = {}
    smallest_first = 1 + np.argsort(totals[1:], kind="stable")
    for served, code in enumerate(smallest_first.tolist()):
        rows = min(int(totals[code]), room // (len(smallest_first) - served))
        room -= rows
        weights = {n: Fraction(int(count)) for n, count in enumerate(counts[:, code]) if count}
        for number, count in apportion(rows, weights).items():
            kept.setdefault(number, {})[code] = count
    return kept


def _spelling(length: str) -> str:
    unit = length.lstrip("0123456789")
    by_unit = {"s": "%Y-%m-%d %H:%M:%S", "d": "%Y-%m-%d", "w": "%Y-%m-%d", "mo": "%Y-%m", "y": "%Y"}
    return by_unit.get(unit, "%Y-%m-%d %H:%M")
