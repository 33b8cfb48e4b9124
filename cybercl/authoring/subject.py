"""A strategy under test, and the tasks that it is tested on: made-up ones, or a scenario's."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import cloudpickle
import numpy as np

from cybercl.contracts import Features, Floats, Integers, Setup, Strategy, Task
from cybercl.errors import RunError
from cybercl.parameters import resolve
from cybercl.running.learner import checked, checked_choice, new_strategy
from cybercl.scenarios.scenario import Scenario
from cybercl.specs import StrategySpec

FEATURES = 32
ROWS = 150
TASKS = 3
BUDGET = 10
PLAIN = Setup(FEATURES, 2, seed=0)


def made_up(
    index: int, rows: int = ROWS, labels: Sequence[int] = (0, 1), gap: float = 0.3, draw: int = 0
) -> Task:
    """A task whose classes' means are about ``gap`` deviations apart in each feature."""
    rng = np.random.default_rng([index, draw])
    y = rng.permutation(np.resize(np.array(labels, dtype=np.int64), rows))
    direction = np.random.default_rng(index).uniform(0.5, 1.5, FEATURES)
    x = rng.standard_normal((rows, FEATURES)) + gap * np.outer(y - 0.5, direction)
    return Task(index, (x / np.hypot(1, gap / 2)).astype(np.float32), y)


@dataclass(frozen=True)
class Subject:
    spec: StrategySpec
    settings: Mapping[str, Any]
    setup: Setup = PLAIN
    scenario: Scenario | None = None
    """Where its rows come from. Without one they are made up."""
    whole: bool = False
    """The checks of its state take it through all of the scenario."""

    @cached_property
    def parameters(self) -> Mapping[str, Any]:
        """The settings once checked, and the defaults of the rest."""
        return resolve(self.spec.load(), self.settings, repr(self.spec.name))

    @cached_property
    def usual(self) -> Strategy:
        """A learner that has been through ``tasks()``, which the checks share."""
        return self.taught(self.tasks())

    def length(self, whole: bool = False) -> int:
        if not self.scenario:
            return TASKS
        return len(self.scenario) if whole else min(2, len(self.scenario))

    def task(self, index: int, whole: bool = False, draw: int = 0) -> Task:
        if not self.scenario:
            return made_up(index, draw=draw)
        info = self.scenario.info
        rows = self.scenario.rows(index, None if info.in_time else "train")
        if info.label_free and not index:
            rows = rows[rows.y == 0]
        rows = rows if whole else rows[:ROWS]
        return Task(index, rows.x, rows.y)

    def tasks(self, whole: bool = False) -> Iterator[Task]:
        return (self.task(index, whole) for index in range(self.length(whole)))

    def unseen(self, draw: int = 1) -> Features:
        """Rows to ask it about."""
        if not self.scenario:
            return made_up(0, 60, draw=draw).x
        rows = next(rows for rows in self.scenario.scored_rows() if len(rows))
        return rows[np.roll(np.arange(len(rows)), 60 * draw)[:60]].x

    def taught(self, tasks: Iterable[Task] = ()) -> Strategy:
        """A new learner, always of the same seed, that has been through these tasks."""
        given = {name: self.parameters[name] for name in self.settings}
        learner = new_strategy(self.spec.load(), self.setup, given)
        for task in tasks:
            self.teach(learner, task)
        return learner

    def teach(self, learner: Any, task: Task) -> None:
        """After the first, a task is shown and chosen from as a stream's period is."""
        labelled = len(task.x)
        if self.scenario:
            labelled = min(labelled, self.scenario.lock.task_sizes[task.index])
        if task.index and len(task.x) and (not self.scenario or self.scenario.info.in_time):
            if hasattr(learner, "observe"):
                learner.observe(task.x)
            if hasattr(learner, "choose") and labelled and len(task.x) > BUDGET:
                checked_choice(learner.choose(task.x, BUDGET), len(task.x), BUDGET)
        if labelled:
            y = task.y[:labelled] if self.spec.labels else cast(Integers, None)
            learner.learn(Task(task.index, task.x[:labelled], y))

    def ask(self, learner: Strategy, x: Features) -> Floats:
        """Its probabilities, as of rows from the first task. Invalid ones are an error."""
        answer = learner.predict(x, 0 if self.spec.task_aware else None)
        return checked(answer, len(x), self.setup.n_classes)


def state(learner: Strategy) -> bytes:
    try:
        return bytes(cloudpickle.dumps(learner))
    except Exception as error:
        raise RunError(
            f"Its state cannot be pickled, and so cannot be inspected ({error}). "
            "Leave files, locks and the like out of it with __getstate__."
        ) from error


def rows_inside(saved: bytes, x: Features) -> int:
    """How many rows have every one of their values somewhere in these bytes, in any layout."""
    found = np.zeros(x.size, dtype=bool)
    # Arrays and tensors hold native floats, and pickle writes Python's own as big-endian.
    for kind in "=f4", "=f8", ">f8":
        width = np.dtype(kind).itemsize
        wanted = x.astype(kind).view(f"u{width}").ravel()
        order = wanted.argsort()  # Values in order are looked up several times as fast.
        wanted, hits = wanted[order], np.zeros_like(found)
        for start in range(width):
            words = np.sort(np.frombuffer(saved, f"u{width}", (len(saved) - start) // width, start))
            hits |= words.take(words.searchsorted(wanted), mode="clip") == wanted
        found[order] |= hits
    return int(found.reshape(x.shape).all(axis=1).sum())


def telltale(x: Features) -> Features:
    """The rows with three or more values that no other has. Any other could be found by chance."""
    _, places, counts = np.unique(x, return_inverse=True, return_counts=True)
    rare = counts[places.reshape(x.shape)] == 1
    found: Features = x[rare.sum(axis=1) >= 3]
    return found
