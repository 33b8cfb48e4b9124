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
