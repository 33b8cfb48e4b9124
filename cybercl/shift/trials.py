"""Measures scenarios that exist only in memory, for a generator that searches among them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from cybercl import registry
from cybercl.contracts import Floats
from cybercl.data.datasets import Dataset
from cybercl.running.entries import RUN_MODULES, resolve_entries
from cybercl.running.grid import raise_failures, share
from cybercl.running.run import Run, execute
from cybercl.scenarios.freezing import freeze
from cybercl.scenarios.plan import Plan, TaskPlan
from cybercl.scenarios.recipe import Recipe
from cybercl.scenarios.scenario import Scenario
from cybercl.score_names import metric_of
from cybercl.shift.measuring import measure_pairs
from cybercl.shift.sampling import draw_samples
from cybercl.specs import MetricSpec, ProtocolSpec, ShiftMetricSpec, StrategySpec
from cybercl.workers.jobs import Failure, Job, Workers

Tasks = Sequence[TaskPlan]
"""One candidate. It takes from the pools of the plan that was loaded."""


class Trials:
    """Call ``load`` first. No run or lock is stored."""

    def __init__(self, dataset: Dataset, recipe: Recipe, workers: Workers) -> None:
        self._dataset, self._recipe, self._workers = dataset, recipe, workers

    def prepare(self, strategy: str, metric: str) -> None:
        """Has the workers import these two while the caller does something else."""
        specs = registry.find(StrategySpec, strategy), registry.find(ShiftMetricSpec, metric)
        self._workers.preload(specs, [*RUN_MODULES, __name__])

    def load(self, plan: Plan) -> Scenario:
        """Reads the rows of a plan that uses every pool which a candidate may need."""
        self._scenario = freeze(
            "trial", self._recipe, self._dataset, self._dataset.parts, plan=plan
        )
        share(self._workers, "trial", self._scenario)
        return self._scenario

    def scores(self, strategy: str, score: str, runs: Sequence[tuple[Tasks, int]]) -> Floats:
        """For each candidate and seed, one score of the strategy at its defaults."""
        entries, failures = resolve_entries(
            [registry.find(StrategySpec, strategy)], {}, self._workers
        )
        raise_failures(failures)
        info, metrics = self._scenario.info, {registry.find(MetricSpec, metric_of(score)): ""}
        protocol = registry.find(ProtocolSpec, info.protocol)
        self._workers.preload([protocol, *metrics])
        jobs = [
            Job(_score, (tasks, Run(info, protocol, entries[0], metrics, seed), score), "trial")
            for tasks, seed in runs
        ]
        return np.array(self._answers(strategy, jobs))

    def maps(
        self, metric: str, candidates: Sequence[Tasks], rows: int, attacks_only: bool = False
    ) -> list[Floats]:
        """Each candidate's map, by a symmetric distance that needs no model."""
        spec = registry.find(ShiftMetricSpec, metric)
        jobs = [Job(_map, (tasks, spec, rows, attacks_only), "trial") for tasks in candidates]
        return self._answers(metric, jobs)

    def _answers(self, name: str, jobs: Sequence[Job]) -> list[Floats]:
        answers = dict(self._workers.run(jobs))
        for answer in answers.values():
            if isinstance(answer, Failure):
                raise_failures({name: answer})
        return [answers[index] for index in range(len(jobs))]


def _with(scenario: Scenario, tasks: Tasks) -> Scenario:
    plan = scenario.lock.plan.model_copy(update={"tasks": list(tasks)})
    return replace(scenario, lock=scenario.lock.model_copy(update={"plan": plan}))


def _score(scenario: Scenario, tasks: Tasks, run: Run, score: str) -> float:
    return execute(_with(scenario, tasks), run)[0].scores[score]


def _map(
    scenario: Scenario, tasks: Tasks, spec: ShiftMetricSpec, rows: int, attacks_only: bool
) -> Floats:
    samples = draw_samples(_with(scenario, tasks), rows, attacks_only, False, "cpu")
    found = measure_pairs(samples, spec, {}, list(combinations(samples.whole, 2)))
    values = np.zeros((len(tasks), len(tasks)))
    for (i, j), value in found.values[spec.name].items():
        values[i, j] = values[j, i] = value
    return values
