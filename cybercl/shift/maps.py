"""A scenario's maps, or a stream's drift curves. What is cached is reused."""

import math
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from typing import Any

from pydantic import JsonValue

from cybercl import registry
from cybercl.code_keys import code_key, named_files_key, required_versions
from cybercl.errors import UserError
from cybercl.parameters import check_device
from cybercl.running.settings import signatures
from cybercl.scenarios.loading import load, scenario_key
from cybercl.scenarios.lock import Lock, ScenarioInfo
from cybercl.shift.jobs import Fit, Specs, checked, measure
from cybercl.shift.measuring import FLOOR, Pair, Samples, model_spec
from cybercl.shift.record import ROWS, DriftCurve, Measure, ShiftMap, ShiftMaps
from cybercl.shift.sampling import FEWEST_ROWS, Description, describe, draw_samples
from cybercl.specs import ShiftMetricSpec, Spec
from cybercl.storage import Cached, digest
from cybercl.workers.jobs import Workers

MOST_TASKS = 200
"""For what is measured between every two tasks."""

Settings = dict[str, JsonValue]


class _Map(Cached):
    map: ShiftMap | DriftCurve


def compute_maps(
    lock: Lock,
    specs: Specs | None,
    workers: Workers,
    settings: Mapping[str, Any],
    *,
    rows: int = ROWS,
    attacks_only: bool = False,
    prune: bool = False,
    device: str = "cpu",
) -> ShiftMaps:
    """Without ``specs``, of all the metrics that suit."""
    scenario = lock.scenario
    specs = specs or suitable(scenario, attacks_only)
    check_device(device)
    _check(scenario, specs, rows, attacks_only)
    resolved = _resolve(specs, settings, workers)
    drawn = scenario_key(lock), _engine_code(), rows, attacks_only, prune
    keys = {}
    for spec in specs:
        own = resolved[spec.name]
        keys[spec.name] = drawn, _code(spec), own, named_files_key(own.values()), device
    found = {name: cached.map for name, key in keys.items() if (cached := _Map.under(key))}
    missing = [spec for spec in specs if spec.name not in found]
    description = Description.under(drawn)
    if missing:
        workers.preload([*missing, *map(model_spec, missing)], [Samples.__module__])
    if missing or not description:
        samples = draw_samples(load(lock), rows, attacks_only, prune, device)
        description = describe(samples, prune)
        description.keep(drawn)
        for spec, values, fit in measure(missing, samples, settings, workers):
            found[spec.name] = _laid_out(scenario, spec, resolved[spec.name], values, fit)
            _Map(map=found[spec.name]).keep(keys[spec.name])
    measures = {spec.name: found[spec.name] for spec in specs}
    return ShiftMaps(
        scenario=scenario,
        rows=rows,
        attacks_only=attacks_only,
        pruned=description.pruned,
        tasks=description.tasks,
        maps={name: each for name, each in measures.items() if isinstance(each, ShiftMap)},
        drift={name: each for name, each in measures.items() if isinstance(each, DriftCurve)},
        moved=description.moved,
    )


def stale(maps: ShiftMaps) -> list[str]:
    """The stored measures that other code made than what is installed now."""
    now = {spec.name: spec for spec in registry.specs(ShiftMetricSpec)}
    return [
        name
        for name, each in maps.measures.items()
        if name not in now or each.code != _code(now[name])
    ]


def suitable(scenario: ScenarioInfo, attacks_only: bool = False) -> Specs:
    """A stream has too many periods to train on each, unless that is asked for."""
    specs = registry.specs(ShiftMetricSpec)
    if scenario.in_time:
        specs = [spec for spec in specs if not (spec.model or spec.sequential)]
    return [spec for spec in specs if not (attacks_only and spec.as_learnt)]


def shared_switches(specs: Specs) -> set[str]:
    listed = {name for spec in specs for name in spec.switches}
    return {name for name in listed if all(name in spec.switches for spec in specs)}


def _check(scenario: ScenarioInfo, specs: Specs, rows: int, attacks_only: bool) -> None:
    if not isinstance(rows, int) or rows < FEWEST_ROWS:
        raise UserError(f"rows must be a whole number, {FEWEST_ROWS} or more, and is {rows!r}.")
    for spec in specs:
        if len(scenario.tasks) > MOST_TASKS and (spec.sequential or not scenario.in_time):
            raise UserError(
                f"{scenario.name} has {len(scenario.tasks)} tasks, and {spec.name} takes at most "
                f"{MOST_TASKS}. Make a scenario with fewer."
            )
        if attacks_only and spec.as_learnt:
            raise UserError(f"{spec.name} needs benign rows too. Leave out --attacks-only.")


@cache
def _engine_code() -> str:
    return code_key(Spec("", __name__))


def _code(spec: ShiftMetricSpec) -> str:
    libraries = required_versions(registry.package_of(spec))
    return digest(_engine_code(), repr(spec), code_key(spec), code_key(model_spec(spec)), libraries)


def _resolve(specs: Specs, given: Mapping[str, Any], workers: Workers) -> dict[str, Settings]:
    """Each metric's settings. A given one reaches each metric that has the key."""
    parts = [(spec, part) for spec in specs for part in dict.fromkeys([spec, model_spec(spec)])]
    answers = signatures([(part, {}) for _, part in parts], given, workers, [Samples.__module__])
    found: dict[str, Settings] = defaultdict(dict)
    for (spec, _), answer in zip(parts, answers, strict=True):
        found[spec.name] |= checked(answer, [spec.name]).parameters
    return found


def _laid_out(
    scenario: ScenarioInfo,
    spec: ShiftMetricSpec,
    settings: Settings,
    values: Mapping[Pair, float],
    fit: Fit,
) -> ShiftMap | DriftCurve:
    def cell(i: int, j: int) -> float | None:
        pairs = [(i, j)] if spec.directed else [(i, j), (j, i)]
        found = [values[pair] for pair in pairs if pair in values]
        return sum(found) / len(found) if found and not math.isnan(sum(found)) else None

    tasks = range(len(scenario.tasks))
    common = Measure(
        title=spec.title or spec.name,
        similarity=spec.similarity,
        directed=spec.directed,
        settings=settings,
        code=_code(spec),
        noise_floor=[cell(i, FLOOR) for i in tasks],
        fit=[fit.get(i, {}) for i in tasks] if spec.model else [],
    )
    if scenario.in_time:
        return DriftCurve(
            **vars(common),
            from_warm_up=[None, *(cell(i, 0) for i in tasks[1:])],
            from_previous=[None, *(cell(i, i - 1) for i in tasks[1:])],
        )
    return ShiftMap(**vars(common), values=[[cell(i, j) for j in tasks] for i in tasks])
