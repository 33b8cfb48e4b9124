"""Searches a dataset's compositions for one on which fine-tuning forgets as much as is asked.

The surrogates are fitted anew to a few runs on the user's data, so they hold for any dataset and
for whatever the strategy's defaults are.
"""

import textwrap
from collections.abc import Sequence

import numpy as np

from cybercl import Floats, Source, Trials, UserError
from cybercl_generators.compositions import Catalogue, Composition
from cybercl_generators.surrogate import Parts, Surrogate, cover_of

STRATEGY, SCORE, METRIC = "naive", "mcc.forgetting", "wasserstein"
PART_ROWS, SHIFT_ROWS = 100, 200
TASKS, FIRST_RUNS, CANDIDATES, VARIANTS, ROUNDS = 8, 24, 1000, 200, 6
SEEDS = 5
"""Those of ``cybercl run``, which therefore gives the same number."""
AIM, TOLERANCE = 0.07, 0.1
"""The search stops once its miss and its standard error add up to the first. Past the second, it
has failed."""


class Study:
    """A dataset's parts, and all that has been measured on compositions of them."""

    def __init__(self, source: Source, trials: Trials, tasks: int) -> None:
        trials.prepare(STRATEGY, METRIC)
        self._trials, self.random = trials, np.random.default_rng(0)
        self.catalogue = Catalogue.of(source)
        plan = self.catalogue.plan(self.catalogue.one_by_one)
        cover = cover_of(trials.load(plan).train)
        [distance] = trials.maps(METRIC, [plan.tasks], PART_ROWS, attacks_only=True)
        self._parts = Parts([label for label, _ in self.catalogue.parts], distance, cover)
        self.runs: dict[Composition, list[float]] = {}
        """The forgetting at seed 0, 1, and so on."""
        self.first = self.draw(FIRST_RUNS, max(tasks // 2, 2), tasks)
        self.run(self.first, 1)

    def draw(self, count: int, fewest: int, most: int) -> list[Composition]:
        """Different compositions with so many tasks. Small data may have fewer than ``count``."""
        sizes = self.random.integers(fewest, most + 1, count).tolist()
        return list(dict.fromkeys(self.catalogue.draw(size, self.random) for size in sizes))

    def variants(self, parent: Composition, donors: Sequence[Composition]) -> list[Composition]:
        """The parent with up to three of its earlier tasks replaced by those of the donors."""
        others = {task for each in donors for task in each if len(task) == len(parent[0])}
        spare, found = sorted(others - set(parent)), []
        for _ in range(VARIANTS):
            tasks = list(parent)
            places = self.random.permutation(len(parent) - 1)[: self.random.integers(1, 4)]
            for place, choice in zip(places, self.random.permutation(len(spare)), strict=False):
                tasks[place] = spare[choice]
            found.append(tuple(tasks))
        return list(dict.fromkeys(found))

    def run(self, compositions: Sequence[Composition], seeds: int) -> None:
        wanted = [
            (each, seed)
            for each in dict.fromkeys(compositions)
            for seed in range(len(self.runs.get(each, [])), seeds)
        ]
        runs = [(self.catalogue.plan(each).tasks, seed) for each, seed in wanted]
        for (each, _), score in zip(
            wanted, self._trials.scores(STRATEGY, SCORE, runs), strict=True
        ):
            self.runs.setdefault(each, []).append(score)

    def mean(self, composition: Composition) -> float:
        return float(np.mean(self.runs[composition]))

    def error(self, composition: Composition) -> float:
        """The standard error of that mean."""
        runs = self.runs[composition]
        return float(np.std(runs, ddof=1) / np.sqrt(len(runs)))

    def shifts(self, compositions: Sequence[Composition]) -> Floats:
        """Each one's overall shift: the mean distance between two of its tasks."""
        candidates = [self.catalogue.plan(each).tasks for each in compositions]
        maps = self._trials.maps(METRIC, candidates, SHIFT_ROWS)
        return np.array([each[np.tril_indices(len(each), -1)].mean() for each in maps])

    def forgetting_surrogate(self) -> Surrogate:
        means = np.array([self.mean(each) for each in self.runs])
        return Surrogate(self._parts, list(self.runs), means, "cover")

    def shift_surrogate(self) -> Surrogate:
        return Surrogate(self._parts, self.first, self.shifts(self.first), "distance")


def search(source: Source, forgetting: float, tasks: int | None, trials: Trials) -> str:
    tasks = tasks or TASKS
    study = Study(source, trials, tasks)
    candidates = study.draw(CANDIDATES, tasks, tasks)
    best = _nearest(study, candidates, forgetting)
    if abs(study.mean(best) - forgetting) > TOLERANCE:
        expected, _ = study.forgetting_surrogate().predict(candidates)
        study.run([candidates[expected.argmin()], candidates[expected.argmax()]], 1)
        means = [study.mean(each) for each in study.runs if len(each) == tasks]
        raise UserError(
            f"On {source.name}, {tasks} tasks allow a forgetting from about {min(means):.2f} to "
            f"{max(means):.2f}, and the nearest to {forgetting:g} that was found is "
            f"{study.mean(best):.2f}. Ask for that, or for another number of tasks."
        )
    [shift], [deviation] = study.shift_surrogate().predict([best])
    remark = (
        f"Asked for a forgetting of {forgetting:g}. Expect {study.mean(best):.2f} ± "
        f"{study.error(best):.2f}: the {SCORE} of {STRATEGY} over the {SEEDS} seeds that the "
        f"search ran, and its standard error. Expect a mean {METRIC} distance of {shift:.2f} ± "
        f"{deviation:.2f} between tasks, at --rows {SHIFT_ROWS}."
    )
    comment = textwrap.fill(remark, 80, initial_indent="# ", subsequent_indent="# ")
    return f"{comment}\n{study.catalogue.recipe(best)}"


def _nearest(study: Study, candidates: Sequence[Composition], forgetting: float) -> Composition:
    """Each round runs the surrogate's best guesses, and the best variants of the nearest so far."""

    def gap(composition: Composition) -> float:
        return abs(study.mean(composition) - forgetting)

    def nearest() -> Composition:
        return min((each for each in study.runs if len(each) == len(candidates[0])), key=gap)

    def untried(choices: Sequence[Composition], expected: Floats, count: int) -> list[Composition]:
        ranked = [choices[i] for i in np.argsort(abs(expected - forgetting))]
        return [each for each in ranked if each not in study.runs][:count]

    study.run(candidates[:1], 1)
    for _ in range(ROUNDS):
        surrogate, parent = study.forgetting_surrogate(), nearest()
        variants = study.variants(parent, candidates)
        expected = surrogate.predict([parent, *variants])[0]
        # A variant shares most of the surrogate's error on its parent, which is known.
        expected += study.mean(parent) - expected[0]
        guesses = untried(candidates, surrogate.predict(candidates)[0], 2)
        study.run([*guesses, *untried(variants, expected[1:], 4)], 1)
        if gap(best := nearest()) <= AIM:
            study.run([best], SEEDS)
            if gap(best) + study.error(best) <= AIM:
                return best
    study.run([nearest()], SEEDS)
    return min((each for each, runs in study.runs.items() if len(runs) == SEEDS), key=gap)
