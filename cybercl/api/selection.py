"""What ``--strategy`` and ``--scenario`` stand for."""

import os
from collections.abc import Callable, Iterable
from typing import Any

from cybercl import registry
from cybercl.data.datasets import open_dataset
from cybercl.errors import UserError
from cybercl.progress import note
from cybercl.running.entries import strategy_spec
from cybercl.scenarios.loading import open_scenario
from cybercl.scenarios.lock import Lock
from cybercl.scenarios.recipe import recipes
from cybercl.scenarios.suites import find_suite, missing_data
from cybercl.specs import StrategySpec

Strategies = str | Callable[..., Any] | Iterable[str | Callable[..., Any]] | None
Scenarios = str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None


def chosen_strategies(strategy: Strategies) -> list[StrategySpec]:
    everyone = [spec.name for spec in registry.specs(StrategySpec)]
    specs = [strategy_spec(each) for each in items_of(everyone if strategy is None else strategy)]
    names = [spec.name for spec in specs]
    if twice := {name for name in names if names.count(name) > 1}:
        raise UserError(f"Two of the strategies are called {min(twice)!r}. Rename one.")
    return specs


def chosen_scenarios(
    scenario: Scenarios, data: str | None, suits: Callable[[Lock], bool] = lambda _: True
) -> list[Lock]:
    """The named scenarios, or else all that suit and whose data is present."""
    if scenario is not None:
        return [open_scenario(name, data) for name in items_of(scenario)]
    if data:
        open_dataset(data)
    found = []
    for file in recipes():
        try:
            if (data in file.data) if data else file.best_data():
                found.append(open_scenario(file.name, data))
        except UserError as error:
            note(f"Skipped {file.name}: {error}")
    if not (found := list(filter(suits, found))):
        raise UserError(
            f"No scenario is ready. `cybercl scenario new NAME --data {data}` makes one."
        )
    return found


def suite_scenarios(name: str) -> list[Lock]:
    suite = find_suite(name)
    if commands := missing_data(suite):
        raise UserError(f"The suite {name} needs data that is not here. Get it: {commands}")
    return [open_scenario(scenario, data) for scenario, data in suite.boards.items()]


def items_of(value: Any) -> list[Any]:
    if isinstance(value, str):
        value = [word.strip() for word in value.split(",") if word.strip()]
    elif callable(value) or not isinstance(value, Iterable):
        value = [value]
    if not (items := list(dict.fromkeys(value))):
        raise UserError("The list of names is empty. `cybercl list` shows the choices.")
    return items
