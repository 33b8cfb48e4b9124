"""An entry's runs as they are published: a list for each quantity, with a value for each run."""

import json
from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field

from cybercl import registry
from cybercl.results.rows import Row, orders_of
from cybercl.running.grid import SEEDS
from cybercl.running.result import Result, StrategyInfo, Tally
from cybercl.scenarios.lock import ScenarioInfo
from cybercl.score_names import is_summary, metric_of, metric_specs
from cybercl.storage import Model

MOST_VALUES = 2_500_000
"""A value that is written once is read for every run, so the file's size is no limit."""
DECIMALS = 6
"""Of every score but the ranking one, which is kept whole so that equal runs tie."""

Count = Annotated[int, Field(ge=0, le=10**15)]
Seconds = Annotated[float, Field(ge=0, le=1e9)]
Score = Annotated[float, Field(ge=-1e15, le=1e15)]


class Runs(Model):
    """Seeds 0 to 4, each in every task order. A list of one value stands for every run."""

    model_config = ConfigDict(strict=True)

    seconds: list[Seconds]
    state_bytes: list[Count | None]
    scores: dict[str, list[Score]]
    attacks: list[list[int]]
    benign: list[list[int]]
    learnt: list[list[int] | None]
    tested: list[list[int] | None]
    """Both are None where each model in turn was tested on every task."""
    caught: list[list[int]]
    false_alarms: list[list[int]]
    confusion: list[list[list[int]] | None]

    @classmethod
    def of(cls, row: Row) -> Self:
        runs = [
            run.model_dump(include={"seconds", "state_bytes", "scores", "tally"})
            for run in row.runs
            if run.seed < SEEDS
        ]
        for run in runs:
            for name in run["scores"].keys() - {row.scenario.rank_by}:
                run["scores"][name] = round(run["scores"][name], DECIMALS)
            tally = run["tally"]
            if _full_matrix(len(tally["attacks"]), len(tally["caught"])).items() <= tally.items():
                tally.update(learnt=None, tested=None)
        return cls.model_validate(columns(runs, _published_scores(row)))

    def results(
        self, scenario: ScenarioInfo, strategy: StrategyInfo, environment: dict[str, str]
    ) -> list[Result]:
        shared: dict[str, Any] = {"scenario": scenario, "strategy": strategy, "cells": {}}
        shared |= {"environment": environment, "key": "", "metric_keys": {}, "finished": 0}
        return [
            Result.model_construct(
                seed=seed,
                order=order,
                seconds=_at(self.seconds, index),
                state_bytes=_at(self.state_bytes, index),
                scores={name: _at(values, index) for name, values in self.scores.items()},
                tally=self._tally(index),
                **shared,
            )
            for index, (seed, order) in enumerate(replicates(scenario.orders))
        ]

    def check(self, scenario: ScenarioInfo) -> None:
        """Raises a ValueError if these cannot be the runs on that scenario."""
        count = len(replicates(scenario.orders))
        lists = [values for name, values in self if name != "scores"] + [*self.scores.values()]
        if any(len(values) not in (1, count) for values in lists):
            raise ValueError(f"runs must have a value for each of seeds 0 to {SEEDS - 1}, or one")
        if count * (len(self.scores) + len(self.caught[0])) > MOST_VALUES:
            raise ValueError(f"runs stand for more than {MOST_VALUES:,} values")
        for index in range(max(len(getattr(self, name)) for name in Tally.model_fields)):
            _check_tally(self._tally(index), len(scenario.tasks))

    def _tally(self, index: int) -> Tally:
        fields = {name: _at(getattr(self, name), index) for name in Tally.model_fields}
        if fields["learnt"] is None or fields["tested"] is None:
            fields |= _full_matrix(len(fields["attacks"]), len(fields["caught"]))
        return Tally.model_construct(**fields)


def replicates(orders: int) -> list[tuple[int, int]]:
    """The seed and the order of each run."""
    return [(seed, order) for seed in range(SEEDS) for order in orders_of(orders)]


def columns(runs: Sequence[dict[str, Any]], scores: Sequence[str]) -> dict[str, Any]:
    """The fields of ``Runs``, from runs that are laid out as results are."""
    found: dict[str, Any] = {
        name: _once([run[name] for run in runs]) for name in ("seconds", "state_bytes")
    }
    found["scores"] = {name: _once([run["scores"][name] for run in runs]) for name in scores}
    for name in Tally.model_fields:
        found[name] = _once([run["tally"].get(name) for run in runs])
    return found


def laid_out(value: Any, indent: str = "") -> str:
    """JSON with each list of numbers, or matrix, on one line: small, and readable in a diff."""
    inner = indent + " "
    if isinstance(value, dict) and value:
        lines = [f"{inner}{laid_out(key)}: {laid_out(v, inner)}" for key, v in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value[1:] and isinstance(value[0], list):
        return "[\n" + ",\n".join(inner + _line(item) for item in value) + f"\n{indent}]"
    return _line(value)


def _full_matrix(tasks: int, cells: int) -> dict[str, list[int]]:
    places = range(cells if tasks else 0)
    return {"learnt": [i // tasks for i in places], "tested": [i % tasks for i in places]}


def _line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _once(values: list[Any]) -> list[Any]:
    return values[:1] if all(value == values[0] for value in values) else values


def _at(values: list[Any], index: int) -> Any:
    return values[index % len(values)]


def _published_scores(row: Row) -> list[str]:
    """Final scores, and the main metrics' summaries, as far as a maintainer can compute them."""
    rank_by, owners = row.scenario.rank_by, (registry.ENGINE, row.strategy.package)
    specs = [
        spec
        for spec in metric_specs()
        if registry.release_of(spec)[0] in owners or spec.name == metric_of(rank_by)
    ]
    known = {spec.name for spec in specs}
    main = {metric_of(rank_by), *(spec.name for spec in specs if spec.heading)}
    names = []
    for name in row.runs[0].scores:
        minor = is_summary(name) and name.rpartition(".")[0] not in main and name != rank_by
        if metric_of(name) in known and not minor and row.has(name):
            names.append(name)
    return names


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
