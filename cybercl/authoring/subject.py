"""A strategy under test, and the made-up tasks that it is tested on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import cloudpickle
import numpy as np

from cybercl.contracts import Features, Floats, Setup, Strategy, Task
from cybercl.errors import RunError
from cybercl.running.learner import checked, new_strategy
from cybercl.specs import StrategySpec

FEATURES = 32
ROWS = 150


def made_up(
    index: int, rows: int = ROWS, labels: Sequence[int] = (0, 1), gap: float = 0.3, draw: int = 0
) -> Task:
    """A task whose classes' means are about ``gap`` deviations apart in each feature."""
    rng = np.random.default_rng([index, draw])
    y = rng.permutation(np.resize(np.array(labels, dtype=np.int64), rows))
    direction = np.random.default_rng(index).uniform(0.5, 1.5, FEATURES)
    x = rng.standard_normal((rows, FEATURES)) + gap * np.outer(y - 0.5, direction)
    return Task(index, (x / np.hypot(1, gap / 2)).astype(np.float32), y)


def unseen(draw: int = 1) -> Features:
    """Rows that no check trains on."""
    return made_up(0, 60, draw=draw).x


@dataclass(frozen=True)
class Subject:
    spec: StrategySpec
    settings: Mapping[str, Any]
    parameters: Mapping[str, Any]
    """The settings once checked, and the defaults of the rest."""
    n_classes: int = 2

    def taught(self, tasks: Iterable[Task] = ()) -> Strategy:
        """A new learner, always of the same seed, that has learnt these tasks."""
        setup = Setup(FEATURES, self.n_classes, seed=0)
        given = {name: self.parameters[name] for name in self.settings}
        learner = new_strategy(self.spec.load(), setup, given)
        for task in tasks:
            learner.learn(task)
        return learner

    def ask(self, learner: Strategy, x: Features) -> Floats:
        """Its probabilities, as of rows from the first task. Invalid ones are an error."""
        answer = learner.predict(x, 0 if self.spec.task_aware else None)
        return checked(answer, len(x), self.n_classes)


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
    found = np.zeros(x.shape, dtype=bool)
    # Arrays and tensors hold native floats, and pickle writes Python's own as big-endian.
    for kind in "=f4", "=f8", ">f8":
        width = np.dtype(kind).itemsize
        wanted = x.astype(kind).view(f"u{width}")
        for start in range(width):
            words = np.sort(np.frombuffer(saved, f"u{width}", (len(saved) - start) // width, start))
            found |= words.take(words.searchsorted(wanted), mode="clip") == wanted
    return int(found.all(axis=1).sum())
