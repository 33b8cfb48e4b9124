"""A scenario's maps: what is cached is reused, and the rest is shared out among the workers."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import JsonValue

from cybercl.code_keys import code_key
from cybercl.errors import RunError, UserError
from cybercl.parameters import check_device
from cybercl.progress import progress
from cybercl.running.settings import signatures
from cybercl.scenarios.loading import load, scenario_key
from cybercl.scenarios.lock import Lock
from cybercl.shift.measuring import (
    FLOOR,
    Measured,
    Pair,
    Samples,
    measure_from,
    measure_pairs,
    model_spec,
)
from cybercl.shift.record import ROWS, ShiftMap, ShiftMaps
from cybercl.shift.sampling import FEWEST_ROWS, Description, draw_samples
from cybercl.specs import ShiftMetricSpec, Spec
from cybercl.storage import Cached
from cybercl.version import versions
from cybercl.workers.jobs import Failure, Job, Workers

MOST_TASKS = 200
ROW_PAIRS_A_JOB = 8_000_000
"""Enough work to make starting a job negligible, and little enough to keep all cores busy."""

Specs = Sequence[ShiftMetricSpec]


class _Map(Cached):
    map: ShiftMap


def compute_maps(
    lock: Lock,
    specs: Specs,
    workers: Workers,
    settings: Mapping[str, Any],
    *,
    rows: int = ROWS,
    attacks_only: bool = False,
    prune: bool = False,
    device: str = "cpu",
) -> ShiftMaps:
    scenario = lock.scenario
    check_device(device)
    if not isinstance(rows, int) or rows < FEWEST_ROWS:
        raise UserError(f"rows must be a whole number, {FEWEST_ROWS} or more, and is {rows!r}.")
    if len(scenario.tasks) > MOST_TASKS:
        raise UserError(
            f"{scenario.name} has {len(scenario.tasks)} tasks, and a shift map holds at most "
            f"{MOST_TASKS}. Make a scenario with fewer."
        )
    resolved = _resolve(specs, settings, workers)
    drawn = (
        scenario_key(lock),
        code_key(Spec("", __name__)),
        versions(),
        rows,
        attacks_only,
        prune,
    )
    keys = {
        spec.name: (drawn, _code(spec), resolved[spec.name], spec.model and device)
        for spec in specs
    }
    maps = {name: found.map for name, key in keys.items() if (found := _Map.under(key))}
    missing = [spec for spec in specs if spec.name not in maps]
    description = Description.under(drawn)
    if missing or not description:
        _preload(missing, workers)
        samples, description = draw_samples(load(lock), rows, attacks_only, prune, device)
        description.keep(drawn)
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
            _Map(map=maps[spec.name]).keep(keys[spec.name])
    return ShiftMaps(
        scenario=scenario,
        rows=rows,
        attacks_only=attacks_only,
        pruned=description.pruned,
        tasks=description.tasks,
        maps={spec.name: maps[spec.name] for spec in specs},
        moved=description.moved,
    )


def _code(spec: ShiftMetricSpec) -> list[str]:
    return [repr(spec), code_key(spec), code_key(model_spec(spec))]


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
    parts = [(spec, part) for spec in specs for part in dict.fromkeys([spec, model_spec(spec)])]
    answers = signatures([(part, {}) for _, part in parts], given, workers, [Samples.__module__])
    found: dict[str, dict[str, JsonValue]] = defaultdict(dict)
    for (spec, _), answer in zip(parts, answers, strict=True):
        found[spec.name] |= _checked(answer, [spec.name]).parameters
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
