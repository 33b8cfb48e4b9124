"""A frozen scenario in memory, and the replicates that are drawn from it."""

import hashlib
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cybercl.contracts import BENIGN, Features, Flags, Floats, Integers, Task, Truth
from cybercl.errors import UserError
from cybercl.scenarios.hashing import LOG_UNIT, Hashes, shuffled
from cybercl.scenarios.lock import Lock, ScenarioInfo
from cybercl.scenarios.plan import SIDES, Plan, Pool, Side
from cybercl.scenarios.split import TEST_SHARE, stratified_sides
from cybercl.storage import digest


@dataclass(frozen=True, eq=False)
class Table:
    """Every row that a plan can draw."""

    rows: Integers
    """The rows' numbers in the source, ascending."""
    raw: Features
    logs: Features
    vector: Hashes
    labels: list[str]
    label: NDArray[np.int32]
    """Positions in ``labels``, where 0 is benign."""
    window: Integers | None
    verified: Flags | None


@dataclass(frozen=True, eq=False)
class Scenario:
    """One replicate: the arrays that a strategy is given."""

    info: ScenarioInfo
    features: list[str]
    classes: list[str]
    train: list[Task]
    test: list[Task]
    truth: list[Truth]
    """What metrics are told of each task's test rows."""


@dataclass(frozen=True, eq=False)
class Frozen:
    lock: Lock
    table: Table

    @property
    def info(self) -> ScenarioInfo:
        return self.lock.scenario

    def fingerprint(self) -> str:
        """SHA-256 of the plan and of the raw values and labels of each pool's rows."""
        lock, table = self.lock, self.table
        tasks = [(list(task.train.items()), list(task.test.items())) for task in lock.plan.tasks]
        frame = (lock.features, lock.bounds, table.labels, self.classes, lock.scenario.rank_by)
        sha = hashlib.sha256(digest(frame, lock.plan.split, tasks).encode())
        for values in (table.raw, table.label, table.window, table.verified):
            if values is not None:
                sha.update(np.ascontiguousarray(values, values.dtype.newbyteorder("<")).data)
        for name, sides in sorted(self.pools.items()):
            for side in SIDES:
                sha.update(digest(name, side, len(sides[side])).encode())
                sha.update(sides[side].astype("<i8").data)
        return sha.hexdigest()

    @cached_property
    def pools(self) -> dict[str, dict[Side, Integers]]:
        """Each pool's rows as positions in the table."""
        return {
            name: {side: np.searchsorted(self.table.rows, getattr(pool, side)) for side in SIDES}
            for name, pool in self.lock.plan.pools.items()
        }

    @cached_property
    def classes(self) -> dict[str, str]:
        """The name of each label's class."""
        attacks, recipe = self.table.labels[1:], self.lock.recipe
        if recipe.classes == "binary":
            return {BENIGN: BENIGN} | dict.fromkeys(attacks, "Attack")
        joined = {label: " or ".join(group) for group in recipe.same_class for label in group}
        return {label: joined.get(label, label) for label in self.table.labels}

    def parts(self, seed: int) -> dict[Side, list[dict[str, Integers]]]:
        """For each side and task, the table positions that it takes from each pool."""
        pools = self.pools
        if self.lock.plan.split == "per-seed":
            rows = {name: np.concatenate([*sides.values()]) for name, sides in pools.items()}
            pools = self._split(rows, 1 / 2, "seed", seed)
        parts: dict[Side, list[dict[str, Integers]]] = {}
        for side in SIDES:
            decks = {name: shuffled(each[side], seed, name, side) for name, each in pools.items()}
            dealt: Counter[str] = Counter()
            parts[side] = []
            for task in self.lock.plan.tasks:
                taken = {}
                for name, count in getattr(task, side).items():
                    if size := len(decks[name]):
                        # Tasks share a row only once its whole pool has been dealt.
                        cards = dealt[name] + np.arange(size if count == "all" else count)
                        taken[name] = decks[name][cards % size]
                        dealt[name] += len(cards)
                parts[side].append(taken)
        return parts

    def positions(self, seed: int) -> dict[Side, list[Integers]]:
        """For each side and task, its shuffled rows as positions in the table."""
        positions: dict[Side, list[Integers]] = {side: [] for side in SIDES}
        for side, tasks in self.parts(seed).items():
            for index, taken in enumerate(tasks):
                if not sum(map(len, taken.values())):
                    raise UserError(
                        f"Task {index + 1} of {self.info.name} has no {side} rows. "
                        "Give it more data, or make fewer tasks."
                    )
                rows = np.concatenate([*taken.values()])
                positions[side].append(shuffled(rows, seed, side, index))
        return positions

    def draw(self, seed: int, order: int = 0) -> Scenario:
        """Replicate ``seed``, in the recipe's task order or in a numbered shuffled one."""
        table, positions = self.table, self.positions(seed)
        sequence = np.arange(len(self.info.tasks))
        if order:
            sequence = shuffled(sequence, "order", order)
        train, test = ([positions[side][index] for index in sequence] for side in SIDES)
        first = table.logs[train[0]].astype(np.float64)
        # A whole-numbered mean keeps the subtraction exact.
        mean, deviation = np.rint(first.mean(0)).astype(np.float32), first.std(0)
        scale = np.where(deviation > 0, deviation, LOG_UNIT).astype(np.float32)
        classes = list(dict.fromkeys(self.classes.values()))
        class_of = np.array([classes.index(self.classes[label]) for label in table.labels])
        names = np.array(table.labels)

        def task(index: int, rows: Integers) -> Task:
            x, y = table.logs[rows], class_of[table.label[rows]]
            x -= mean
            x /= scale
            x.flags.writeable = y.flags.writeable = False
            return Task(index, x, y)

        def truth(rows: Integers) -> Truth:
            label = table.label[rows]
            if table.window is None or table.verified is None:
                return Truth(class_of[label], names[label])
            return Truth(class_of[label], names[label], table.window[rows], table.verified[rows])

        return Scenario(
            self.info,
            self.lock.features,
            classes,
            [task(*each) for each in enumerate(train)],
            [task(*each) for each in enumerate(test)],
            [truth(rows) for rows in test],
        )

    def scaled(self, positions: Integers) -> Floats:
        """Rows of the table, min-max scaled over all the source's rows."""
        return min_max(self.table.raw[positions], *map(np.array, self.lock.bounds))

    def for_tuning(self) -> "Frozen":
        """The same tasks, trained and validated on training-side rows alone."""
        plan = self.lock.plan
        if plan.split != "fixed":
            raise UserError(
                f"Nothing is tuned on {self.info.name}: its rows have no fixed training side. "
                "Tune on another scenario."
            )
        rows = {name: sides["train"] for name, sides in self.pools.items()}
        pools = {
            name: Pool(**{side: self.table.rows[each[side]] for side in SIDES})
            for name, each in self._split(rows, TEST_SHARE, "tuning").items()
        }
        info = self.info.model_copy(update={"fingerprint": digest(self.info.fingerprint, "tuning")})
        tuning: Plan = plan.model_copy(update={"pools": pools})
        return replace(self, lock=self.lock.model_copy(update={"scenario": info, "plan": tuning}))

    def _split(
        self, pools: dict[str, Integers], share: float, *salt: str | int
    ) -> dict[str, dict[Side, Integers]]:
        sides = stratified_sides([self.table.vector[rows] for rows in pools.values()], share, *salt)
        return {
            name: {"train": rows[~test], "test": rows[test]}
            for (name, rows), test in zip(pools.items(), sides, strict=True)
        }


def min_max(x: Features, low: Floats, high: Floats) -> Floats:
    """Features on the scale on which they are clustered and shift is measured."""
    return (x - low) / np.where(high > low, high - low, 1)
