"""A shift map as a labelled heat map."""

import textwrap
import warnings
from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cybercl.progress import printable
from cybercl.reports import shift_wording as words
from cybercl.reports.wording import number
from cybercl.shift.record import ShiftMap, ShiftMaps
from cybercl.storage import replacing

NUMBERED_UP_TO = 30
"""With more tasks, cells shrink and show their colour alone."""
NAME_LENGTH = 34


def draw(maps: ShiftMaps, name: str, paths: Sequence[Path]) -> None:
    style = {"text.parse_math": False, "pdf.fonttype": 42, "svg.fonttype": "none", "font.size": 9}
    # A letter that the font lacks is drawn as a box, which needs no warning.
    with matplotlib.rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph")
        figure = _figure(maps, maps.maps[name])
        for path in paths:
            with replacing(path) as scratch:
                figure.savefig(scratch, format=path.suffix[1:], dpi=130)


def _figure(maps: ShiftMaps, shift: ShiftMap) -> Figure:
    """Laid out in inches, since an automatic layout would draw everything twice."""
    count = len(shift.values)
    names = [
        _label(i, name, i in shift.poorly_fitted) for i, name in enumerate(maps.scenario.tasks)
    ]
    cell = min(0.7, max(0.42, 4.2 / count)) if count <= NUMBERED_UP_TO else 0.17
    left, side = 0.4 + 0.072 * max(map(len, names)), cell * count
    width = max(left + side + cell + 1.4, 6.5)
    notes = [f"{words.summary(shift)} {words.sample(maps)} {words.FLOOR}", maps.scenario.note]
    notes += ["* The task's model fits it poorly."] * bool(shift.poorly_fitted)
    lines = textwrap.wrap(printable(" ".join(filter(None, notes))), int(width * 15.5))
    title = textwrap.wrap(printable(maps.title), int(width * 11))
    bottom = 0.75 + 0.15 * len(lines)
    height = bottom + side + 0.55 + 0.18 * len(title)
    figure = Figure(figsize=(width, height))

    def axes(start: float, across: float) -> Axes:
        return figure.add_axes((start / width, bottom / height, across / width, side / height))

    grid, floor = axes(left, side), axes(left + side + 0.15, cell)
    ends = words.scale(shift)
    for each, values in (grid, shift.values), (floor, [[value] for value in shift.noise_floor]):
        mesh = each.pcolormesh(
            np.array(values, float),
            cmap="Blues_r" if shift.similarity else "Blues",
            vmin=min(ends),
            vmax=max(ends),
            edgecolors="white",
            linewidth=0.3,
        )
        each.set(ylim=(count, 0), yticks=[], frame_on=False)
        each.tick_params(length=0)
        if count <= NUMBERED_UP_TO:
            _write_numbers(each, values, ends, words.digits(shift))
    middles = np.arange(count) + 0.5
    grid.set_yticks(middles, names, ha="left")
    grid.tick_params("y", pad=72 * (left - 0.2))
    turn = 0 if count <= NUMBERED_UP_TO else 90
    grid.set_xticks(middles, [str(i + 1) for i in range(count)], rotation=turn)
    grid.set_xlabel("Task")
    floor.set_xticks([0.5], ["noise\nfloor"])
    figure.colorbar(mesh, axes(left + side + cell + 0.4, 0.15))
    margin = 0.2 / width
    figure.text(margin, 1 - 0.15 / height, printable(shift.title), size=13, weight="bold", va="top")
    figure.text(margin, 1 - 0.4 / height, "\n".join(title), size=10, va="top")
    figure.text(margin, 0.12 / height, "\n".join(lines), size=8, color="0.3")
    return figure


def _label(index: int, name: str, poor: bool) -> str:
    name = printable(name).replace("\n", " ")
    name = name if len(name) <= NAME_LENGTH else f"{name[: NAME_LENGTH - 9]}…{name[-8:]}"
    return f"{index + 1:\u2007>2}  {name}{' *' * poor}"


def _write_numbers(
    axes: Axes, values: list[list[float | None]], ends: tuple[float, float], digits: int
) -> None:
    for i, row in enumerate(values):
        for j, value in enumerate(row):
            dark = value is not None and words.shade(value, ends) > 0.6
            colour, text = "white" if dark else "0.1", number(value, digits)
            axes.text(j + 0.5, i + 0.6, text, color=colour, size=8, ha="center")
