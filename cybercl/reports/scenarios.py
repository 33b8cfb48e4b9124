"""Scenarios and their clusters in the terminal."""

from collections.abc import Sequence
from typing import Any

from cybercl.scenarios.plan import SIDES, ClusterCurves
from cybercl.tables import print_line, print_table

BARS = "▁▂▃▄▅▆▇█"


def print_composition(found: dict[str, Any]) -> None:
    def cells(sides: Sequence[dict[str, int]]) -> list[int | None]:
        return [side.get(key) for side in sides for key in ("rows", "distinct")]

    rows = []
    for number, task in enumerate(found["tasks"], 1):
        rows.append([number, task["name"], *cells([task[side] for side in SIDES])])
        pools = [task[side]["pools"] for side in SIDES]
        for name in pools[0] | pools[1]:
            rows.append([None, f"· {name}", *cells([each.get(name, {}) for each in pools])])
    rows.append([None, "All tasks", *cells([found[side] for side in SIDES])])
    headings = ["task", "made of", "train", "distinct", "test", "distinct"]
    print_table(f"{found['title']}: rows at seed 0", headings, rows)
    print_line(f"{len(found['features'])} features, {len(found['classes'])} classes.")
    for line in [*found["notes"], f"Fingerprint: {found['fingerprint']}"]:
        print_line(line)


def print_curves(title: str, curves: Sequence[ClusterCurves]) -> None:
    for each in curves:
        columns = [
            [
                f"{_bar(value, values)} {value:.4g}{' best' if k == each.best[name] else ''}"
                for k, value in zip(each.ks, values, strict=True)
            ]
            for name, values in each.scores.items()
        ]
        rows = list(zip(each.ks, *columns, strict=True))
        print_table(f"{each.label} in {title}", ["k", *each.scores], rows)
        sizes = ", ".join(
            f"#{n} {rows:,} ({vectors:,})" for n, (rows, vectors) in each.sizes.items()
        )
        print_line(
            f"The scores choose k = {each.chosen}. At k = {each.used}, {len(each.sizes)} clusters "
            f"have both sides. Rows (distinct): {sizes}\n"
        )


def _bar(value: float, values: Sequence[float]) -> str:
    span = max(values) - min(values)
    return BARS[round((value - min(values)) / span * (len(BARS) - 1))] if span else BARS[0]
