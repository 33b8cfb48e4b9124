"""Locks: the stored plan of a scenario on one dataset, and where they are kept."""

from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar, Self

from pydantic import model_validator

from cybercl import registry
from cybercl.data.datasets import Dataset, Part, open_dataset
from cybercl.errors import UserError
from cybercl.scenarios.plan import Plan
from cybercl.scenarios.recipe import DEFAULT_PROTOCOL, Recipe, RecipeFile, own_folder
from cybercl.scenarios.scaling import Zoom
from cybercl.specs import StrategySpec
from cybercl.storage import Model, Stored, digest

SUBMITTED_LOCKS = Path("leaderboard", "locks")
"""Where, in a checkout, the first submission on a dataset leaves its lock for later ones."""
STREAM_MEMORY = 10_000
"""A stream may give so few labels that any memory holds them. One of this size is still ranked."""


class ScenarioInfo(Model):
    """What names a board. Results with different fingerprints never share one."""

    name: str
    data: str
    synthetic: bool
    note: str = ""
    """A caveat about the data that every board shows."""
    giveaways: list[str] = []
    """A sentence for each feature that gives the label away."""
    fingerprint: str
    rank_by: str
    tasks: list[str]
    orders: int = 0
    """How many shuffled task orders the board covers. 0 is the recipe's own order."""
    max_state: int | None = None
    protocol: str = DEFAULT_PROTOCOL
    rules: str = ""
    in_time: bool = False
    label_free: bool = False
    tuning_periods: int = 0
    """These four are the protocol's ``Terms``."""

    @property
    def title(self) -> str:
        orders = f" in {self.orders} orders" if self.orders else ""
        return f"{self.name}{orders} on {self.data}{' (synthetic)' if self.synthetic else ''}"

    def in_orders(self, orders: int) -> "ScenarioInfo":
        if not orders:
            return self
        fingerprint = digest(self.fingerprint, orders)
        return self.model_copy(update={"orders": orders, "fingerprint": fingerprint})


class SourceFile(Model):
    file: str
    sha256: str


class Lock(Stored):
    noun: ClassVar[str] = "lock"

    format: int = 2
    scenario: ScenarioInfo
    recipe: Recipe
    sources: list[SourceFile]
    features: list[str]
    bounds: tuple[list[float], list[float]]
    """Each feature's least and greatest value over all rows of the sources."""
    zoom: Zoom = {}
    binary: bool = False
    """The features are given unscaled and are all 0 or 1, so they are held as bits."""
    task_sizes: list[int]
    """The most labelled rows that each task gives a strategy, at seed 0."""
    plan: Plan

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        info, recipe = self.scenario, self.recipe
        if info.tasks != [task.name for task in self.plan.tasks]:
            raise ValueError("scenario.tasks are not the tasks of its plan")
        if len(self.task_sizes) != len(info.tasks):
            raise ValueError("task_sizes must have a number for each task")
        stated = info.rank_by, info.max_state, info.protocol
        if stated != (recipe.rank_by, recipe.max_state, recipe.protocol_name):
            raise ValueError("rank_by, max_state and protocol must be those of its recipe")
        return self

    @property
    def has_one_order(self) -> bool:
        return self.scenario.in_time or self.plan.split == "time"

    @property
    def tunable(self) -> bool:
        """Whether it has rows to tune on that are never scored."""
        if self.scenario.in_time:
            return self.scenario.tuning_periods > 0
        return self.plan.split == "fixed"

    def counts_as_all(self, rows: int) -> bool:
        """Whether a memory of so many rows is as good as keeping all past data."""
        if self.scenario.max_state:  # Bytes decide there.
            return False
        return rows >= sum(self.task_sizes) and (rows > STREAM_MEMORY or not self.scenario.in_time)

    def refusal(self, spec: StrategySpec) -> str | None:
        """What the scenario needs that the strategy is not, if it may not enter."""
        # Where attacks must be named, being told the task would give the answer away.
        if self.recipe.classes == "types" and (spec.task_aware or not spec.multiclass):
            return "a strategy that declares multiclass and is not told the task"
        if self.scenario.in_time and spec.task_aware:
            return "a strategy that is not told the task"
        if not spec.labels and not self.scenario.label_free:
            return "a strategy that learns from labels"
        return None

    def admits(self, spec: StrategySpec) -> bool:
        return self.refusal(spec) is None

    @property
    def dataset(self) -> Dataset:
        return open_dataset(self.scenario.data)

    def parts(self) -> list[Part]:
        """The stored files to replay on. The fingerprint judges a file that was saved anew."""
        stored = self.dataset.parts
        by_sum = {part.sha256: part for part in stored}
        by_name = {part.file: part for part in stored}
        for source in self.sources:
            if source.sha256 not in by_sum and source.file not in by_name:
                raise self.mismatch(f"it lacks {source.file}")
        return [by_sum.get(source.sha256) or by_name[source.file] for source in self.sources]

    @property
    def key(self) -> str:
        """Changes whenever anything in the lock does, or the stored data."""
        return digest(self.model_dump_json(), [part.id for part in self.parts()])

    def mismatch(self, reason: str) -> UserError:
        name, data = self.scenario.name, self.scenario.data
        return UserError(
            f"The dataset {data} is not the one that {name} was frozen on, or the lock was "
            f"edited: {reason}. Fetch or import the same files again. A recipe of your own can be "
            f"frozen anew with `cybercl scenario freeze {name} --data {data} --replace`."
        )


def lock_name(scenario: str, data: str) -> str:
    return f"{scenario}.{data}.lock.json"


def published_folders(submitted: Path = SUBMITTED_LOCKS) -> list[Path]:
    """Where published locks are: with the shipped recipes, or else with the submissions."""
    return [*(folder / "scenarios" for folder in registry.benchmark_folders()), submitted]


def find_locks(scenario: str, data: str, folders: Iterable[Path]) -> list[Path]:
    paths = [folder / lock_name(scenario, data) for folder in folders]
    return [path for path in paths if path.is_file()]


def lock_path(recipe: RecipeFile, data: str) -> Path:
    """The lock's place, whether or not it is there yet. It is beside a user's own recipe."""
    if not recipe.shipped:
        return recipe.path.with_name(lock_name(recipe.name, data))
    published = find_locks(recipe.name, data, published_folders())
    return published[0] if published else own_folder() / lock_name(recipe.name, data)
