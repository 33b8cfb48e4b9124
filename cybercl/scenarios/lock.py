"""Locks: the stored plan of a scenario on one dataset, and where they are kept."""

from pathlib import Path
from typing import ClassVar

from cybercl.data.store import Dataset, Part
from cybercl.errors import UserError
from cybercl.scenarios.plan import Plan
from cybercl.scenarios.recipe import Recipe, RecipeFile, own_folder
from cybercl.specs import StrategySpec
from cybercl.storage import Model, Stored, digest

SUBMITTED_LOCKS = Path("leaderboard", "locks")
"""Where, in a checkout, the first submission on a dataset leaves its lock for later ones."""


class ScenarioInfo(Model):
    """What names a board. Results with different fingerprints never share one."""

    name: str
    data: str
    synthetic: bool
    note: str = ""
    """A caveat about the data that every board shows."""
    fingerprint: str
    rank_by: str
    tasks: list[str]
    orders: int = 0
    """How many shuffled task orders the board covers. 0 is the recipe's own order."""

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

    scenario: ScenarioInfo
    recipe: Recipe
    sources: list[SourceFile]
    features: list[str]
    bounds: tuple[list[float], list[float]]
    """Each feature's least and greatest value over all rows of the sources."""
    task_sizes: list[int]
    """Training rows of each task, at seed 0."""
    plan: Plan

    def admits(self, spec: StrategySpec) -> bool:
        """Where attacks must be named, being told the task would give the answer away."""
        return self.recipe.classes == "binary" or (spec.multiclass and not spec.task_aware)

    def parts(self, dataset: Dataset) -> list[Part]:
        """The stored files to replay on. The fingerprint judges a file that was saved anew."""
        by_sum = {part.sha256: part for part in dataset.parts}
        by_name = {part.file: part for part in dataset.parts}
        for source in self.sources:
            if source.sha256 not in by_sum and source.file not in by_name:
                raise self.mismatch(f"it lacks {source.file}")
        return [by_sum.get(source.sha256) or by_name[source.file] for source in self.sources]

    def mismatch(self, reason: str) -> UserError:
        name, data = self.scenario.name, self.scenario.data
        return UserError(
            f"The dataset {data} is not the one that {name} was frozen on: {reason}. Fetch or "
            f"import the same files again. A recipe of your own can be frozen anew with "
            f"`cybercl scenario freeze {name} --data {data} --replace`."
        )


def lock_name(scenario: str, data: str) -> str:
    return f"{scenario}.{data}.lock.json"


def lock_path(recipe: RecipeFile, data: str) -> Path:
    """The lock's place, whether or not it is there yet. It is beside a user's own recipe."""
    name = lock_name(recipe.name, data)
    beside = recipe.path.with_name(name)
    if not recipe.shipped:
        return beside
    published = (path for path in (beside, SUBMITTED_LOCKS / name) if path.is_file())
    return next(published, own_folder() / name)
