"""What each chart shows. Observable Plot draws them on the site, and Matplotlib for a paper."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from cybercl.reports import shift_wording, wording
from cybercl.reports.series import Series
from cybercl.results.boards import Board
from cybercl.results.rows import Row
from cybercl.running.result import listed
from cybercl.scenarios.lock import ScenarioInfo
from cybercl.shift.record import ShiftMaps

Values = Sequence[float | None]
LONGEST_TICK = 16


@dataclass(frozen=True)
class Line:
    label: str
    x: Sequence[float]
    y: Values
    low: Values = ()
    high: Values = ()
    id: str = ""
    """Its row's, so that it can follow a board's filter."""


@dataclass(frozen=True)
class Lines:
    x_label: str
    y_label: str
    lines: Sequence[Line]
    ticks: Sequence[str] = ()
    """If there are any, an x is a place among them."""
    log: bool = False
    strong: int = 6
    """So many of the first lines are named. The site draws the others in grey."""
    notes: Sequence[str] = ()
    """For each tick, more to say when it is pointed at."""
    kind: str = "lines"


@dataclass(frozen=True)
class Costs:
    x_label: str
    y_label: str
    x_format: str
    dots: list[dict[str, Any]] = field(default_factory=list)
    kind: str = "costs"


@dataclass(frozen=True)
class Pairs:
    x_label: str
    y_label: str
    x: list[float]
    y: list[float]
    x_span: list[float]
    y_span: list[float]
    """Those of all the charts that are to be read side by side."""
    kind: str = "pairs"


def over_time(
    scenario: ScenarioInfo, series: Sequence[Series], labels: Mapping[Row, str] | None = None
) -> Lines:
    places = list(range(len(scenario.tasks)))
    lines = []
    for each in series:
        label = labels[each.row] if labels else with_section(each.row.label, each.row)
        lines.append(Line(label, places, listed(each.over_time), id=each.row.id))
    score = wording.heading(series[0].metric)
    if scenario.in_time:
        return _by_period(scenario, score, lines, [""] * len(places))
    ticks, names = [str(place + 1) for place in places], () if scenario.orders else scenario.tasks
    return Lines("Tasks learnt", f"{score} on the tasks so far", lines, ticks, notes=names)


def drift(maps: ShiftMaps) -> list[Lines]:
    """For each measure of a stream, on the axis of ``over_time``."""
    periods = maps.scenario.tasks
    notes = [f"Moved most: {', '.join(task.moved)}" if task.moved else "" for task in maps.tasks]
    charts = []
    for curve in maps.drift.values():
        named = shift_wording.lines_of(curve)
        lines = [Line(name, list(range(len(periods))), y) for name, y in named.items()]
        charts.append(_by_period(maps.scenario, curve.title, lines, notes))
    return charts


def _by_period(scenario: ScenarioInfo, title: str, lines: list[Line], notes: list[str]) -> Lines:
    """Dates label the axis. Longer names give way to numbers, from the warm-up's 0."""
    names = scenario.tasks
    if max(map(len, names[1:]), default=0) <= LONGEST_TICK:
        first = names[0] if len(names[0]) <= LONGEST_TICK else "warm-up"
        return Lines("Period", title, lines, [first, *names[1:]], notes=notes)
    notes = [f"{name}\n{note}".strip() for name, note in zip(names, notes, strict=True)]
    return Lines("Period", title, lines, list(map(str, range(len(names)))), notes=notes)


def costs(board: Board, links: Mapping[Row, str]) -> dict[str, Costs]:
    """The ranking score against the state's size and against time, by their titles."""
    score = wording.heading(board.rank_by)
    size, time = Costs("State (bytes)", score, "~s"), Costs("Time (seconds)", score, "~g")
    for row in (row for row in board.rows if row.by_seed):
        value = row.metrics[board.rank_by]
        text = wording.with_interval(value), wording.size(row.state_bytes)
        dot = {"id": row.id, "label": row.label, "section": row.section, "link": links[row]}
        dot |= {"text": ", ".join([*text, wording.duration(row.seconds)])}
        place = {"y": value.mean, "low": value.low, "high": value.high}
        time.dots.append({**dot, **place, "x": max(row.seconds, 0.01)})
        if row.state_bytes:
            size.dots.append({**dot, **place, "x": row.state_bytes})
    return {f"{score} against state size": size, f"{score} against time": time}


def with_section(label: str, row: Row) -> str:
    """Away from its table, an entry must still say that it does not compete."""
    return label if row.section == "ranked" else f"{label} [{row.section}]"
