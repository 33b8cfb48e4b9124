"""Baselines that need no torch."""

from collections.abc import Iterator

import cybercl


@cybercl.hookimpl
def cybercl_strategies() -> Iterator[cybercl.StrategySpec]:
    yield cybercl.StrategySpec(
        "constant",
        "cybercl_baselines.constant:Constant",
        summary="Calls every row benign",
        multiclass=True,
        baseline=True,
    )
    yield cybercl.StrategySpec(
        "stump",
        "cybercl_baselines.stump:Stump",
        summary="One threshold on one feature, which exposes shortcuts",
        tuning_trials=24,
    )
    yield cybercl.StrategySpec(
        "trees",
        "cybercl_baselines.trees:Trees",
        summary="A forest refitted on the task and a balanced memory",
        stored_rows="memory",
        multiclass=True,
        tuning_trials=24,
    )
    yield cybercl.StrategySpec(
        "analytic",
        "cybercl_baselines.analytic:Analytic",
        summary="Class-balanced ridge on random features, from running sums",
        multiclass=True,
        tuning_trials=24,
    )
