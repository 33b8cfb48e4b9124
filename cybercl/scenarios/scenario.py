"""A frozen scenario in memory. Its rows are dealt out by seed, and built when they are needed."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cybercl.contracts import BENIGN, Features, Flags, Floats, Integers, Task, Truth
from cybercl.errors import UserError
from cybercl.scenarios.hashing import Hashes, shuffled
from cybercl.scenarios.lock import Lock, ScenarioInfo
from cybercl.scenarios.plan import SIDES, Pool, Side
from cybercl.scenarios.row_store import RowStore
from cybercl.scenarios.scaling import min_max, standardised_logs
from cybercl.scenarios.split import TEST_SHARE, stratified_sides
from cybercl.storage import digest

Pools = dict[str, dict[Side, Integers]]
"""Each pool's positions in the store, on each side."""


@dataclass(frozen=True, eq=False)
class Rows:
    """Some rows of one task, which a protocol passes to a learner. Index it as an array."""

    scenario: "Scenario"
    task: int
    positions: Integers

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, chosen: Flags | Integers | slice) -> "Rows":
        return replace(self, positions=self.positions[chosen])

    @cached_property
    def x(self) -> Features:
        return self.scenario.features_of(self.positions)

    @cached_property
    def y(self) -> Integers:
        y: Integers = self.scenario.class_of_label[self.scenario.store.label[self.positions]]
        y.flags.writeable = False
        return y

    @property
    def vector(self) -> Hashes:
        return self.scenario.store.vector[self.positions]

    @cached_property
    def truth(self) -> Truth:
        store, positions = self.scenario.store, self.positions
        return Truth(
            self.y,
            np.array(store.labels)[store.label[positions]],
            None if store.window is None else store.window[positions],
            None if store.verified is None else store.verified[positions],
            self.scenario.lock.plan.tasks[self.scenario.sequence[self.task]].days,
        )


