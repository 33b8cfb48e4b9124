"""A row of a board: one strategy with one set of parameters on one scenario, and all its runs."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from cybercl import registry
from cybercl.contracts import Floats
from cybercl.results.statistics import Interval, intervals, is_level
from cybercl.running.result import Result, StrategyInfo
from cybercl.scenarios.lock import ScenarioInfo
from cybercl.score_names import is_summary
from cybercl.specs import StrategySpec
from cybercl.storage import digest

Section = Literal["ranked", "over-limit", "told-task", "keeps-all", "unverified"]
"""The parts of a board, in the order in which they are shown. Only the first has ranks."""


@dataclass(frozen=True)
class Credit:
    """Where a submitted row comes from."""

    author: str
    paper: str
    requirement: str
    file: str
    verified: str | None = None
    """How the claim compared with the maintainers' re-run, which is what the row then holds."""
    verified_score: float | None = None
    """The re-run's mean. Without ``verified``, it is all that a record of format 1 kept."""


@dataclass(eq=False)
class Row:
    runs: Sequence[Result]
    """By seed, and then by order. Those of a submission have no ``cells``."""
    credit: Credit | None = None
    unverified: bool = False
    """Its numbers are a submitter's word."""
    declared: StrategySpec | None = None
    """What the maintainers saw it declare, for a plugin that may not be installed here."""

    # Its board fills in the rest.
    label: str = field(init=False)
    by_seed: dict[int, float] = field(init=False, default_factory=dict)
    """The score that ranks the board. Empty if the row lacks it."""
    rank: int | None = field(init=False, default=None)
    difference: Interval | None = field(init=False, default=None)
    """Its score minus the leader's, paired by seed. None for the leader, and without a rank."""
    p_value: float | None = field(init=False, default=None)
    """Of that difference, Holm-corrected."""

    def __post_init__(self) -> None:
        name, changed = self.strategy.name, sorted(self.strategy.changed.items())
        settings = ", ".join(f"{key}={_short(value)}" for key, value in changed)
        self.label = f"{name} ({settings})" if settings else name

    @property
    def scenario(self) -> ScenarioInfo:
        return self.runs[0].scenario

    @property
    def strategy(self) -> StrategyInfo:
        return self.runs[0].strategy

    @property
    def environment(self) -> dict[str, str]:
        return self.runs[0].environment

    @cached_property
    def id(self) -> str:
        """Tells the row from the others on its board, and is safe in a path."""
        identity = self.credit.file if self.credit else self.strategy.parameters
        return f"{self.strategy.name}.{digest(identity)[:8]}"

    @cached_property
    def seeds(self) -> list[int]:
        return sorted({run.seed for run in self.runs})

    @cached_property
    def section(self) -> Section:
        if self.unverified:
            return "unverified"
        # A strategy may report the rows that it keeps, so one seed's track can differ.
        for run in self.runs:
            if run.strategy.track != "ranked":
                return run.strategy.track
        limit = self.scenario.max_state
        if limit and (self.state_bytes is None or self.state_bytes > limit):
            return "over-limit"
        return "ranked"

    @property
    def level(self) -> bool:
        """It is shown to be as good as the leader, to within the margin."""
        return is_level(self.difference)

    @property
    def seconds(self) -> float:
        return round(sum(run.seconds for run in self.runs) / len(self.runs), 4)

    @property
    def state_bytes(self) -> int | None:
        """The mean over the runs or, under a limit, the largest. None if any is unknown."""
        sizes = [run.state_bytes for run in self.runs if run.state_bytes is not None]
        if len(sizes) < len(self.runs):
            return None
        return max(sizes) if self.scenario.max_state else round(sum(sizes) / len(sizes))

    @property
    def tuning_declared(self) -> bool:
        """Its tuning budget is its author's word. That of a built-in's defaults is known."""
        return self.strategy.package != registry.ENGINE or bool(self.strategy.changed)

    @cached_property
    def spec(self) -> StrategySpec | None:
        """What the strategy declares, if that is known here."""
        return installed_spec(self.strategy) or self.declared

    @cached_property
    def metrics(self) -> dict[str, Interval]:
        """Every score that all its runs have."""
        names = []
        for name in self.runs[0].scores:
            # The summaries of a breakdown, such as one attack type's forgetting, would swamp a row.
            minor = "/" in name and is_summary(name)
            if not minor and self.has(name):
                names.append(name)
        return dict(zip(names, intervals(self.scores(names)), strict=True))

    def has(self, score: str) -> bool:
        return all(score in run.scores for run in self.runs)

    def scores(self, names: Sequence[str]) -> Floats:
        """Seeds by scores, each a mean over the task orders."""
        values = np.array([[run.scores[name] for name in names] for run in self.runs])
        seeds = len(self.seeds)
        means: Floats = values.reshape(seeds, len(self.runs) // seeds, len(names)).mean(1)
        return means


def installed_spec(strategy: StrategyInfo) -> StrategySpec | None:
    for spec in registry.specs(StrategySpec):
        if spec.name == strategy.name and registry.release_of(spec)[0] == strategy.package:
            return spec
    return None


def board_key(scenario: ScenarioInfo) -> tuple[str, str, int, str]:
    return scenario.name, scenario.data, scenario.orders, scenario.fingerprint


def orders_of(orders: int) -> Sequence[int]:
    """The task orders that each seed is run in."""
    return range(1, orders + 1) or [0]


def rows_from(results: Iterable[Result]) -> list[Row]:
    """Oldest first. Only runs made like an entry's newest count, and seeds with every order."""
    groups: dict[object, list[Result]] = defaultdict(list)
    for result in sorted(results, key=lambda result: result.finished):
        key = board_key(result.scenario), result.strategy.name, digest(result.strategy.parameters)
        groups[key].append(result)
    rows = []
    for group in sorted(groups.values(), key=lambda group: group[-1].finished):
        newest, orders = group[-1], orders_of(group[-1].scenario.orders)
        found = {(run.seed, run.order): run for run in group if run.made_like(newest)}
        runs = []
        for seed in sorted({seed for seed, _ in found}):
            if all((seed, order) in found for order in orders):
                runs += [found[seed, order] for order in orders]
        if runs:
            rows.append(Row(runs))
    return rows


def _short(value: object) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    return value if isinstance(value, str) else json.dumps(value)
