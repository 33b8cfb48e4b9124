"""Avalanche's strategies on one shared MLP. ``cybercl_avalanche.adapter`` takes anyone's."""

from collections.abc import Iterator

import cybercl

_STRATEGIES: list[tuple[str, str, int | str, str]] = [
    ("naive", "Naive", 0, "Fine-tunes on each task, with no guard against forgetting"),
    ("frozen", "Frozen", 0, "The MLP trained on the first task only"),
    ("ewc", "EWC", 0, "Elastic weight consolidation"),
    ("mas", "MAS", 0, "Memory aware synapses"),
    ("si", "SI", 0, "Synaptic intelligence"),
    ("lwf", "LwF", 0, "Learning without forgetting: distils the previous model"),
    ("replay", "Replay", "memory", "Replays a memory shared evenly by the tasks"),
    ("balanced-replay", "BalancedReplay", "memory", "Replays a class-balanced memory"),
    ("der", "DER", "memory", "Dark experience replay (DER++): replays rows and logits"),
    ("er-ace", "ERACE", "memory", "Replay with asymmetric cross entropy"),
    ("agem", "AGEM", "memory", "Averaged GEM: projects gradients that harm the memory"),
    ("gdumb", "GDumb", "memory", "Retrains from scratch on a class-balanced memory"),
    ("joint-pool", "JointPool", "task", "Retrains from scratch on a pool of one task's size"),
    ("joint", "Joint", "all", "Retrains from scratch on all tasks so far"),
    ("cumulative", "Cumulative", "all", "Goes on training on all tasks so far"),
]


@cybercl.hookimpl
def cybercl_strategies() -> Iterator[cybercl.StrategySpec]:
    for name, attribute, stored_rows, summary in _STRATEGIES:
        yield cybercl.StrategySpec(
            name,
            f"cybercl_avalanche.strategies:{attribute}",
            summary=summary,
            stored_rows=stored_rows,
            multiclass=True,
            tuning_trials=24,
        )
