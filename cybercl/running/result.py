"""The result of one run, as it is stored."""

import platform
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import JsonValue

from cybercl.contracts import Floats
from cybercl.scenarios.lock import ScenarioInfo
from cybercl.storage import Model, Stored, digest

Matrix = list[list[float | None]]
"""A value for each pair of tasks. None where it is not measured."""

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
    """The counts from which the threshold metrics follow.

    A *cell* is one model's answers on one task's scored rows. Tasks count from 0.
    """

    attacks: list[int]
    benign: list[int]
    """The scored rows of each task."""
    learnt: list[int]
    """For each cell, the latest task that the model had learnt from, or -1."""
    tested: list[int]
    """For each cell, the task that it was tested on."""
    caught: list[int]
    false_alarms: list[int]
    """For each cell, the attacks and the benign rows that were flagged."""
    confusion: list[list[int]] | None = None
    """(True, predicted) classes over each task's last cell, if there are more than two."""

    @property
    def in_time(self) -> bool:
        """Every task was scored before it was learnt."""
        return all(learnt < tested for learnt, tested in zip(self.learnt, self.tested, strict=True))

    def as_matrix(self, values: Floats | list[float | None]) -> Floats:
        """A value for each cell, as tasks learnt (rows) by tasks tested. NaN is unmeasured."""
        tasks = len(self.attacks)
        matrix = np.full((tasks + 1, tasks), np.nan)  # The extra row takes an untaught model's.
        matrix[self.learnt, self.tested] = np.array(values, float)
        return matrix[:tasks]

    def by_task(self, values: Floats | list[float | None]) -> Floats:
        """Each task's value in its last cell. NaN is unmeasured."""
        last = np.full(len(self.attacks), np.nan)
        last[self.tested] = np.array(values, float)
        return last


def upgraded_tally(old: dict[str, Any]) -> dict[str, Any]:
    """Format 1 held ``caught`` and ``false_alarms`` as matrices."""
    cells = [
        (learnt, tested)
        for learnt, row in enumerate(old["caught"])
        for tested, count in enumerate(row)
        if count is not None
    ]
    counts = {key: [old[key][i][j] for i, j in cells] for key in ("caught", "false_alarms")}
    return old | counts | {"learnt": [i for i, _ in cells], "tested": [j for _, j in cells]}


class Result(Stored):
    noun: ClassVar[str] = "result"
    sealed: ClassVar[bool] = True

    format: int = 2
    scenario: ScenarioInfo
    strategy: StrategyInfo
    seed: int
    order: int
    key: str
    """A digest of all but the seed and order that decides the predictions."""
    metric_keys: dict[str, str] = {}
    """A digest of the code of each metric that was asked."""
    finished: float
    """Seconds since 1970."""
    environment: dict[str, str]
    seconds: float
    """Spent in the strategy's own methods."""
    state_bytes: int | None
    """The size of the pickled strategy at the end or, on a board with ``max_state``, at its
    largest. None if it cannot be pickled."""
    scores: dict[str, float]
    tally: Tally
    cells: dict[str, list[float | None]]
    """Each metric's value in each cell of the tally. None where it is not measured."""

    @classmethod
    def upgraded(cls, content: dict[str, Any]) -> dict[str, Any]:
        tally = upgraded_tally(content["tally"])
        places = list(zip(tally["learnt"], tally["tested"], strict=True))
        matrices = content.pop("matrices")
        cells = {name: [matrix[i][j] for i, j in places] for name, matrix in matrices.items()}
        return content | {"tally": tally, "cells": cells}

    def made_like(self, other: "Result") -> bool:
        """Whether the same code made both, so that they can be seeds of one entry."""
        if (self.key, self.strategy.source_hash) != (other.key, other.strategy.source_hash):
            return False
        return all(
            other.metric_keys.get(name, key) == key for name, key in self.metric_keys.items()
        )


def result_path(
    out: Path, scenario: ScenarioInfo, strategy: StrategyInfo, seed: int, order: int
) -> Path:
    board = f"{scenario.name}.{scenario.data}.{scenario.fingerprint[:12]}"
    entry = f"{strategy.name}.{digest(strategy.parameters)[:8]}"
    return out / "runs" / board / entry / f"seed-{seed}{f'-order-{order}' if order else ''}.json"


def listed(values: Floats) -> list[Any]:
    """An array as JSON holds it."""
    rounded = values.round(6).astype(object)
    rounded[np.isnan(values)] = None
    nested: list[Any] = rounded.tolist()
    return nested


def machine() -> dict[str, str]:
    system = f"{platform.system()} {platform.machine()}"
    return {"python": platform.python_version(), "platform": system}
