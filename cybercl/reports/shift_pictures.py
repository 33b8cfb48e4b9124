"""A shift map as a labelled heat map, and a drift curve as lines."""

import io
import textwrap
import warnings
from collections.abc import Sequence

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cybercl.progress import printable
from cybercl.reports import shift_wording as words
from cybercl.shift.record import DriftCurve, ShiftMap, ShiftMaps

NUMBERED_UP_TO = 30
"""With more tasks, cells shrink and show their colour alone."""


def draw(maps: ShiftMaps, name: str, endings: Sequence[str]) -> dict[str, bytes]:
    """The picture in each format, by its file's name."""
    style = {"text.parse_math": False, "pdf.fonttype": 42, "svg.fonttype": "none", "font.size": 9}
    # A letter that the font lacks is drawn as a box, which needs no warning.
    with matplotlib.rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph")
        if name in maps.drift:
            figure = _lines(maps, maps.drift[name])
        else:
            figure = _heat_map(maps, maps.maps[name])
        files = {}
        for ending in endings:
            content = io.BytesIO()
            figure.savefig(content, format=ending, dpi=130)
            files[f"{name}.{ending}"] = content.getvalue()
    return files


def _lines(maps: ShiftMaps, curve: DriftCurve) -> Figure:
    moved = ", ".join(words.short(each.name) for each in maps.moved[:5])
    notes = f"{words.sample(maps)} {moved and f'Moved most from the warm-up: {moved}.'}"
    figure, bottom = _captioned(maps, curve.title, notes, 9, 4.4)
    height = figure.get_figheight()
    axes = figure.add_axes((0.1, (bottom + 1.1) / height, 0.88, 3.1 / height))
    styles = [("#08519c", "-"), ("#d95f02", "-"), ("0.5", ":")]
    for (label, values), (colour, dashes) in zip(
        words.lines_of(curve).items(), styles, strict=True
    ):
        axes.plot(np.array(values, float), label=label, color=colour, ls=dashes, marker=".", ms=4)
    ticks = range(0, len(maps.tasks), 1 + len(maps.tasks) // 16)
    names = [words.short(maps.scenario.tasks[i], 20) for i in ticks]
    axes.set_xticks(ticks, names, rotation=45, ha="right", rotation_mode="anchor", size=8)
    axes.set_ylabel("higher is closer" if curve.similarity else "lower is closer")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False)
    return figure


def _captioned(
    maps: ShiftMaps, heading: str, notes: str, width: float, between: float
) -> tuple[Figure, float]:
    """A figure with so many free inches between its title and its notes, and the notes' height."""
    lines = textwrap.wrap(printable(f"{notes} {maps.scenario.note}"), int(width * 15.5))
    title = textwrap.wrap(printable(maps.title), int(width * 11))
    bottom = 0.25 + 0.15 * len(lines)
    height = bottom + between + 0.55 + 0.18 * len(title)
    figure, margin = Figure(figsize=(width, height)), 0.2 / width
    figure.text(margin, 1 - 0.15 / height, printable(heading), size=13, weight="bold", va="top")
    figure.text(margin, 1 - 0.4 / height, "\n".join(title), size=10, va="top")
    figure.text(margin, 0.12 / height, "\n".join(lines), size=8, color="0.3")
    return figure, bottom


def _heat_map(maps: ShiftMaps, shift: ShiftMap) -> Figure:
    """Laid out in inches, since an automatic layout would draw everything twice."""
    count = len(shift.values)
    names = [
        _label(i, name, i in shift.poorly_fitted) for i, name in enumerate(maps.scenario.tasks)
    ]
    cell = min(0.7, max(0.42, 4.2 / count)) if count <= NUMBERED_UP_TO else 0.17
    left, side = 0.4 + 0.072 * max(map(len, names)), cell * count
    width = max(left + side + cell + 1.4, 6.5)
    notes = f"{words.summary(shift)} {words.sample(maps)} {words.FLOOR}"
    if shift.poorly_fitted:
        notes += " * The task's model fits it poorly."
    figure, bottom = _captioned(maps, shift.title, notes, width, side + 0.5)
    height, bottom = figure.get_figheight(), bottom + 0.5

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
    grid.set_xlabel("On task" if shift.directed else "Task")
    floor.set_xticks([0.5], ["noise\nfloor"])
    figure.colorbar(mesh, axes(left + side + cell + 0.4, 0.15))
    return figure


def _label(index: int, name: str, poor: bool) -> str:
    return f"{index + 1:\u2007>2}  {words.short(name)}{' *' if poor else ''}"


def _write_numbers(
    axes: Axes, values: list[list[float | None]], ends: tuple[float, float], digits: int
) -> None:
    for i, row in enumerate(values):
        for j, value in enumerate(row):
            dark = value is not None and words.shade(value, ends) > 0.6
            colour, text = "white" if dark else "0.1", words.cell(value, digits)
            axes.text(j + 0.5, i + 0.6, text, color=colour, size=8, ha="center")
