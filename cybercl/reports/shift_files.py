"""Shift maps and drift curves as JSON, CSV and pictures."""

import csv
import io
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from cybercl.locking import exclusively
from cybercl.progress import note, progress
from cybercl.reports import shift_wording as words
from cybercl.reports.exports import csv_cell
from cybercl.reports.own_files import set_aside, write_files
from cybercl.shift.maps import stale
from cybercl.shift.record import ShiftMaps
from cybercl.storage import write_text

PICTURES = ("png", "svg", "pdf")


def as_json(maps: ShiftMaps) -> dict[str, Any]:
    """What ``--json`` prints."""
    curves, measures = {"from_warm_up", "from_previous"}, maps.measures
    return {
        "scenario": maps.scenario.name,
        **maps.scenario.model_dump(include={"data", "synthetic", "fingerprint", "tasks"}),
        **maps.model_dump(include={"rows", "attacks_only", "pruned", "moved"}),
        "samples": [task.model_dump() for task in maps.tasks],
        "maps": {name: shift.values for name, shift in maps.maps.items()},
        "drift": {name: curve.model_dump(include=curves) for name, curve in maps.drift.items()},
        "directed": [name for name, each in measures.items() if each.directed],
        "noise_floor": {name: each.noise_floor for name, each in measures.items()},
        "fit": {name: each.fit for name, each in measures.items() if each.fit},
        "settings": {name: each.settings for name, each in measures.items()},
        "cautions": words.cautions(maps),
    }


def write_maps(maps: ShiftMaps, out: Path) -> Path:
    """Adds the maps to those of the same samples in ``out``, and returns the pictures' folder."""
    path = maps.path(out)
    folder = path.with_suffix("")
    with exclusively(path.with_name(".cybercl-lock")):
        stored = ShiftMaps.cached(path)
        if not stored and path.exists():
            note(f"{path} holds no shift maps. Moved it to {set_aside(path.parent, path.name)}.")
        maps = _rounded(_gathered(maps, stored))
        files: dict[str, str | bytes] = {**_tables(maps)}
        undrawn = [
            name
            for name, each in maps.measures.items()
            if not (stored and _same_samples(maps, stored) and stored.measures.get(name) == each)
            or not all((folder / f"{name}.{ending}").is_file() for ending in PICTURES)
        ]
        with progress("Drawing", len(undrawn)) as advance:
            for name in undrawn:
                from cybercl.reports.shift_pictures import draw  # Matplotlib is slow to import.

                files |= draw(maps, name, PICTURES)
                advance(1)
        write_files(
            folder,
            files,
            outdated=lambda file: file.partition(".")[0] not in maps.measures,
            unrecorded=lambda _: stored is not None and not _recorded(stored),
        )
        write_text(path, stored_text(maps))
    return folder


def stored_text(maps: ShiftMaps) -> str:
    return _rounded(maps).model_dump_json() + "\n"


def _recorded(stored: ShiftMaps) -> bool:
    """Files that were written beside maps of format 1 have no checksums on record."""
    return any(each.code for each in stored.measures.values())


def _same_samples(maps: ShiftMaps, stored: ShiftMaps) -> bool:
    samples = {"scenario", "rows", "pruned", "tasks"}
    return stored.model_dump(include=samples) == maps.model_dump(include=samples)


def _gathered(maps: ShiftMaps, stored: ShiftMaps | None) -> ShiftMaps:
    if not stored:
        return maps
    outdated = stale(stored) if _same_samples(maps, stored) else list(stored.measures)
    if dropped := [name for name in outdated if name not in maps.measures]:
        note(f"Dropped the maps that other rows or other code gave: {', '.join(dropped)}.")
    kept_maps = {name: each for name, each in stored.maps.items() if name not in outdated}
    kept_drift = {name: each for name, each in stored.drift.items() if name not in outdated}
    return maps.model_copy(update={"maps": kept_maps | maps.maps, "drift": kept_drift | maps.drift})


def _rounded(maps: ShiftMaps) -> ShiftMaps:
    values = json.loads(
        maps.model_dump_json(), parse_float=lambda text: float(f"{float(text):.6g}")
    )
    return ShiftMaps.model_validate(values)


def _tables(maps: ShiftMaps) -> dict[str, str]:
    first, tables = words.first_number(maps), {}
    tasks = [f"{number} {name}" for number, name in enumerate(maps.scenario.tasks, first)]
    for name, shift in maps.maps.items():
        rows = [[t, *v, f] for t, v, f in zip(tasks, shift.values, shift.noise_floor, strict=True)]
        tables[f"{name}.csv"] = _csv([[maps.title, *tasks, "noise floor"], *rows])
    for name, curve in maps.drift.items():
        tables[f"{name}.csv"] = _by_column({maps.title: tasks, **words.lines_of(curve)})
    columns: dict[str, list[Any]] = {maps.title: tasks}
    for key in "rows", "distinct", "floor_rows":
        columns[key] = [getattr(task, key) for task in maps.tasks]
    if maps.scenario.in_time:
        columns["moved most"] = ["; ".join(task.moved) for task in maps.tasks]
    # A dot cannot be in a metric's name, so these two never meet a map's file.
    tables["tasks.fit.csv"] = _by_column(columns | words.fit_table(maps))
    moved = [[m.name, m.distance, *(tasks[i] for i in m.farthest)] for m in maps.moved]
    heads = [maps.title, "mean Wasserstein-1", "most between", "and"]
    return tables | {"features.moved.csv": _csv([heads, *moved])}


def _by_column(columns: dict[str, list[Any]]) -> str:
    return _csv([columns, *zip(*columns.values(), strict=True)])


def _csv(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(csv_cell, row) for row in rows)
    return text.getvalue()
