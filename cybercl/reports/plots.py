"""Where the marks of the site's plots go. The templates draw them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from cybercl.reports import wording
from cybercl.results.boards import Board
from cybercl.results.rows import Row
from cybercl.results.statistics import Interval

Scale = Callable[[float], float]
Box = tuple[float, float, float, float]

LETTER, LINE = 7.0, 13.0
"""About how wide and high a label's letter is."""


@dataclass
class Dot:
    row: Row
    text: str
    x: float
    y: float
    low: float
    high: float
    label_at: tuple[float, float, str] | None = None


@dataclass(frozen=True)
class Scatter:
    width: ClassVar[int] = 520
    height: ClassVar[int] = 340
    left: ClassVar[int] = 46
    bottom: ClassVar[int] = 316

    dots: list[Dot]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def scatter(board: Board, costs: Mapping[str, float], name: Callable[[float], str]) -> Scatter:
    """The ranking score against a cost, given by row id, on a logarithmic axis."""
    rows = [row for row in board.rows if row.by_seed and row.id in costs]
    if not rows:
        return Scatter([], [], [])
    logs = [math.log10(costs[row.id]) for row in rows]
    margin = max(0.3, (2 - max(logs) + min(logs)) / 2)  # The axis spans two powers of ten or more.
    first, last = min(logs) - margin, max(logs) + margin
    powers = range(math.ceil(first), math.floor(last) + 1)
    across = linear_scale(first, last, Scatter.left + 4, Scatter.width - 24)
    ticks = ticks_for([row.metrics[board.rank_by].mean for row in rows])
    up = linear_scale(ticks[0], ticks[-1], Scatter.bottom - 8, 14)
    dots = []
    for row, log in zip(rows, logs, strict=True):
        score = row.metrics[board.rank_by]
        low, middle, high = _placed(score, up)
        text = f"{wording.with_interval(score)}, {name(costs[row.id])}"
        dots.append(Dot(row, text, across(log), middle, low, high))
    _place_labels(dots)
    x_ticks = [(across(power), name(10.0**power)) for power in powers[:: len(powers) // 8 + 1]]
    return Scatter(dots, x_ticks, [(up(tick), f"{tick:g}") for tick in ticks])


def ranges(board: Board) -> dict[str, list[float]]:
    """The ends and the middle of each row's interval, as percentages of a shared axis."""
    scores = {row.id: row.metrics[board.rank_by] for row in board.rows if row.by_seed}
    ticks = ticks_for([score.mean for score in scores.values()] or [0])
    along = linear_scale(ticks[0], ticks[-1], 0, 100)
    return {key: _placed(score, along) for key, score in scores.items()}


def _placed(score: Interval, scale: Scale) -> list[float]:
    return [scale(score.mean if v is None else v) for v in (score.low, score.mean, score.high)]


def linear_scale(low: float, high: float, start: float, end: float) -> Scale:
    return lambda v: round(start + (end - start) * min(max((v - low) / (high - low), 0), 1), 1)


def ticks_for(values: Sequence[float]) -> list[float]:
    """A few round numbers that span the values."""
    low, high = min(values), max(values)
    span = max(high - low, 0.01, abs(high) / 1000)
    unit = 10.0 ** math.floor(math.log10(span / 5))
    step = next(each * unit for each in (1, 2, 5, 10, 20) if each * unit >= span / 5.001)
    first = math.floor(low / step + 1e-9)
    last = max(math.ceil(high / step - 1e-9), first + 1)
    return [round(index * step, 9) for index in range(first, last + 1)]


def _place_labels(dots: Sequence[Dot]) -> None:
    """Names each dot, best first, wherever the name covers no dot and no other name."""
    taken: list[Box] = [(dot.x - 4, dot.y - 4, dot.x + 4, dot.y + 4) for dot in dots]
    for dot in dots:
        length = LETTER * len(dot.row.strategy.name)
        for rise in (0, -8, 8):
            for anchor, x in (("start", dot.x + 7), ("end", dot.x - 7)):
                left, top = x - length * (anchor == "end"), dot.y + rise - LINE / 2
                box = (left, top, left + length, top + LINE)
                inside = Scatter.left <= left <= Scatter.width - length and top >= 0
                if not dot.label_at and inside and not any(_meet(box, each) for each in taken):
                    dot.label_at = (round(x, 1), round(dot.y + rise + 4, 1), anchor)
                    taken.append(box)


def _meet(a: Box, b: Box) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]
