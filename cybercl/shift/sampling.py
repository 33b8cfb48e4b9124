"""The rows that stand for each task or period."""

from collections import Counter

import numpy as np

from cybercl.contracts import Integers
from cybercl.errors import UserError
from cybercl.scenarios.hashing import at_most, shuffled
from cybercl.scenarios.plan import SIDES
from cybercl.scenarios.scenario import Scenario
from cybercl.shift.features import drifted_most, informative, moved_most
from cybercl.shift.measuring import Samples
from cybercl.shift.record import MovedFeature, TaskSample
from cybercl.storage import Cached

FEWEST_ROWS = 2
PRUNING_ROWS = 20_000


class Description(Cached):
    """What is known of the samples before any metric runs."""

    tasks: list[TaskSample]
    pruned: list[str] | None
    moved: list[MovedFeature]


def _spread(positions: Integers, count: int) -> Integers:
    return positions[(2 * np.arange(count) + 1) * len(positions) // (2 * count or 1)]


def split_task(positions: Integers, rows: int) -> tuple[Integers, Integers, Integers]:
    """The task's sample, and two disjoint ones, the first of which is the sample if it can be.

    The positions come pool by pool, so even steps through them keep the task's make-up. A free
    draw would move a few rows between far-apart pools, which swamps a Wasserstein distance.
    """
    both = _spread(positions, 2 * min(rows, len(positions) // 2))
    # The exact solver is twice as slow on sorted rows.
    first, second = shuffled(both[::2], "first"), shuffled(both[1::2], "second")
    if len(first) == rows:
        return first, first, second
    return shuffled(_spread(positions, min(rows, len(positions))), "whole"), first, second


def draw_samples(
    scenario: Scenario, rows: int, attacks_only: bool, prune: bool, device: str
) -> Samples:
    whole, halves = {}, {}
    for task in range(len(scenario)):
        own, first, second = split_task(_positions(scenario, task, attacks_only), rows)
        if len(own) >= FEWEST_ROWS:
            whole[task] = own
        if len(second) >= FEWEST_ROWS:
            halves[task] = first, second
    if not whole:
        raise UserError(
            f"No task of {scenario.info.name} has {FEWEST_ROWS} or more training rows"
            + (" that are attacks. Leave out --attacks-only." if attacks_only else ".")
        )
    columns = np.arange(len(scenario.features))
    if prune:
        every = np.concatenate([*whole.values()])
        columns = informative(scenario.min_max(at_most(every, PRUNING_ROWS)))
    return Samples(scenario, whole, halves, columns, device)


def _positions(scenario: Scenario, task: int, attacks_only: bool) -> Integers:
    """A task's training rows, or all of a period's, label by label."""
    label = scenario.store.label
    sides = SIDES if scenario.info.in_time else SIDES[:1]
    pools = [each for side in sides for each in scenario.taken(task, side).values()]
    positions = np.concatenate([np.empty(0, np.int64), *pools])
    positions = positions[np.argsort(label[positions], kind="stable")]
    return positions[label[positions] > 0] if attacks_only else positions


def describe(samples: Samples, pruned: bool) -> Description:
    scenario, store = samples.scenario, samples.scenario.store
    names = [scenario.features[column] for column in samples.columns]
    arrays = ((index, samples.at(positions).x) for index, positions in samples.whole.items())
    if scenario.info.in_time:
        moved, by_period = drifted_most(arrays, names, max(map(len, samples.whole.values())))
    else:
        moved, by_period = moved_most(dict(arrays), names), {}
    tasks = []
    for index in range(len(scenario)):
        own = samples.whole.get(index, np.empty(0, np.int64))
        task = TaskSample(
            rows=len(own),
            distinct=len(np.unique(store.vector[own])),
            floor_rows=len(samples.halves[index][1]) if index in samples.halves else 0,
            labels=Counter(store.labels[label] for label in np.sort(store.label[own])),
            moved=by_period.get(index, []),
        )
        tasks.append(task)
    left_out = np.delete(scenario.features, samples.columns).tolist()
    return Description(tasks=tasks, pruned=left_out if pruned else None, moved=moved)
