"""The numbers, scales and words that every form of a shift map shares."""

from statistics import fmean

from cybercl.contracts import BENIGN
from cybercl.reports.wording import NOTHING, number, one_line
from cybercl.shift.record import POOR_FIT, DriftCurve, ShiftMap, ShiftMaps

FLOOR = "The noise floor is the measure between two disjoint samples of one task."
DIRECTED = "A cell is the effect of the row's task on the column's."
LEAST_SPAN = 0.01
"""Keeps a map of next to no shift pale."""


def known(shift: ShiftMap) -> list[float]:
    return [v for row in [*shift.values, shift.noise_floor] for v in row if v is not None]


def scale(shift: ShiftMap) -> tuple[float, float]:
    """The values that stand for the least and for the most shift."""
    values = known(shift) or [0.0]
    low, high = min(values), max(values)
    if shift.similarity:
        return high, min(low, high - LEAST_SPAN)
    return min(low, 0), max(high, LEAST_SPAN)


def shade(value: float, ends: tuple[float, float]) -> float:
    return (value - ends[0]) / (ends[1] - ends[0])


def digits(shift: ShiftMap) -> int:
    """Decimals that show the largest value in about three figures."""
    largest = max(map(abs, known(shift)), default=0)
    return 4 - sum(largest >= limit for limit in (LEAST_SPAN, 1.095, 9.995, 99.95))


def mean(values: list[float | None] | list[float]) -> float | None:
    found = [value for value in values if value is not None]
    return fmean(found) if found else None


def cell(value: float | None, digits: int) -> str:
    """Rounded, so that a map's cells are of one width."""
    return number(None if value is None else round(value, digits), digits)


def summary(shift: ShiftMap) -> str:
    between, floor = number(mean(shift.between)), number(mean(shift.noise_floor))
    if shift.directed:
        return f"{DIRECTED} Mean on earlier tasks {between}, mean noise floor {floor}."
    return f"Mean between tasks {between}, mean noise floor {floor}."


def lines_of(curve: DriftCurve) -> dict[str, list[float | None]]:
    return {
        "from the warm-up": curve.from_warm_up,
        "from the period before": curve.from_previous,
        "noise floor": curve.noise_floor,
    }


def short(name: str, length: int = 34) -> str:
    name = one_line(name)
    return (
        name if len(name) <= length else f"{name[: length // 3]}…{name[-(length * 2 // 3) + 1 :]}"
    )


def first_number(maps: ShiftMaps) -> int:
    """Tasks count from 1, and so do the periods after the warm-up."""
    return 0 if maps.scenario.in_time else 1


def sample(maps: ShiftMaps) -> str:
    least, most = (pick(task.rows for task in maps.tasks) for pick in (min, max))
    rows = f"{most:,}" if least == most else f"{least:,} to {most:,}"
    kind = "attack rows" if maps.attacks_only else "rows"
    pruned = f", without {len(maps.pruned)} redundant features" if maps.pruned else ""
    if maps.scenario.in_time:
        return f"{rows} {kind} a period{pruned}."
    return f"{rows} training {kind} a task{pruned}."


def cautions(maps: ShiftMaps) -> list[str]:
    """What a reader must know before trusting the maps."""
    lines = [maps.scenario.note] if maps.scenario.note else []
    if empty := [i for i, task in enumerate(maps.tasks) if not task.floor_rows]:
        lines.append(f"Too few rows for some measures ({NOTHING}) in {_tasks(maps, empty)}.")
    benign = [i for i, task in enumerate(maps.tasks) if list(task.labels) == [BENIGN]]
    if benign and maps.maps:
        lines.append(
            f"The sample holds no attack in {_tasks(maps, benign)}, so the maps show benign "
            "traffic alone there. --attacks-only maps the attacks, however rare."
        )
    if short := [i for i, task in enumerate(maps.tasks) if 0 < task.floor_rows < task.rows]:
        lines.append(
            f"In {_tasks(maps, short)}, the noise floor and the fit rest on two halves of the "
            "rows. They are smaller than the sample, so both err on the bad side."
        )
    measures = maps.measures.values()
    if poor := sorted({i for each in measures for i in each.poorly_fitted}):
        titles = " and ".join(each.title for each in measures if each.poorly_fitted)
        lines.append(
            f"The model fits poorly (a score below {POOR_FIT}) in {_tasks(maps, poor)}. "
            f"There, {titles} may show the misfit rather than shift."
        )
    return lines


def fit_table(maps: ShiftMaps) -> dict[str, list[float | None]]:
    """Each fit score by task. Metrics that share a model share its scores."""
    columns: dict[str, list[float | None]] = {}
    for name, shift in maps.measures.items():
        for score in sorted({score for fit in shift.fit for score in fit}, reverse=True):
            column = [fit.get(score) for fit in shift.fit]
            columns[score if columns.get(score, column) == column else f"{name} {score}"] = column
    return columns


def _tasks(maps: ShiftMaps, indices: list[int]) -> str:
    noun = "period" if maps.scenario.in_time else "task"
    if len(indices) == len(maps.tasks):
        return f"every {noun}"
    numbers = ", ".join(str(index + first_number(maps)) for index in indices)
    return f"{noun}s {numbers}" if len(indices) > 1 else f"{noun} {numbers}"
