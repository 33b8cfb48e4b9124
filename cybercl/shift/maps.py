"""A scenario's maps: what is cached is reused, and the rest is shared out among the workers."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from pydantic import JsonValue

from cybercl import registry
from cybercl.errors import RunError, UserError
from cybercl.parameters import as_json
from cybercl.progress import progress
from cybercl.scenarios.loading import Locked
from cybercl.shift.measuring import (
    FLOOR,
    Measured,
    Pair,
    Samples,
    measure_from,
    measure_pairs,
    model_spec,
    settings_of,
)
from cybercl.shift.record import ROWS, ShiftMap, ShiftMaps
from cybercl.shift.sampling import FEWEST_ROWS, Description, draw_samples
from cybercl.specs import ShiftMetricSpec
from cybercl.storage import Stored, digest, home
from cybercl.version import versions
from cybercl.workers.jobs import Failure, Job, Workers

MOST_TASKS = 200
ROW_PAIRS_A_JOB = 8_000_000
"""Enough work to make starting a job negligible, and little enough to keep all cores busy."""

Specs = Sequence[ShiftMetricSpec]


class _Settings(Stored):
    """Cached, since only importing a metric tells them, and that can take seconds."""

    noun: ClassVar[str] = "cache file"
    sealed: ClassVar[bool] = True

    values: dict[str, JsonValue]


class _Map(Stored):
    noun: ClassVar[str] = "cache file"
    sealed: ClassVar[bool] = True

    map: ShiftMap


def compute_maps(
    locked: Locked,
    specs: Specs,
    workers: Workers,
    settings: Mapping[str, Any],
    *,
    rows: int = ROWS,
    attacks_only: bool = False,
    prune: bool = False,
    device: str = "cpu",
) -> ShiftMaps:
    scenario = locked.lock.scenario
    if not isinstance(rows, int) or rows < FEWEST_ROWS:
        raise UserError(f"rows must be a whole number, {FEWEST_ROWS} or more, and is {rows!r}.")
    if len(scenario.tasks) > MOST_TASKS:
        raise UserError(
            f"{scenario.name} has {len(scenario.tasks)} tasks, and a shift map holds at most "
            f"{MOST_TASKS}. Make a scenario with fewer."
        )
    resolved = _resolve(specs, settings, workers)
    drawn = (locked.key, rows, attacks_only, prune)
    paths = {
        spec.name: _cache(drawn, _code(spec), resolved[spec.name], spec.model and device)
        for spec in specs
    }
    maps = {name: found.map for name, path in paths.items() if (found := _Map.cached(path))}
    missing = [spec for spec in specs if spec.name not in maps]
    description = Description.cached(_cache(drawn))
    if missing or not description:
        _preload(missing, workers)
        samples, description = draw_samples(locked.load(), rows, attacks_only, prune, device)
        description.write(_cache(drawn))
        for spec, values, fit in _measure(missing, samples, settings, workers):
            tasks = range(len(scenario.tasks))
            maps[spec.name] = ShiftMap(
                title=spec.title or spec.name,
                similarity=spec.similarity,
                settings=resolved[spec.name],
                values=[[_mean(values, (i, j), (j, i)) for j in tasks] for i in tasks],
                noise_floor=[_mean(values, (i, FLOOR)) for i in tasks],
                fit=[fit.get(i, {}) for i in tasks] if spec.model else [],
            )
            _Map(map=maps[spec.name]).write(paths[spec.name])
    return ShiftMaps(
        scenario=scenario,
        rows=rows,
        attacks_only=attacks_only,
        pruned=description.pruned,
        tasks=description.tasks,
        maps={spec.name: maps[spec.name] for spec in specs},
        moved=description.moved,
    )


def _cache(*key: object) -> Path:
    return home() / "cache" / "shift" / f"{digest(key, versions())}.json"


def _code(spec: ShiftMetricSpec) -> list[str]:
    return [repr(spec), registry.code_key(spec), registry.code_key(model_spec(spec))]


def _preload(specs: Specs, workers: Workers) -> None:
    if specs:
        workers.preload([*specs, *map(model_spec, specs)], [Samples.__module__])


def _checked(answer: Any, names: Sequence[str]) -> Any:
    if not isinstance(answer, Failure):
        return answer
    if answer.by_user:
        raise UserError(answer.message)
    raise RunError(f"The shift metric {' and '.join(names)} failed: {answer.message}")


def _resolve(
    specs: Specs, given: Mapping[str, Any], workers: Workers
) -> dict[str, dict[str, JsonValue]]:
    """Each metric's settings. A given one reaches each metric that has the key."""
    paths = {spec: _cache(_code(spec), as_json(given)) for spec in specs}
    found = {spec.name: hit.values for spec in specs if (hit := _Settings.cached(paths[spec]))}
    missing = [spec for spec in specs if spec.name not in found]
    _preload(missing, workers)
    with progress("Loading the shift metrics"):
        for index, answer in workers.run([Job(settings_of, (spec, given)) for spec in missing]):
            spec = missing[index]
            found[spec.name] = as_json(_checked(answer, [spec.name]))
            _Settings(values=found[spec.name]).write(paths[spec])
    known = {key for values in found.values() for key in values}
    if unknown := given.keys() - known:
        raise UserError.unknown("setting of the chosen shift metrics:", min(unknown), known)
    return found


def _jobs(specs: Specs, samples: Samples, given: Mapping[str, Any]) -> Iterator[tuple[Specs, Job]]:
    """The jobs, longest first, each with the metrics that it works for."""
    for model in dict.fromkeys(spec.model for spec in specs if spec.model):
        sharing = [spec for spec in specs if spec.model == model]
        for task in samples.whole:
            yield sharing, Job(measure_from, (sharing, given, task), "samples")
    pairs = [(i, j) for i in samples.whole for j in samples.whole if i < j]
    pairs += [(i, FLOOR) for i in samples.halves] + [(i, i) for i in samples.whole]
    rows = max(len(sample.x) for sample in samples.whole.values())
    size = max(1, ROW_PAIRS_A_JOB // rows**2)
    for spec in (spec for spec in specs if not spec.model):
        for start in range(0, len(pairs), size):
            yield [spec], Job(measure_pairs, (spec, given, pairs[start : start + size]), "samples")


def _measure(
    specs: Specs, samples: Samples, given: Mapping[str, Any], workers: Workers
) -> Iterator[tuple[ShiftMetricSpec, dict[Pair, float], dict[int, dict[str, float]]]]:
    """Each metric's values and its models' fit, as soon as its last job ends."""
    jobs = list(_jobs(specs, samples, given))
    left = Counter(spec for owners, _ in jobs for spec in owners)
    values: dict[ShiftMetricSpec, dict[Pair, float]] = defaultdict(dict)
    fit: dict[ShiftMetricSpec, dict[int, dict[str, float]]] = defaultdict(dict)
    workers.share("samples", samples)
    with progress("Measuring shift", len(specs)) as advance:
        share = {spec: 1 / count for spec, count in left.items()}
        for index, answer in workers.run([job for _, job in jobs]):
            owners = jobs[index][0]
            measured: Measured = _checked(answer, [spec.name for spec in owners])
            for spec in owners:
                values[spec] |= measured.values[spec.name]
                fit[spec] |= measured.fit
                left[spec] -= 1
                advance(share[spec])
                if not left[spec]:
                    yield spec, values[spec], fit[spec]


def _mean(values: Mapping[Pair, float], *pairs: Pair) -> float | None:
    found = [values[pair] for pair in pairs if pair in values]
    return sum(found) / len(found) if found and not math.isnan(sum(found)) else None
