"""A submission: one strategy's runs on one scenario, in a file that a reviewer can read."""

import hashlib
import json
import re
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from cybercl.errors import UserError
from cybercl.registry import ENGINE, NAME
from cybercl.results.rows import orders_of
from cybercl.running.grid import SEEDS
from cybercl.running.result import Result, StrategyInfo, Tally, upgraded_tally
from cybercl.scenarios.lock import ScenarioInfo
from cybercl.storage import Model, Stored, digest

MOST_BYTES = 5_000_000

_PACKAGE = r"[A-Za-z0-9][A-Za-z0-9._-]*"
REQUIREMENT = rf"^{_PACKAGE}(==[A-Za-z0-9.!+]+| @ (git\+)?https://[^\s/@]+/[^\s;]+)$"
"""``name==version``, or a name and an https address with no user or password in it."""
LOCAL_PATH = re.compile(r"""(^|[\s'"=(,])(/[^\s/]+/|~\w*/|[A-Za-z]:[\\/]|file:/)""")

Name = Annotated[str, Field(pattern=f"^{NAME.pattern}$")]
Digest = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Count = Annotated[int, Field(ge=0, le=10**15)]


class SubmittedScenario(ScenarioInfo):
    """The frozen scenario, as its lock describes it."""

    name: Name
    data: Name
    fingerprint: Digest
    orders: int = Field(default=0, ge=0, le=1000)


class SubmittedStrategy(StrategyInfo):
    """The strategy, its code's hash, every parameter's value and its tuning budget."""

    name: Name
    package: str = Field(pattern=f"^{_PACKAGE}$")
    source_hash: Digest
    stored_rows: Count
    tuning_trials: Count


class SubmittedRun(Model):
    """One seed in one task order."""

    seed: int
    order: int
    seconds: float = Field(ge=0, le=1e9)
    state_bytes: Count | None
    scores: dict[str, Annotated[float, Field(ge=-1e15, le=1e15)]]
    tally: Tally


class Submission(Stored):
    """One strategy's five seeds on one frozen scenario of cybercl."""

    model_config = ConfigDict(strict=True)
    noun: ClassVar[str] = "submission"

    format: int = 2
    author: str = Field(max_length=200, pattern=r"\S")
    paper: str = Field(max_length=500, description="An http(s) address, a citation, or empty.")
    requirement: str = Field(max_length=500, pattern=REQUIREMENT, description="What pip installs.")
    scenario: SubmittedScenario
    strategy: SubmittedStrategy
    environment: dict[str, str]
    runs: list[SubmittedRun]

    @classmethod
    def upgraded(cls, content: dict[str, Any]) -> dict[str, Any]:
        runs = [run | {"tally": upgraded_tally(run["tally"])} for run in content["runs"]]
        return content | {"runs": runs}

    @field_validator("paper", "strategy", "environment")
    @classmethod
    def _no_local_path(cls, value: Any) -> Any:
        text = json.dumps(value.parameters if isinstance(value, StrategyInfo) else value)
        if LOCAL_PATH.search(text):
            raise ValueError("holds a local path, which means nothing on another machine")
        return value

    @model_validator(mode="after")
    def _whole(self) -> Self:
        wanted = [(seed, order) for seed in range(SEEDS) for order in orders_of(self.scenario)]
        if [(run.seed, run.order) for run in self.runs] != wanted:
            raise ValueError(f"runs must be seeds 0 to {SEEDS - 1}, each once in every task order")
        named = re.split("==| @ ", self.requirement)[0]
        if _normal(named) != _normal(self.strategy.package):
            raise ValueError(f"requirement must name the package {self.strategy.package}")
        if not self.strategy.changed.items() <= self.strategy.parameters.items():
            raise ValueError("strategy.changed must agree with strategy.parameters")
        for run in self.runs:
            _check_tally(run.tally, len(self.scenario.tasks))
            if run.scores.keys() != self.runs[0].scores.keys():
                raise ValueError("every run must have the same scores")
        return self

    @property
    def built_in(self) -> bool:
        return _normal(self.strategy.package) == ENGINE

    @property
    def place(self) -> str:
        """Its path under ``submissions``. Names are checked, so that none can steer it."""
        scenario, strategy = self.scenario, self.strategy
        orders = f".{scenario.orders}-orders" if scenario.orders else ""
        variant = f".{digest(strategy.changed)[:8]}" if strategy.changed else ""
        return f"{scenario.name}.{scenario.data}{orders}/{strategy.name}{variant}.json"

    def results(self) -> list[Result]:
        shared = self.model_dump(include={"environment"}) | {"key": "", "finished": 0, "cells": {}}
        shared |= {"scenario": self.scenario, "strategy": self.strategy}
        return [Result.model_construct(**shared, **dict(run)) for run in self.runs]

    def to_json(self) -> str:
        return _laid_out(self.model_dump(mode="json")) + "\n"

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.is_file() or path.stat().st_size > MOST_BYTES:
            raise UserError(f"{path} is not a submission, which is a file of at most 5 MB.")
        return super().read(path)


def schema() -> str:
    head = {
        "$comment": "Generated by cybercl",
        "$schema": "https://json-schema.org/draft/2020-12/schema",
    }
    return json.dumps(head | Submission.model_json_schema(), indent=1) + "\n"


def file_hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _check_tally(tally: Tally, tasks: int) -> None:
    cells = len(tally.tested)
    if {len(tally.attacks), len(tally.benign)} != {tasks} or not cells:
        raise ValueError("counts must have a total for each task")
    if {len(tally.learnt), len(tally.caught), len(tally.false_alarms)} != {cells}:
        raise ValueError("counts must have a value for each cell")
    if min(tally.tested) < 0 or min(tally.learnt) < -1 or max(tally.tested + tally.learnt) >= tasks:
        raise ValueError("a cell must name the scenario's tasks")
    for totals, counts in ((tally.attacks, tally.caught), (tally.benign, tally.false_alarms)):
        for task, count in zip(tally.tested, counts, strict=True):
            if not 0 <= count <= totals[task] < 10**15:
                raise ValueError("a count must be between 0 and its task's test rows")
    if (rows := tally.confusion) is not None and (
        {*map(len, rows)} != {len(rows)}
        or min(map(min, rows)) < 0
        or [sum(rows[0]), sum(map(sum, rows[1:]))] != [sum(tally.benign), sum(tally.attacks)]
    ):
        raise ValueError("confusion must be square, and add up to the test rows")


def _normal(package: str) -> str:
    return re.sub(r"[-_.]+", "-", package).lower()


def _laid_out(value: Any, indent: str = "") -> str:
    """JSON with a list of numbers on one line, so that a matrix reads as one in a diff."""
    inner = indent + " "
    if isinstance(value, dict) and value:
        lines = [f"{inner}{_laid_out(key)}: {_laid_out(v, inner)}" for key, v in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and any(isinstance(item, dict | list | str) for item in value):
        return "[\n" + ",\n".join(inner + _laid_out(item, inner) for item in value) + f"\n{indent}]"
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
