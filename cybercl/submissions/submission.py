"""A submission: one strategy's runs on one scenario, in a file that a reviewer can read."""

import hashlib
import json
import re
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from cybercl.errors import UserError
from cybercl.registry import ENGINE, NAME
from cybercl.results.rows import Row, installed_spec
from cybercl.running.grid import SEEDS
from cybercl.running.result import Result, StrategyInfo, upgraded_tally
from cybercl.scenarios.lock import ScenarioInfo
from cybercl.storage import Stored, digest
from cybercl.submissions.runs import Count, Runs, columns, laid_out, replicates

SUBMISSIONS = "submissions"
MOST_BYTES = 5_000_000

_PACKAGE = r"[A-Za-z0-9][A-Za-z0-9._-]*"
REQUIREMENT = rf"^{_PACKAGE}(==[A-Za-z0-9.!+]+| @ (git\+)?https://[^\s/@]+/[^\s;]+)$"
"""``name==version``, or a name and an https address with no user or password in it."""
LOCAL_PATH = re.compile(r"""(^|[\s'"=(,])(/[^\s/]+/|~\w*/|[A-Za-z]:[\\/]|file:/)""")

Name = Annotated[str, Field(pattern=f"^{NAME.pattern}$")]
Digest = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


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
    runs: Runs

    @classmethod
    def upgraded(cls, content: dict[str, Any]) -> dict[str, Any]:
        runs = [run | {"tally": upgraded_tally(run["tally"])} for run in content["runs"]]
        wanted = replicates(min(content["scenario"].get("orders", 0), 1000))
        if [(run["seed"], run["order"]) for run in runs] != wanted:
            raise ValueError(f"runs must be seeds 0 to {SEEDS - 1}, each once in every task order")
        if any(run["scores"].keys() != runs[0]["scores"].keys() for run in runs):
            raise ValueError("every run must have the same scores")
        return content | {"runs": columns(runs, list(runs[0]["scores"]))}

    @field_validator("paper", "strategy", "environment")
    @classmethod
    def _no_local_path(cls, value: Any) -> Any:
        text = json.dumps(value.parameters if isinstance(value, StrategyInfo) else value)
        if LOCAL_PATH.search(text):
            raise ValueError("holds a local path, which means nothing on another machine")
        return value

    @model_validator(mode="after")
    def _whole(self) -> Self:
        named = re.split("==| @ ", self.requirement)[0]
        if _normal(named) != _normal(self.strategy.package):
            raise ValueError(f"requirement must name the package {self.strategy.package}")
        if not self.strategy.changed.items() <= self.strategy.parameters.items():
            raise ValueError("strategy.changed must agree with strategy.parameters")
        self.runs.check(self.scenario)
        return self

    @property
    def built_in(self) -> bool:
        return _normal(self.strategy.package) == ENGINE

    @property
    def place(self) -> str:
        """Names are checked, so that none can steer it."""
        return place_for(self.scenario, self.strategy)

    def results(self) -> list[Result]:
        """As they are claimed."""
        return self.runs.results(self.scenario, self.strategy, self.environment)

    def to_json(self) -> str:
        return laid_out(self.model_dump(mode="json")) + "\n"

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.is_file() or path.stat().st_size > MOST_BYTES:
            raise UserError(f"{path} is not a submission, which is a file of at most 5 MB.")
        return super().read(path)


def board_folder(scenario: ScenarioInfo) -> str:
    orders = f".{scenario.orders}-orders" if scenario.orders else ""
    return f"{scenario.name}.{scenario.data}{orders}"


def place_for(scenario: ScenarioInfo, strategy: StrategyInfo) -> str:
    """An entry's path under ``submissions``."""
    variant = f".{digest(strategy.changed)[:8]}" if strategy.changed else ""
    return f"{board_folder(scenario)}/{strategy.name}{variant}.json"


def published_strategy(row: Row, declared_trials: int) -> StrategyInfo:
    """That of the run which kept most rows. A built-in's defaults cost what its spec says."""
    strategy = max((run.strategy for run in row.runs), key=lambda each: each.stored_rows)
    spec, trials = installed_spec(strategy), declared_trials
    if spec and strategy.package == ENGINE:
        trials = max(spec.tuning_trials, trials) if strategy.changed else spec.tuning_trials
    return strategy.model_copy(update={"tuning_trials": trials})


def schema() -> str:
    head = {
        "$comment": "Generated by cybercl",
        "$schema": "https://json-schema.org/draft/2020-12/schema",
    }
    return json.dumps(head | Submission.model_json_schema(), indent=1) + "\n"


def file_hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _normal(package: str) -> str:
    return re.sub(r"[-_.]+", "-", package).lower()
