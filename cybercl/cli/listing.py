"""``cybercl list``."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from typer import Argument

from cybercl import registry, specs
from cybercl.cli import options
from cybercl.errors import UserError
from cybercl.tables import print_table

Rows = list[dict[str, Any]]


def _strategies() -> Rows:
    return [
        {
            "name": spec.name,
            "summary": spec.summary,
            "task_aware": spec.task_aware,
            "stored_rows": spec.stored_rows,
            "multiclass": spec.multiclass,
            "label_free": not spec.labels,
        }
        for spec in registry.specs(specs.StrategySpec)
    ]


def _scenarios() -> Rows:
    from cybercl.scenarios.recipe import recipes

    rows: Rows = []
    for file in recipes():
        try:
            rows.append({"name": file.name, "summary": file.summary, "data": file.best_data()})
        except UserError as error:
            rows.append({"name": file.name, "summary": str(error), "data": None})
    return rows


def _suites() -> Rows:
    from cybercl.scenarios.suites import suites

    return [
        {"name": name, "summary": suite.summary, "boards": ", ".join(suite.boards)}
        for name, suite in suites().items()
    ]


def _datasets() -> Rows:
    from cybercl.data.cards import cards
    from cybercl.data.datasets import present

    known, here = cards(), present()
    return [
        {"name": n, "summary": known[n].summary if n in known else "", "present": n in here}
        for n in sorted({*known, *here})
    ]


def _plugins(kind: type[specs.Spec]) -> Rows:
    return [{"name": spec.name, "summary": spec.summary} for spec in registry.specs(kind)]


KINDS: dict[str, Callable[[], Rows]] = {
    "strategies": _strategies,
    "scenarios": _scenarios,
    "suites": _suites,
    "datasets": _datasets,
    "protocols": partial(_plugins, specs.ProtocolSpec),
    "metrics": partial(_plugins, specs.MetricSpec),
    "shift-metrics": partial(_plugins, specs.ShiftMetricSpec),
    "generators": partial(_plugins, specs.GeneratorSpec),
    "readers": partial(_plugins, specs.ReaderSpec),
}
HEADINGS = {
    "task_aware": "told\ntask",
    "stored_rows": "keeps\nrows",
    "multiclass": "many\nclasses",
    "label_free": "label\nfree",
}


def listing(
    kind: Annotated[str | None, Argument(help=f"One of: {', '.join(KINDS)}.")] = None,
    json: options.Json = False,
) -> None:
    """List the strategies, scenarios, datasets and other plugins."""
    if kind and kind not in KINDS:
        raise UserError.unknown("kind", kind, KINDS)
    found = {name: KINDS[name]() for name in ([kind] if kind else KINDS)}
    if json:
        options.print_json(found[kind] if kind else found)
        return
    for name, rows in found.items():
        headings = [HEADINGS.get(key, key) for key in (rows[0] if rows else ())]
        print_table(name.capitalize(), headings, [row.values() for row in rows])
