"""The pairs of tasks that a scenario needs measured, shared out among the workers."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from cybercl.errors import RunError, UserError
from cybercl.progress import progress
from cybercl.shift import measuring
from cybercl.shift.measuring import FLOOR, Pair, PairValues, Samples
from cybercl.specs import ShiftMetricSpec
from cybercl.workers.jobs import Failure, Job, Workers

ROW_PAIRS_A_JOB = 8_000_000
"""Enough work to make starting a job negligible, and little enough to keep all cores busy."""

Specs = Sequence[ShiftMetricSpec]
Fit = dict[int, dict[str, float]]


def checked(answer: Any, names: Sequence[str]) -> Any:
    if not isinstance(answer, Failure):
        return answer
    if answer.by_user:
        raise UserError(answer.message)
    raise RunError(f"The shift metric {' and '.join(names)} failed: {answer.message}")


def measure(
    specs: Specs, samples: Samples, given: Mapping[str, Any], workers: Workers
) -> Iterator[tuple[ShiftMetricSpec, dict[Pair, float], Fit]]:
    """Each metric's values and its models' fit, as soon as its last job ends."""
    jobs = list(_jobs(specs, samples, given))
    left = Counter(spec for owners, _ in jobs for spec in owners)
    values: dict[ShiftMetricSpec, dict[Pair, float]] = defaultdict(dict)
    fit: dict[ShiftMetricSpec, Fit] = defaultdict(dict)
    if workers.remote:
        scenario = replace(samples.scenario, store=samples.scenario.store.in_memory())
        samples = replace(samples, scenario=scenario)
    workers.share("samples", samples)
    with progress("Measuring shift", len(specs)) as advance:
        share = {spec: 1 / count for spec, count in left.items()}
        for index, answer in workers.run([job for _, job in jobs]):
            owners = jobs[index][0]
            found: PairValues = checked(answer, [spec.name for spec in owners])
            for spec in owners:
                values[spec] |= found.values[spec.name]
                fit[spec] |= found.fit
                left[spec] -= 1
                advance(share[spec])
                if not left[spec]:
                    yield spec, values[spec], fit[spec]


def _pairs(samples: Samples) -> list[Pair]:
    """In both directions. A period is set against the warm-up and its neighbours only."""
    tasks = samples.whole
    if not samples.scenario.info.in_time:
        return list(product(tasks, tasks))
    back = {(i, j) for i in tasks for j in (0, i - 1) if j in tasks and j < i}
    return sorted(back | {(j, i) for i, j in back})


def _jobs(specs: Specs, samples: Samples, given: Mapping[str, Any]) -> Iterator[tuple[Specs, Job]]:
    """The jobs, longest first, each with the metrics that it works for."""
    pairs, tasks = _pairs(samples), list(samples.whole)
    by_model = defaultdict(list)
    for spec in specs:
        if spec.model:
            by_model[spec.model, spec.as_learnt].append(spec)
    for sharing, task in product(by_model.values(), tasks):
        others = [j for i, j in pairs if i == task]
        yield sharing, Job(measuring.measure_from, (sharing, given, task, others), "samples")
    size = max(1, ROW_PAIRS_A_JOB // max(map(len, samples.whole.values())) ** 2)
    for spec in specs:
        if spec.sequential:
            for order in tasks, tasks[::-1]:
                yield [spec], Job(measuring.measure_sequence, (spec, given, order), "samples")
            yield [spec], Job(measuring.measure_sequence_floors, (spec, given), "samples")
        elif not spec.model:
            wanted = [(i, j) for i, j in pairs if i <= j or spec.directed]
            wanted += [(i, FLOOR) for i in samples.halves]
            for start in range(0, max(len(wanted), 1), size):
                some = wanted[start : start + size]
                yield [spec], Job(measuring.measure_pairs, (spec, given, some), "samples")
