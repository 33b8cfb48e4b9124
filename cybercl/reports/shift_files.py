"""Shift maps as JSON, CSV and pictures."""

import csv
import io
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from cybercl.progress import progress
from cybercl.registry import NAME
from cybercl.reports import shift_wording as words
from cybercl.reports.exports import csv_cell
from cybercl.shift.record import ShiftMaps
from cybercl.storage import write_text

PICTURES = ("png", "svg", "pdf")


def as_json(maps: ShiftMaps) -> dict[str, Any]:
    """What ``--json`` prints."""
    return {
        "scenario": maps.scenario.name,
        **maps.scenario.model_dump(include={"data", "synthetic", "fingerprint", "tasks"}),
        **maps.model_dump(include={"rows", "attacks_only", "pruned", "moved"}),
        "samples": [task.model_dump() for task in maps.tasks],
        "maps": {name: shift.values for name, shift in maps.maps.items()},
        "noise_floor": {name: shift.noise_floor for name, shift in maps.maps.items()},
        "fit": {name: shift.fit for name, shift in maps.maps.items() if shift.fit},
        "settings": {name: shift.settings for name, shift in maps.maps.items()},
        "cautions": words.cautions(maps),
    }


def write_maps(maps: ShiftMaps, out: Path) -> Path:
    """Adds the maps to those of the same samples in ``out``, and returns the pictures' folder."""
    path = maps.path(out)
    folder, stored = path.with_suffix(""), ShiftMaps.cached(path)
    before = stored.maps if stored else {}
    samples = {"scenario", "rows", "pruned", "tasks"}
    same = stored and stored.model_dump(include=samples) == maps.model_dump(include=samples)
    kept = before if same else {}
    maps = _rounded(maps.model_copy(update={"maps": kept | maps.maps}))
    for name in filter(NAME.fullmatch, before.keys() - maps.maps.keys()):
        for ending in ("csv", *PICTURES):
            (folder / f"{name}.{ending}").unlink(missing_ok=True)
    _write_tables(maps, folder)
    undrawn = [
        name
        for name, shift in maps.maps.items()
        if kept.get(name) != shift
        or not all((folder / f"{name}.{ending}").is_file() for ending in PICTURES)
    ]
    with progress("Drawing", len(undrawn)) as advance:
        for name in undrawn:
            from cybercl.reports.shift_pictures import draw  # Matplotlib is slow to import.

            draw(maps, name, [folder / f"{name}.{ending}" for ending in PICTURES])
            advance(1)
    write_text(path, maps.model_dump_json() + "\n")
    return folder


def _rounded(maps: ShiftMaps) -> ShiftMaps:
    values = json.loads(
        maps.model_dump_json(), parse_float=lambda text: float(f"{float(text):.6g}")
    )
    return ShiftMaps.model_validate(values)


def _write_tables(maps: ShiftMaps, folder: Path) -> None:
    tasks = [f"{number} {name}" for number, name in enumerate(maps.scenario.tasks, 1)]
    for name, shift in maps.maps.items():
        rows = [[t, *v, f] for t, v, f in zip(tasks, shift.values, shift.noise_floor, strict=True)]
        _write_csv(folder / f"{name}.csv", [[maps.title, *tasks, "noise floor"], *rows])
    columns: dict[str, list[Any]] = {maps.title: tasks}
    for key in "rows", "distinct", "floor_rows":
        columns[key] = [getattr(task, key) for task in maps.tasks]
    columns |= words.fit_table(maps)
    # A dot cannot be in a metric's name, so these two never meet a map's file.
    _write_csv(folder / "tasks.fit.csv", [columns, *zip(*columns.values(), strict=True)])
    moved = [[m.name, m.distance, *(tasks[i] for i in m.farthest)] for m in maps.moved]
    heads = [maps.title, "mean Wasserstein-1", "most between", "and"]
    _write_csv(folder / "features.moved.csv", [heads, *moved])


def _write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(csv_cell, row) for row in rows)
    write_text(path, text.getvalue())
