"""The result of one run, as it is stored."""

import platform
from pathlib import Path
from typing import ClassVar, Literal

from pydantic import JsonValue

from cybercl.scenarios.lock import ScenarioInfo
from cybercl.storage import Model, Stored, digest

Matrix = list[list[float | None]]
"""Trained up to task i (row) and tested on task j (column). None where it is not measured."""

Track = Literal["ranked", "told-task", "keeps-all"]


class StrategyInfo(Model):
    name: str
    track: Track
    baseline: bool
    stored_rows: int
    package: str
    """The installed distribution that has the strategy. Empty for a class given directly."""
    version: str
    source_hash: str
    parameters: dict[str, JsonValue]
    changed: dict[str, JsonValue]
    """The parameters that differ from their defaults."""
    tuning_trials: int


class Tally(Model):
    """The counts from which the threshold metrics follow."""

    attacks: list[int]
    benign: list[int]
    """Test rows of each task."""
    caught: list[list[int | None]]
    false_alarms: list[list[int | None]]
    """Attacks and benign rows that were flagged, laid out like a ``Matrix``."""
    confusion: list[list[int]] | None = None
    """The last model's (true, predicted) classes over all test rows, if there are more than two."""


class Result(Stored):
    noun: ClassVar[str] = "result"
    sealed: ClassVar[bool] = True

    scenario: ScenarioInfo
    strategy: StrategyInfo
    seed: int
    order: int
    key: str
    """A digest of all but the seed and order that decides the numbers. It decides reuse too."""
    finished: float
    """Seconds since 1970."""
    environment: dict[str, str]
    seconds: float
    """Spent in the strategy: building, learning and predicting."""
    state_bytes: int | None
    """The size of the pickled strategy after the last task. None if it cannot be pickled."""
    scores: dict[str, float]
    """``mcc`` is a final mean, ``mcc.forgetting`` another summary, ``metric/key`` a breakdown."""
    tally: Tally
    matrices: dict[str, Matrix]


def result_path(
    out: Path, scenario: ScenarioInfo, strategy: StrategyInfo, seed: int, order: int
) -> Path:
    board = f"{scenario.name}.{scenario.data}.{scenario.fingerprint[:12]}"
    entry = f"{strategy.name}.{digest(strategy.parameters)[:8]}"
    return out / "runs" / board / entry / f"seed-{seed}{f'-order-{order}' if order else ''}.json"


def machine() -> dict[str, str]:
    system = f"{platform.system()} {platform.machine()}"
    return {"python": platform.python_version(), "platform": system}
