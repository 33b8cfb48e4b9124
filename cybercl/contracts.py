"""What strategies and metrics are given, and what a protocol says of itself."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Features = NDArray[np.float32]
Integers = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Probabilities = NDArray[np.floating]

BENIGN = "Benign"
"""The label of harmless rows in every dataset."""


@dataclass(frozen=True)
class Setup:
    """All that a strategy knows before its first task."""

    n_features: int
    n_classes: int
    seed: int
    device: str = "cpu"
    max_state: int | None = None
    """The most bytes that the pickled strategy may take after any step, if the board sets it."""


@dataclass(frozen=True, eq=False)
class Task:
    """One task's rows, shuffled and read-only. Class 0 is benign.

    A label-free detector gets None for ``y``.
    """

    index: int
    x: Features
    y: Integers


class Strategy(Protocol):
    """Built as ``Class(setup, **hyperparameters)``. It needs no base class.

    For streams it may also have:

    - ``observe(x: Features) -> None``, given the period just scored, without labels.
    - ``choose(x: Features, budget: int) -> Integers``, the positions to have labelled.
    """

    def learn(self, task: Task) -> None: ...

    def predict(self, x: Features, task: int | None) -> Probabilities:
        """Probabilities of shape (rows, classes). ``task`` is None unless ``task_aware``."""


@dataclass(frozen=True)
class Counts:
    """True and false positives and negatives of detection, as arrays of one shape."""

    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats


@dataclass(frozen=True, eq=False)
class Truth:
    """What is known of one task's test rows."""

    y: Integers
    label: NDArray[np.str_]
    """Each row's attack type, or ``BENIGN``."""
    window: Integers | None = None
    """Each row's time window, counted from 1, where a row is one address in one window."""
    verified: Flags | None = None
    """False for background rows, which count as benign though nobody checked them."""
    days: float | None = None
    """How long the rows took to arrive, where they are all the traffic of a period."""

    def has(self, needs: Collection[str]) -> bool:
        """Whether the rows have the windows or the span of time that a metric needs."""
        marks = {"windows": self.window, "days": self.days}
        return all(mark is not None for need, mark in marks.items() if need in needs)

    @cached_property
    def attack(self) -> Flags:
        return self.y > 0

    @cached_property
    def attack_types(self) -> dict[str, Integers]:
        """The positions of each attack type's rows."""
        attacks = np.flatnonzero(self.attack)
        names, types = np.unique(self.label[attacks], return_inverse=True)
        return {str(name): attacks[types == code] for code, name in enumerate(names)}


@dataclass(frozen=True, eq=False)
class Outcome:
    """One model's answers on one task's test rows."""

    truth: Truth
    probabilities: Floats
    score: Floats
    """1 − P(benign) for each row."""
    flagged: Flags
    """Where the score is above one half."""

    @cached_property
    def sorted_scores(self) -> tuple[Floats, Floats]:
        """The attacks' scores and the benign rows' scores, each ascending."""
        attack = self.truth.attack
        return np.sort(self.score[attack]), np.sort(self.score[~attack])


@dataclass(frozen=True)
class Cell:
    """One model's answers on one period, by attack type."""

    period: int
    rows: dict[str, int]
    caught: dict[str, int]
    labelled: frozenset[str]
    """The attack types of which the strategy had been given a labelled row by then."""


@dataclass(frozen=True)
class History:
    """A run in which every period is scored before it is learnt."""

    cells: list[Cell]
    """The scored periods, in order."""
    warm_up: frozenset[str]
    """The attack types that occur before the first of them."""
    labels: int
    """How many labels the strategy was given after the warm-up."""


@dataclass(frozen=True)
class Terms:
    """What a protocol makes of a scenario."""

    labelled: list[int]
    """For each task, the most rows whose labels a strategy can be given."""
    rules: str = ""
    """A sentence for the board."""
    in_time: bool = False
    """The tasks are periods. The first is the warm-up, and all rows of a later one are scored.
    They have one order, and no strategy is told the task."""
    label_free: bool = False
    """The warm-up is benign and no other label is given, so label-free detectors may enter."""
    tuning_periods: int = 0
    """How many periods after the warm-up are for tuning, and are never scored."""
