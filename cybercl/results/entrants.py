"""An entrant is one strategy with one set of parameters on one scenario, with all its runs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cybercl.running.result import Result, StrategyInfo, Tally
from cybercl.scenarios.lock import ScenarioInfo
from cybercl.storage import digest


class Run(NamedTuple):
    seed: int
    order: int
    seconds: float
    state_bytes: int | None
    scores: dict[str, float]
    tally: Tally


@dataclass(frozen=True)
class Credit:
    """Where a submitted entry comes from."""

    author: str
    paper: str
    requirement: str
    file: str
    verified: str | None = None
    verified_score: float | None = None
    """The verdict and score in the maintainers' record, if that is about this very file."""


@dataclass(frozen=True)
class Entrant:
    scenario: ScenarioInfo
    strategy: StrategyInfo
    runs: Sequence[Run]
    environment: dict[str, str]
    credit: Credit | None = None

    @property
    def seeds(self) -> list[int]:
        return sorted({run.seed for run in self.runs})


def board_key(scenario: ScenarioInfo) -> tuple[str, str, int, str]:
    return scenario.name, scenario.data, scenario.orders, scenario.fingerprint


def orders_of(scenario: ScenarioInfo) -> Sequence[int]:
    """The task orders that each seed is run in."""
    return range(1, scenario.orders + 1) or [0]


def entrants_of(results: Iterable[Result]) -> list[Entrant]:
    """Oldest first. Only runs made like an entrant's newest count, and seeds with every order."""
    groups: dict[object, list[Result]] = defaultdict(list)
    for result in sorted(results, key=lambda result: result.finished):
        strategy = result.strategy
        groups[board_key(result.scenario), strategy.name, digest(strategy.parameters)] += [result]
    entrants = []
    for group in sorted(groups.values(), key=lambda group: group[-1].finished):
        newest, orders = group[-1], orders_of(group[-1].scenario)
        found = {
            (r.seed, r.order): Run(r.seed, r.order, r.seconds, r.state_bytes, r.scores, r.tally)
            for r in group
            if r.made_like(newest)
        }
        runs = [found[s, o] for s, o in sorted(found) if all((s, each) in found for each in orders)]
        if runs:
            entrants.append(Entrant(newest.scenario, newest.strategy, runs, newest.environment))
    return entrants
