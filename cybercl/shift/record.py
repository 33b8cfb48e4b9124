"""A scenario's shift maps or drift curves, as they are stored."""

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


class Measure(Model):
    """What a map and a drift curve have in common."""

    title: str
    similarity: bool
    """Higher values mean closer tasks."""
    directed: bool = False
    """It is of one task on another, and differs from that of the other on the one."""
    settings: dict[str, JsonValue]
    code: str = ""
    """A digest of the code and the libraries that measured it."""
    noise_floor: list[float | None]
    """For each task, the measure between two disjoint samples of it."""
    fit: list[dict[str, float]] = []
    """Where the measure rests on a model of each task, how well that model fits its own."""

    @property
    def poorly_fitted(self) -> list[int]:
        return [i for i, fit in enumerate(self.fit) if min(fit.values(), default=1) < POOR_FIT]


class ShiftMap(Measure):
    """One measure between every two tasks."""

    values: Matrix
    """Of the row's task on the column's. None where it is undefined, or rows are too few."""

    @property
    def between(self) -> list[float]:
        """The value of each task on each earlier one, where there is one."""
        pairs = (value for i, row in enumerate(self.values) for value in row[:i])
        return [value for value in pairs if value is not None]


class DriftCurve(Measure):
    """One measure along a stream. Each list has a place for every period, the warm-up first."""

    from_warm_up: list[float | None]
    from_previous: list[float | None]


class TaskSample(Model):
    """The rows that stand for one task or period."""

    rows: int
    distinct: int
    floor_rows: int
    """Rows in each of the two samples between which the noise floor is measured."""
    labels: dict[str, int]
    moved: list[str] = []
    """In a stream, the features that moved most since the period before."""


class MovedFeature(Model):
    name: str
    distance: float
    """The feature's own Wasserstein-1 distance, averaged over all pairs of tasks or, in a stream,
    between the warm-up and each period."""
    farthest: tuple[int, int]
    """The two tasks, from 0, between which it moved most."""


class ShiftMaps(Stored):
    noun: ClassVar[str] = "set of shift maps"

    format: int = 2
    scenario: ScenarioInfo
    rows: int
    """The most rows taken from a task."""
    attacks_only: bool
    pruned: list[str] | None
    """The redundant features that were left out. None if pruning was not asked for."""
    tasks: list[TaskSample]
    maps: dict[str, ShiftMap]
    drift: dict[str, DriftCurve] = {}
    """A stream has these, and no maps."""
    moved: list[MovedFeature]
    """The features that moved most, in falling order."""

    @property
    def measures(self) -> dict[str, Measure]:
        return {**self.maps, **self.drift}

    @property
    def variant(self) -> list[str]:
        asked = {"attacks-only": self.attacks_only, "pruned": self.pruned is not None}
        return [word for word, given in asked.items() if given]

    @property
    def title(self) -> str:
        return ", ".join([self.scenario.title, *(word.replace("-", " ") for word in self.variant)])

    def path(self, out: Path) -> Path:
        return shift_path(out, self.scenario, *self.variant)


def shift_path(out: Path, scenario: ScenarioInfo, *variant: str) -> Path:
    return out / "shift" / ".".join([scenario.name, scenario.data, *variant, "json"])
