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
BLOCK = 250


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
    """In a stream, training is what a random choice would have had labelled in earlier periods."""
    x = scenario.features_of(positions).astype(float)
    in_time, reach = scenario.info.in_time, 1 if scenario.lock.binary else NEAR
    # Twins are also within reach along any one line, which rules out most pairs.
    line = np.full(x.shape[1], x.shape[1] ** -0.5)
    places, found = x @ line, np.zeros(len(x), bool)
    for task, size in enumerate(scenario.lock.task_sizes):
        rows = scenario.rows(task, None if in_time else "train")[:size]
        rows = rows[rows.y > 0]
        known = rows[np.unique(rows.vector, return_index=True)[1]].x
        order = np.argsort(known @ line)
        for start in range(0, len(known), BLOCK):
            block = known[order[start : start + BLOCK]].astype(float)
            low, high = block[[0, -1]] @ line + [-2 * reach, 2 * reach]
            asked = ~found & (low <= places) & (places <= high)
            asked = asked & (tasks > task) if in_time else asked
            found[asked] = _nearest_distance(x[asked], block) <= reach
    return found


def _nearest_distance(x: Floats, known: Floats) -> Floats:
    # The expanded square is quick but cancels, so it only picks the neighbour.
    nearest = (np.square(known).sum(1) - 2 * x @ known.T).argmin(1)
    distance: Floats = np.linalg.norm(x - known[nearest], axis=1)
    return distance
