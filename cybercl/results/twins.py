"""Takes a board's census from its rows."""

import numpy as np

from cybercl.contracts import Flags, Floats, Integers
from cybercl.results.census import Census
from cybercl.scenarios.hashing import ascending, shuffled
from cybercl.scenarios.lock import ScenarioInfo
from cybercl.scenarios.scenario import Scenario

NEAR = 0.01
"""The Euclidean distance, between rows as a strategy is given them, within which they are twins.
Where all features are 0 or 1, twins differ in one at most."""
SAMPLE = 2000
"""The most test attacks that are searched for, which gives their share to about ±0.02."""
READ, BLOCK = 10_000, 250
"""How many training attacks are held at once, and how many are compared at once."""


def take_census(scenario: Scenario, board: ScenarioInfo) -> Census:
    scored = [rows[rows.y > 0] for rows in scenario.scored_rows()]
    positions = np.concatenate([rows.positions for rows in scored])
    tasks = np.concatenate([np.full(len(rows), rows.task) for rows in scored])
    sample = shuffled(np.arange(len(positions)), "twins")[:SAMPLE]
    share = None
    if len(sample) and not board.label_free:
        share = round(float(_twinned(scenario, positions[sample], tasks[sample]).mean()), 4)
    return Census(
        fingerprint=board.fingerprint,
        distinct_attacks=len(ascending(scenario.store.vector[positions])),
        near_twins=share,
        redraws=scenario.lock.plan.redraws,
    )


def _twinned(scenario: Scenario, positions: Integers, tasks: Integers) -> Flags:
    x = scenario.features_of(positions).astype(float)
    reach = 1 if scenario.lock.binary else NEAR
    # Twins are also within reach along any one line, which rules out most pairs.
    line = np.full(x.shape[1], x.shape[1] ** -0.5)
    places, found = x @ line, np.zeros(len(x), bool)
    learnt, first_task = _learnt_attacks(scenario)
    for start in range(0, len(learnt), READ):
        known = scenario.features_of(learnt[start : start + READ])
        order = np.argsort(known @ line)
        for block in np.array_split(order, 1 + len(order) // BLOCK):
            rows = known[block].astype(float)
            low, high = rows[[0, -1]] @ line + [-2 * reach, 2 * reach]
            asked = np.flatnonzero(~found & (low <= places) & (places <= high))
            earlier = first_task[start + block] <= tasks[asked, None]
            found[asked] = _nearest_distance(x[asked], rows, earlier) <= reach
    return found


def _learnt_attacks(scenario: Scenario) -> tuple[Integers, Integers]:
    """Their positions, and the first task that each can help with.

    In a stream, they are what a random choice would have had labelled in earlier periods.
    """
    in_time, positions, first_task = scenario.info.in_time, [], []
    for task, size in enumerate(scenario.lock.task_sizes):
        rows = scenario.rows(task, None if in_time else "train")[:size]
        rows = rows[rows.y > 0]
        positions.append(rows.positions[np.unique(rows.vector, return_index=True)[1]])
        first_task.append(np.full(len(positions[-1]), task + 1 if in_time else 0))
    return np.concatenate(positions), np.concatenate(first_task)


def _nearest_distance(x: Floats, known: Floats, allowed: Flags) -> Floats:
    # The expanded square is quick but cancels, so it only picks the neighbour.
    nearest = np.where(allowed, np.square(known).sum(1) - 2 * x @ known.T, np.inf).argmin(1)
    return np.where(allowed.any(1), np.linalg.norm(x - known[nearest], axis=1), np.inf)
