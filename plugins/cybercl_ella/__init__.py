"""B-ELLA (Kozik, Choraś and Keller) and the methods that its paper compares it with."""

from collections.abc import Iterator

import cybercl


@cybercl.hookimpl
def cybercl_strategies() -> Iterator[cybercl.StrategySpec]:
    for name, learner, summary in [
        ("b-ella", "BalancedElla", "Class-balanced task models on a shared basis"),
        ("ella", "Ella", "Task models on a shared basis"),
        ("b-stl", "BalancedStl", "A separate class-balanced model for each task"),
        ("stl", "Stl", "A separate model for each task"),
    ]:
        target = f"cybercl_ella.strategies:{learner}"
        yield cybercl.StrategySpec(name, target, summary=summary, task_aware=True, tuning_trials=24)
    yield cybercl.StrategySpec(
        "b-ella-blind",
        "cybercl_ella.blind:BlindElla",
        summary="B-ELLA that infers each row's task from running statistics",
        tuning_trials=24,
    )
