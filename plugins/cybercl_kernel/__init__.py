"""A kernel machine that keeps the rows near its margin. It needs no torch."""

from collections.abc import Iterator

import cybercl


@cybercl.hookimpl
def cybercl_strategies() -> Iterator[cybercl.StrategySpec]:
    yield cybercl.StrategySpec(
        "kernel-memory",
        "cybercl_kernel.strategy:KernelMemory",
        summary="A kernel machine that keeps the rows near its margin, and asks for what it lacks",
        stored_rows="memory",
        multiclass=True,
        tuning_trials=12,
    )
