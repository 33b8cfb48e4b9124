"""The training-side rows that stand for each task."""

from collections import Counter

import numpy as np

from cybercl.contracts import Integers, Setup
from cybercl.errors import UserError
from cybercl.scenarios.hashing import shuffled
from cybercl.scenarios.scenario import Scenario
from cybercl.shift.features import informative, moved_most
from cybercl.shift.measuring import Samples, ShiftSample
from cybercl.shift.record import MovedFeature, TaskSample
from cybercl.storage import Cached

SEED = 0
FEWEST_ROWS = 2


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
) -> tuple[Samples, Description]:
    store, features = scenario.store, np.array(scenario.lock.features)
    drawn = []
    for task in range(len(scenario)):
        pools = scenario.taken(task, "train")
        positions = np.concatenate([np.empty(0, np.int64), *pools.values()])
        positions = positions[np.argsort(store.label[positions], kind="stable")]
        if attacks_only:
            positions = positions[store.label[positions] > 0]
        drawn.append(split_task(positions, rows))
    usable = {index: each for index, each in enumerate(drawn) if len(each[0]) >= FEWEST_ROWS}
    if not usable:
        raise UserError(
            f"No task of {scenario.info.name} has {FEWEST_ROWS} or more training rows"
            + (" that are attacks. Leave out --attacks-only." if attacks_only else ".")
        )
    kept = np.arange(len(features))
    if prune:
        kept = informative(scenario.min_max(np.concatenate([each[0] for each in usable.values()])))

    def sample(positions: Integers) -> ShiftSample:
        x = np.ascontiguousarray(scenario.min_max(positions)[:, kept])
        return ShiftSample(x, store.label[positions].astype(np.int64))

    whole = {index: sample(each[0]) for index, each in usable.items()}
    halves = {
        index: (whole[index] if first is own else sample(first), sample(second))
        for index, (own, first, second) in usable.items()
        if len(second) >= FEWEST_ROWS
    }
    tasks = [
        TaskSample(
            rows=len(own),
            distinct=len(np.unique(store.vector[own])),
            floor_rows=len(second) if index in halves else 0,
            labels=Counter(store.labels[label] for label in np.sort(store.label[own])),
        )
        for index, (own, _, second) in enumerate(drawn)
    ]
    description = Description(
        tasks=tasks,
        pruned=np.delete(features, kept).tolist() if prune else None,
        moved=moved_most({index: each.x for index, each in whole.items()}, features[kept].tolist()),
    )
    return Samples(whole, halves, Setup(len(kept), len(store.labels), SEED, device)), description
