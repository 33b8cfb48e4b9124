"""Figures as vector PDFs, one column wide. No mark relies on its colour."""

import io
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from cybercl.contracts import Floats
from cybercl.progress import printable
from cybercl.reports.charts import Lines
from cybercl.reports.paper.ranks import level_groups

WIDTH = 3.3
"""Inches: a column of a two-column paper."""
STYLE: dict[Any, Any] = {
    "font.size": 8,
    "font.family": "STIXGeneral",
    "text.parse_math": False,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "legend.frameon": False,
}
COLOURS = ("black", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#777777")
DASHES = ("-", "--", "-.", ":")
MARKERS = "os^Dvx"


def pdf(draw: Callable[..., Figure], *given: Any) -> bytes:
    # A letter that the font lacks is drawn as a box, which needs no warning.
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        file = io.BytesIO()
        draw(*given).savefig(file, format="pdf", metadata={"CreationDate": None})
    return file.getvalue()


def lines(chart: Lines) -> Figure:
    shown = chart.lines[: chart.strong]
    labels = [_short(line.label, 44) for line in shown]
    columns = 2 if max(map(len, labels)) <= 24 else 1
    figure = Figure((WIDTH, 1.9 + 0.15 * len(shown) / columns), layout="constrained")
    axes, handles = figure.subplots(), []
    for index, line in enumerate(shown):
        y = np.array(line.y, float)
        x, colour = np.array(line.x)[~np.isnan(y)], COLOURS[index % len(COLOURS)]
        handles += axes.plot(
            x,
            y[~np.isnan(y)],
            color=colour,
            linestyle=DASHES[index % len(DASHES)],
            linewidth=0.8 if index else 1.4,
            marker=MARKERS[index % len(MARKERS)],
            markersize=3,
            markerfacecolor="white" if index else colour,
            markeredgewidth=0.7,
            markevery=max(1, len(x) // 10),
            zorder=2 if index else 3,
        )
        if line.low:
            ends = np.array([line.low, line.high], float)
            axes.vlines(line.x, *ends, color=colour, linewidth=0.6)
    if chart.ticks:
        names = dict(enumerate(_short(name, 16) for name in chart.ticks))
        bins = 44 // (max(map(len, names.values())) + 3)
        axes.xaxis.set_major_locator(MaxNLocator(bins, integer=True))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: names.get(x, "")))
    else:
        axes.set_xscale("log" if chart.log else "linear")
        if len(values := sorted({x for line in shown for x in line.x})) <= 7:
            axes.set_xticks(values, [f"{value:g}" for value in values])
            axes.xaxis.set_minor_locator(NullLocator())
    axes.set(xlabel=_short(chart.x_label, 60), ylabel=_short(chart.y_label, 30))
    axes.grid(axis="y", color="0.9", linewidth=0.5)
    figure.legend(handles, labels, loc="outside upper center", ncols=columns, columnspacing=1)
    return figure


def critical_difference(labels: Sequence[str], ranks: Sequence[float], difference: float) -> Figure:
    """One row an entry, best first. A bar on the right spans entries that do not differ."""
    count, groups = len(ranks), level_groups(ranks, difference)
    figure = Figure((WIDTH, 0.75 + 0.15 * count), layout="constrained")
    axes, bars = figure.subplots(1, 2, sharey=True, width_ratios=[24, 1 + len(groups)])
    axes.hlines(range(count), 1, ranks, color="0.75", linewidth=0.5)
    axes.plot(ranks, range(count), "o", color="black", markersize=3.5, clip_on=False)
    for place, rank in enumerate(ranks):
        axes.annotate(f"{rank:.2f}", (rank, place), (4, 0), textcoords="offset points", va="center")
    axes.plot([1, 1 + difference], [-1.2, -1.2], "|-", color="black", lw=1, clip_on=False)
    axes.set_yticks([-1.2, *range(count)], [f"CD = {difference:.2f}", *map(_short, labels)])
    axes.set(xlim=(1, max(count + 0.6, 1 + difference)), ylim=(count - 0.4, -1.8))
    axes.set_xlabel("Mean rank (lower is better)")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.tick_params("y", length=0)
    for index, (first, last) in enumerate(groups):
        bars.vlines(index, first - 0.25, last + 0.25, color="black", linewidth=2.2)
    bars.set_xlim(-1, len(groups))
    bars.set_axis_off()
    return figure


def shares(rows: Sequence[str], columns: Sequence[str], values: Floats) -> Figure:
    """A shaded table of shares from 0 to 1, as percentages. NaN is unmeasured."""
    figure = Figure((WIDTH, 0.75 + 0.135 * len(rows)), layout="constrained")
    axes = figure.subplots()
    axes.pcolormesh(values, cmap="Greys", vmin=0, vmax=2.2, edgecolors="white", linewidth=0.5)
    for (row, column), value in np.ndenumerate(100 * values):
        text = "–" if np.isnan(value) else f"{value:.2g}" if value < 10 else f"{value:.1f}"
        axes.text(column + 0.5, row + 0.55, text, ha="center", va="center", size=7)
    axes.set_yticks(np.arange(len(rows)) + 0.5, [_short(row, 28) for row in rows])
    names = [_short(column, 22) for column in columns]
    axes.set_xticks(np.arange(len(names)) + 0.5, names, rotation=30, ha="right")
    axes.tick_params(length=0)
    axes.set(ylim=(len(rows), 0), frame_on=False)
    return figure


def _short(text: str, length: int = 30) -> str:
    text = " ".join(printable(text).split())
    return text if len(text) <= length else f"{text[: length - 9]}…{text[-8:]}"
