"""The pages of the static site."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np
from markupsafe import Markup

from cybercl.reports import exports, plots, wording
from cybercl.results.boards import Board
from cybercl.results.rows import Row
from cybercl.results.standings import standings_of
from cybercl.running.result import Matrix, listed
from cybercl.running.scoring import from_counts
from cybercl.score_names import SUMMARIES, higher_is_better, is_summary, metric_of, metric_specs
from cybercl.shift.record import ShiftMaps
from cybercl.specs import MetricSpec

TEMPLATES = Path(__file__).with_name("templates")


class TaskMatrix(NamedTuple):
    metric: str
    values: Matrix


def site_files(boards: Sequence[Board], shifts: Sequence[ShiftMaps]) -> Iterator[tuple[str, str]]:
    """Each file's place in the site, and its text."""
    for name in ("style.css", "site.js"):
        yield f"pages/{name}", (TEMPLATES / name).read_text(encoding="utf-8")
    yield (
        "index.html",
        _render("overview.html", root="", boards=boards, standings=standings_of(boards)),
    )
    for board in boards:
        yield from _board_files(board, shifts)
        spec = _matrix_metric(board)
        for row in board.rows:
            finals = [name for name in row.metrics if not is_summary(name)]
            page = _render(
                "entry.html",
                board=board,
                row=row,
                commands=_commands(board, row),
                matrix=spec and _task_matrix(row, spec),
                finals=[name for name in finals if "/" not in name],
                breakdowns=[name.split("/", 1) for name in finals if "/" in name],
                summaries=SUMMARIES,
            )
            yield f"pages/{page_of(board, row)}", page


def page_of(board: Board, row: Row | None = None, suffix: str = "html") -> str:
    scenario = board.scenario
    words = [scenario.name, scenario.data, scenario.fingerprint[:12], *([row.id] if row else [])]
    return re.sub(r"[^A-Za-z0-9_.-]", "-", ".".join([*words, suffix]))


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        trim_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {"heat_cells": _heat_cells, "number": wording.number}
    environment.tests["link"] = lambda text: bool(re.fullmatch(r"(?i)https?://\S+", text))
    environment.globals |= {
        "say": wording,
        "page_of": page_of,
        "settings": _settings,
        "extent": _extent,
        "direction": lambda score: "descending" if higher_is_better(score) else "ascending",
    }
    return environment


def _render(template: str, root: str = "../", **values: Any) -> str:
    return templates().get_template(template).render(root=root, **values)


def _board_files(board: Board, shifts: Sequence[ShiftMaps]) -> Iterator[tuple[str, str]]:
    scenario, csv = board.scenario, page_of(board, suffix="csv")
    sizes = {row.id: row.state_bytes for row in board.rows if row.state_bytes}
    times = {row.id: max(row.seconds, 0.01) for row in board.rows}
    page = _render(
        "board.html",
        board=board,
        csv=csv,
        ranges=plots.ranges(board),
        plots={
            "state size": plots.scatter(board, sizes, lambda v: wording.size(v).replace(".0", "")),
            "time": plots.scatter(board, times, lambda seconds: f"{float(f'{seconds:.3g}'):g} s"),
        },
        shifts=[
            shift
            for shift in shifts
            if shift.scenario.in_orders(scenario.orders).fingerprint == scenario.fingerprint
        ],
    )
    yield f"pages/{page_of(board)}", page
    yield f"pages/{csv}", exports.as_csv([board])


def _matrix_metric(board: Board) -> MetricSpec | None:
    """The board's first column that follows from the counts, which submissions also hold."""
    counted = {spec.name: spec for spec in metric_specs() if spec.reads == "counts"}
    names = map(metric_of, wording.columns(board))
    return next((counted[name] for name in names if name in counted), None)


def _task_matrix(row: Row, spec: MetricSpec) -> TaskMatrix | None:
    found = [from_counts(run.tally, [spec])[0].get(spec.name) for run in row.runs]
    if any(matrix is None for matrix in found):
        return None
    runs = zip(row.runs, found, strict=True)
    stack = np.array([run.tally.as_matrix(values) for run, values in runs if values is not None])
    with np.errstate(invalid="ignore"):
        mean = np.nansum(stack, axis=0) / np.count_nonzero(~np.isnan(stack), axis=0)
    return TaskMatrix(spec.name, listed(mean))


def _commands(board: Board, row: Row) -> list[str]:
    scenario, strategy, credit = board.scenario, row.strategy, row.credit
    if not strategy.package:
        return []
    run = ["cybercl", "run", "--strategy", strategy.name, "--scenario", scenario.name]
    run += ["--data", scenario.data, "--seeds", str(max(row.seeds) + 1)]
    run += ["--orders", str(scenario.orders)] * bool(scenario.orders)
    run += [word for setting in _settings(strategy.changed) for word in ("--set", setting)]
    commands = [run]
    if credit:
        commands += [["cybercl", "verify", f"leaderboard/submissions/{credit.file}"]]
        if strategy.package != "cybercl":
            commands.insert(0, ["pip", "install", credit.requirement])
    return [shlex.join(words) for words in commands]


def _settings(values: Mapping[str, Any]) -> list[str]:
    return [f"{key}={json.dumps(value)}" for key, value in values.items()]


def _extent(matrix: Matrix) -> tuple[float, float]:
    values = [value for row in matrix for value in row if value is not None]
    return min(values, default=0), max(values, default=1)


def _heat_cells(values: Sequence[float | None], low: float, high: float) -> Markup:
    """Cells of a heat map. They hold only numbers, and a site has many thousands."""
    cells = []
    for value in values:
        if value is None:
            cells.append("<td></td>")
            continue
        shade = (value - low) / (high - low or 1)
        style = f'{" class=below" * (shade < 0)} style="--v:{min(abs(shade), 1):.2f}"'
        text = f"{round(value, 2) + 0.0:.{2 if abs(value) < 10 else 0}f}"
        cells.append(f'<td{style} title="{value:.4g}">{text}</td>')
    return Markup("".join(cells))
