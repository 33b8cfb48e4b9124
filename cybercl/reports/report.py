"""One self-contained page on a scenario: its tasks, its shift, and what that does to strategies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from cybercl.contracts import Floats
from cybercl.reports import shift_wording, wording
from cybercl.reports.plots import linear_scale, ticks_for
from cybercl.reports.report_series import Series
from cybercl.reports.site import templates
from cybercl.running.result import listed
from cybercl.shift.record import ShiftMap, ShiftMaps


@dataclass(frozen=True)
class Frame:
    """The axes that a row of small plots shares."""

    width: ClassVar[int] = 260
    height: ClassVar[int] = 190
    left: ClassVar[int] = 38
    bottom: ClassVar[int] = 154

    xs: list[float]
    ys: list[float]
    """The ticks."""

    def across(self, x: float) -> float:
        return linear_scale(self.xs[0], self.xs[-1], self.left + 4, self.width - 14)(x)

    def up(self, y: float) -> float:
        return linear_scale(self.ys[0], self.ys[-1], self.bottom, 8)(y)

    def places(self, x: Floats, y: Floats) -> list[str]:
        known = ~np.isnan(y)
        return [f"{self.across(a):g},{self.up(b):g}" for a, b in np.c_[x[known], y[known]]]


@dataclass(frozen=True)
class Comparison:
    """Every strategy's forgetting against one shift map."""

    title: str
    shift: ShiftMap
    frame: Frame
    dots: list[list[str]]
    correlations: list[float | None]


def _round_ticks(*values: Floats) -> list[float]:
    pooled = np.concatenate([[], *values])
    return ticks_for(pooled[~np.isnan(pooled)].tolist() or [0])


def comparisons(shifts: Sequence[ShiftMaps], series: Sequence[Series]) -> list[Comparison]:
    found = []
    for maps in shifts if series else ():
        for shift in maps.maps.values():
            pairs = [each.against(shift) for each in series]
            frame = Frame(*(_round_ticks(*side) for side in zip(*pairs, strict=True)))
            found.append(
                Comparison(
                    ", ".join([shift.title, *maps.variant]),
                    shift,
                    frame,
                    [frame.places(*pair) for pair in pairs],
                    [each.correlation(shift) for each in series],
                )
            )
    return found


def report_page(
    make_up: dict[str, Any],
    shifts: Sequence[ShiftMaps],
    series: Sequence[Series],
    compared: Sequence[Comparison],
) -> str:
    count = len(make_up["tasks"])
    step = -(-count // 7)
    numbers = np.arange(1.0, count + 1)
    frame = Frame(
        [*range(1, count - step // 2, step), count] if count > 1 else [1, 2],
        _round_ticks(*(each.over_time for each in series)),
    )
    return (
        templates()
        .get_template("report.html")
        .render(
            scenario=shifts[0].scenario,
            make_up=make_up,
            shifts=shifts,
            words=shift_wording,
            series=series,
            score=wording.heading(series[0].metric) if series else "",
            matrices=[listed(each.matrix) for each in series],
            highest=max([1, *(float(np.nanmax(each.matrix, initial=0)) for each in series)]),
            lowest=max(
                0, min([0.9, *(float(np.nanmin(each.matrix, initial=1)) for each in series)])
            ),
            timeline=frame,
            lines=[frame.places(numbers, each.over_time) for each in series],
            compared=compared,
        )
    )
