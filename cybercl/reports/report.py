"""One self-contained page on a scenario: its tasks, its shift, and what that does to strategies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cybercl.contracts import Floats
from cybercl.reports import charts, findings, wording
from cybercl.reports.pages import assets, render
from cybercl.reports.series import Series, rank_correlation
from cybercl.results.boards import Board
from cybercl.running.result import listed
from cybercl.score_names import higher_is_better
from cybercl.shift.record import ShiftMaps


@dataclass(frozen=True)
class Comparison:
    """One measure of shift against each strategy's forgetting or, in a stream, its score."""

    title: str
    sign: int
    """That of the correlation, if shift does harm."""
    charts: list[charts.Pairs]
    correlations: list[float | None]


def comparisons(shifts: Sequence[ShiftMaps], series: Sequence[Series]) -> list[Comparison]:
    if not series:
        return []
    score, found = wording.heading(series[0].metric), []
    for maps in shifts:
        for shift in maps.maps.values():
            title, sign = ", ".join([shift.title, *maps.variant]), -1 if shift.similarity else 1
            pairs = [each.against(shift) for each in series]
            found.append(_comparison(title, f"{score} lost", sign, pairs))
        for curve in maps.drift.values():
            title = ", ".join([curve.title, *maps.variant])
            sign = 1 if curve.similarity == higher_is_better(series[0].metric) else -1
            pairs = [(np.array(curve.from_warm_up, float), each.over_time) for each in series]
            found.append(_comparison(title, score, sign, pairs))
    return found


def _comparison(
    title: str, effect: str, sign: int, pairs: Sequence[tuple[Floats, Floats]]
) -> Comparison:
    known = [np.array(pair)[:, ~np.isnan(pair[0] + pair[1])] for pair in pairs]
    pooled = np.hstack(known)
    x_span, y_span = ([min(side, default=0), max(side, default=1)] for side in pooled.tolist())
    drawn = [charts.Pairs(title, effect, listed(x), listed(y), x_span, y_span) for x, y in known]
    return Comparison(title, sign, drawn, [rank_correlation(x, y) for x, y in known])


def report_text(
    make_up: dict[str, Any],
    board: Board | None,
    shifts: Sequence[ShiftMaps],
    series: Sequence[Series],
    compared: Sequence[Comparison],
) -> str:
    scenario = shifts[0].scenario
    found = findings.of_strategies(series)
    if series:
        harm = {
            each.title: [each.sign * value for value in each.correlations if value is not None]
            for each in compared
        }
        effect = "a period's error" if scenario.in_time else "forgetting"
        found.insert(0, findings.of_correlations(effect, harm))
    return render(
        "report.html",
        assets=assets(),
        scenario=scenario,
        board=board,
        make_up=make_up,
        found=found,
        shifts=shifts,
        series=series,
        score=wording.heading(series[0].metric) if series else "",
        matrices=[listed(each.matrix) for each in series if not each.in_time],
        course=charts.over_time(scenario, series) if series else None,
        drift=[charts.drift(maps) for maps in shifts],
        compared=compared,
    )