@dataclass(frozen=True, eq=False)
class Scenario:
    """One replicate of a frozen scenario. Its length is its number of tasks."""

    lock: Lock
    store: RowStore
    seed: int = 0
    order: int = 0
    """0 for the recipe's order of tasks, or the number of a shuffled one."""

    def __len__(self) -> int:
        return len(self.lock.plan.tasks)

    @property
    def info(self) -> ScenarioInfo:
        return self.lock.scenario

    @property
    def features(self) -> list[str]:
        return self.lock.features

    @property
    def classes(self) -> list[str]:
        return list(dict.fromkeys(self.class_names.values()))

    @cached_property
    def train(self) -> list[Task]:
        return self._tasks("train")

    @cached_property
    def test(self) -> list[Task]:
        return self._tasks("test")

    @cached_property
    def truth(self) -> list[Truth]:
        """What metrics are told of each task's test rows."""
        return [self.rows(task, "test").truth for task in range(len(self))]

    def rows(self, task: int, side: Side | None = None) -> Rows:
        """A task's rows on one side, or all of them, shuffled."""
        sides = SIDES if side is None else [side]
        taken = [positions for each in sides for positions in self.taken(task, each).values()]
        positions = np.concatenate([np.empty(0, np.int64), *taken])
        return Rows(self, task, shuffled(positions, self.seed, side or "all", self.sequence[task]))

    def scored_rows(self) -> Iterator[Rows]:
        """The rows that the protocol's terms say are scored, task by task."""
        if self.info.in_time:
            return map(self.rows, range(1 + self.info.tuning_periods, len(self)))
        return (self.rows(task, "test") for task in range(len(self)))

    def draw(self, seed: int, order: int = 0) -> "Scenario":
        return replace(self, seed=seed, order=order)

    def for_tuning(self) -> "Scenario":
        """The same scenario without any row that is scored, or is on a test side anywhere."""
        plan, info = self.lock.plan, self.info
        if not self.lock.tunable:
            reason = "tuning periods" if info.in_time else "fixed training side"
            raise UserError(
                f"Nothing is tuned on {info.name}: it has no {reason}. Tune on another scenario."
            )
        tasks = plan.tasks[: 1 + info.tuning_periods] if info.in_time else plan.tasks
        pools = plan.pools
        if plan.split == "fixed":
            training = {name: sides["train"] for name, sides in self.pools.items()}
            pools = {
                name: Pool(**{side: self.store.rows[each[side]] for side in SIDES})
                for name, each in self._split(training, TEST_SHARE, "tuning").items()
            }
        changes = {
            "fingerprint": digest(info.fingerprint, "tuning"),
            "tasks": info.tasks[: len(tasks)],
            "tuning_periods": 0,
        }
        lock = self.lock.model_copy(
            update={
                "scenario": info.model_copy(update=changes),
                "plan": plan.model_copy(update={"tasks": tasks, "pools": pools}),
                "task_sizes": self.lock.task_sizes[: len(tasks)],
            }
        )
        return replace(self, lock=lock)

    def features_of(self, positions: Integers) -> Features:
        """Rows of the store as a strategy is given them."""
        x = self._scale(self.store.raw(positions))
        x.flags.writeable = False
        return x

    def min_max(self, positions: Integers) -> Floats:
        """Rows of the store, min-max scaled over all the source's rows."""
        return min_max(self.store.raw(positions), *map(np.array, self.lock.bounds))

    def taken(self, task: int, side: Side) -> dict[str, Integers]:
        """The positions that a task takes from each pool."""
        taken = {}
        for name, (start, count) in self._deals[side][self.sequence[task]].items():
            deck = self._deck(name, side)
            # Tasks share a row only once its whole pool has been dealt.
            taken[name] = deck[np.arange(start, start + count) % len(deck)]
        return taken

    def sizes(self) -> list[tuple[int, int]]:
        """Each task's numbers of training and test rows, in the recipe's order."""
        train, test = (
            [sum(count for _, count in deal.values()) for deal in self._deals[side]]
            for side in SIDES
        )
        return list(zip(train, test, strict=True))

    @cached_property
    def sequence(self) -> list[int]:
        """The plan's tasks in the order in which this replicate has them."""
        tasks = np.arange(len(self))
        return list(map(int, shuffled(tasks, "order", self.order) if self.order else tasks))

    @cached_property
    def pools(self) -> Pools:
        names = self.lock.plan.pools
        return {name: {side: self._pool(name, side) for side in SIDES} for name in names}

    @cached_property
    def class_names(self) -> dict[str, str]:
        """The name of each label's class."""
        labels, recipe = self.store.labels, self.lock.recipe
        if recipe.classes == "binary":
            return {BENIGN: BENIGN} | dict.fromkeys(labels[1:], "Attack")
        joined = {label: " or ".join(group) for group in recipe.same_class for label in group}
        return {label: joined.get(label, label) for label in labels}

    @cached_property
    def class_of_label(self) -> Integers:
        classes = self.classes
        return np.array([classes.index(name) for name in self.class_names.values()])

    def _tasks(self, side: Side) -> list[Task]:
        every = (self.rows(task, side) for task in range(len(self)))
        return [Task(rows.task, rows.x, rows.y) for rows in every]

    @cached_property
    def _scale(self) -> Callable[[Features], Features]:
        lock = self.lock
        if lock.recipe.scaling == "none":
            return lambda raw: raw
        if lock.recipe.scaling == "minmax":
            low, high = map(np.array, lock.bounds)
            return lambda raw: min_max(raw, low, high).astype(np.float32)
        first = self.rows(0, None if self.info.in_time else "train")
        return standardised_logs(self.store.raw(first.positions), lock.features, lock.zoom)

    def _pool(self, name: str, side: Side) -> Integers:
        return self.store.positions_of(getattr(self.lock.plan.pools[name], side))

    @cached_property
    def _halves(self) -> Pools | None:
        """The pools' sides, where each seed draws its own."""
        if self.lock.plan.split != "per-seed":
            return None
        whole = {name: np.concatenate([*sides.values()]) for name, sides in self.pools.items()}
        return self._split(whole, 1 / 2, "seed", self.seed)

    def _pool_size(self, name: str, side: Side) -> int:
        if self._halves:
            return len(self._halves[name][side])
        return len(getattr(self.lock.plan.pools[name], side))

    @cached_property
    def _deals(self) -> dict[Side, list[dict[str, tuple[int, int]]]]:
        """For each side and task, where it starts in each pool's deck and how many it takes."""
        deals: dict[Side, list[dict[str, tuple[int, int]]]] = {}
        for side in SIDES:
            dealt: Counter[str] = Counter()
            deals[side] = []
            for task in self.lock.plan.tasks:
                deal = {}
                for name, count in getattr(task, side).items():
                    if size := self._pool_size(name, side):
                        deal[name] = dealt[name], size if count == "all" else count
                        dealt[name] += deal[name][1]
                deals[side].append(deal)
        return deals

    def _deck(self, name: str, side: Side) -> Integers:
        if (name, side) in self._decks:
            return self._decks[name, side]
        pool = self._halves[name][side] if self._halves else self._pool(name, side)
        deck = shuffled(pool, self.seed, name, side)
        # A pool that serves one period would only make a long stream's memory grow.
        if sum(name in deal for deal in self._deals[side]) > 1:
            self._decks[name, side] = deck
        return deck

    @cached_property
    def _decks(self) -> dict[tuple[str, Side], Integers]:
        return {}

    def _split(self, pools: dict[str, Integers], share: float, *salt: str | int) -> Pools:
        sides = stratified_sides([self.store.vector[rows] for rows in pools.values()], share, *salt)
        return {
            name: {"train": rows[~test], "test": rows[test]}
            for (name, rows), test in zip(pools.items(), sides, strict=True)
        }
