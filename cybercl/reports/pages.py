"""The names of the site's pages, and the templates that render them."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from cybercl.registry import ENGINE
from cybercl.reports import findings, glossary, shift_wording, wording
from cybercl.reports.own_files import MARK
from cybercl.results.rows import Row
from cybercl.running.result import Matrix
from cybercl.scenarios.lock import ScenarioInfo
from cybercl.score_names import higher_is_better
from cybercl.storage import digest

TEMPLATES = Path(__file__).with_name("templates")


def board_page(scenario: ScenarioInfo, *ending: str) -> str:
    words = [scenario.name, scenario.data, scenario.fingerprint[:12], *(ending or ["html"])]
    return re.sub(r"[^A-Za-z0-9_.-]", "-", ".".join(words))


def entry_page(row: Row) -> str:
    return board_page(row.scenario, row.id, "html")


def strategy_page(row: Row) -> str:
    """Two packages may each have a strategy of one name."""
    name, package = row.strategy.name, row.strategy.package
    mark = "" if package == ENGINE else f".{digest(package, name)[:8]}"
    return f"strategy.{name}{mark}.html"


def report_page(scenario: ScenarioInfo) -> str:
    return f"{scenario.name}.{scenario.data}.html"


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(**values)


def assets() -> dict[str, str]:
    """The style sheet and the scripts, by name."""
    licences, *libraries = (
        _read(f"vendor/{name}") for name in ("LICENSES.txt", "d3.min.js", "plot.umd.min.js")
    )
    bundle = "\n".join([f"/* {MARK} from these libraries.\n\n{licences}*/", *libraries])
    own = {name: _read(name) for name in ("style.css", "plots.js", "site.js", "compare.js")}
    return {"libraries.js": bundle} | own


def _read(name: str) -> str:
    return (TEMPLATES / name).read_text(encoding="utf-8")


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        trim_blocks=True,
        auto_reload=False,
    )
    environment.policies["json.dumps_kwargs"] = {"default": vars, "separators": (",", ":")}
    environment.filters |= {"heat_cells": _heat_cells, "number": wording.number}
    environment.tests["link"] = lambda text: bool(re.fullmatch(r"(?i)https?://\S+", text))
    environment.globals |= {
        "say": wording,
        "say_shift": shift_wording,
        "findings": findings,
        "glossary": glossary,
        "board_page": board_page,
        "entry_page": entry_page,
        "strategy_page": strategy_page,
        "extent": _extent,
        "direction": lambda score: "descending" if higher_is_better(score) else "ascending",
    }
    return environment


def _extent(matrix: Matrix) -> tuple[float, float]:
    values = [value for row in matrix for value in row if value is not None]
    return min(values, default=0), max(values, default=1)


def _heat_cells(values: Sequence[float | None], pale: float, strong: float) -> Markup:
    """Cells of a heat map. They hold only numbers, and a site has many thousands."""
    cells = []
    for value in values:
        if value is None:
            cells.append("<td></td>")
            continue
        shade = (value - pale) / (strong - pale or 1)
        style = f'{" class=below" if shade < 0 else ""} style="--v:{min(abs(shade), 1):.2f}"'
        text = f"{round(value, 2) + 0.0:.{2 if abs(value) < 10 else 0}f}"
        if 0 < abs(value) < 0.005:
            text = "≈0"
        cells.append(f'<td{style} title="{value:.4g}">{text}</td>')
    return Markup("".join(cells))
