"""A scenario's shift maps, as they are stored."""

from pathlib import Path
from typing import ClassVar

from pydantic import JsonValue

from cybercl.running.result import Matrix
from cybercl.scenarios.lock import ScenarioInfo
from cybercl.storage import Model, Stored

ROWS = 1000
VARIANTS = ((), ("attacks-only",), ("pruned",), ("attacks-only", "pruned"))
POOR_FIT = 0.5
"""A model with a fit score below this says little about its task."""


class ShiftMap(Model):
    """One measure between every two tasks."""

    title: str
    similarity: bool
    """Higher values mean closer tasks."""
    settings: dict[str, JsonValue]
    values: Matrix
    """Symmetric. None where a task has too few rows to be measured."""
    noise_floor: list[float | None]
    """For each task, the measure between two disjoint samples of it."""
    fit: list[dict[str, float]] = []
    """Where the measure rests on a model of each task, how well that model fits its own."""

    @property
    def between(self) -> list[float]:
        """The value of each pair of different tasks that has one."""
        pairs = (value for i, row in enumerate(self.values) for value in row[:i])
        return [value for value in pairs if value is not None]

    @property
    def poorly_fitted(self) -> list[int]:
        return [i for i, fit in enumerate(self.fit) if min(fit.values(), default=1) < POOR_FIT]


class TaskSample(Model):
    """The training-side rows that stand for one task."""

    rows: int
    distinct: int
    floor_rows: int
    """Rows in each of the two samples between which the noise floor is measured."""
    labels: dict[str, int]


class MovedFeature(Model):
    name: str
    distance: float
    """The feature's own Wasserstein-1 distance, averaged over all pairs of tasks."""
    farthest: tuple[int, int]
    """The two tasks, from 0, between which it moved most."""


class ShiftMaps(Stored):
    noun: ClassVar[str] = "set of shift maps"

    scenario: ScenarioInfo
    rows: int
    """The most rows taken from a task."""
    attacks_only: bool
    pruned: list[str] | None
    """The redundant features that were left out. None if pruning was not asked for."""
    tasks: list[TaskSample]
    maps: dict[str, ShiftMap]
    moved: list[MovedFeature]
    """The features that moved most, in falling order."""

    @property
    def variant(self) -> list[str]:
        return ["attacks-only"] * self.attacks_only + ["pruned"] * (self.pruned is not None)

    @property
    def title(self) -> str:
        return ", ".join([self.scenario.title, *(word.replace("-", " ") for word in self.variant)])

    def path(self, out: Path) -> Path:
        return shift_path(out, self.scenario, *self.variant)


def shift_path(out: Path, scenario: ScenarioInfo, *variant: str) -> Path:
    return out / "shift" / ".".join([scenario.name, scenario.data, *variant, "json"])
