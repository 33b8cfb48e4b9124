"""Avalanche's strategies on one shared MLP. ``cybercl_avalanche.adapter`` takes anyone's."""

from collections.abc import Iterator

import cybercl
from cybercl_avalanche.papers import PAPERS

_STRATEGIES: list[tuple[str, str, int | str, str]] = [
    ("naive", "strategies:Naive", 0, "Fine-tunes on each task, with no guard against forgetting"),
    ("frozen", "strategies:Frozen", 0, "The MLP trained on the first task only"),
    ("ewc", "strategies:EWC", 0, "Elastic weight consolidation"),
    ("mas", "strategies:MAS", 0, "Memory aware synapses"),
    ("si", "strategies:SI", 0, "Synaptic intelligence"),
    ("rwalk", "rwalk:RWalk", 0, "Riemannian walk: a running Fisher plus path scores"),
    ("lwf", "strategies:LwF", 0, "Learning without forgetting: distils the previous model"),
    ("slda", "slda:SLDA", 0, "Streaming discriminant analysis on the first task's features"),
    ("replay", "strategies:Replay", "memory", "Replays a memory shared evenly by the tasks"),
    ("balanced-replay", "strategies:BalancedReplay", "memory", "Replays a class-balanced memory"),
    ("der", "strategies:DER", "memory", "Dark experience replay (DER++): replays rows and logits"),
    ("er-ace", "strategies:ERACE", "memory", "Replay with asymmetric cross entropy"),
    ("mir", "mir:MIR", "memory", "Replays the rows that the next step would harm most"),
    ("icarl", "icarl:ICaRL", "memory", "Herded exemplars, distillation and the nearest mean"),
    ("gem", "gem:GEM", "memory", "Projects gradients that harm any past task's memory"),
    ("agem", "strategies:AGEM", "memory", "Averaged GEM: projects gradients that harm the memory"),
    ("gdumb", "strategies:GDumb", "memory", "Retrains from scratch on a class-balanced memory"),
    (
        "joint-pool",
        "strategies:JointPool",
        "task",
        "Retrains from scratch on a pool of one task's size",
    ),
    ("joint", "strategies:Joint", "all", "Retrains from scratch on all tasks so far"),
    ("cumulative", "strategies:Cumulative", "all", "Goes on training on all tasks so far"),
]


@cybercl.hookimpl
def cybercl_strategies() -> Iterator[cybercl.StrategySpec]:
    for name, target, stored_rows, summary in _STRATEGIES:
        yield cybercl.StrategySpec(
            name,
            f"cybercl_avalanche.{target}",
            summary=summary,
            stored_rows=stored_rows,
            multiclass=True,
            trivial=name == "frozen",
            paper=PAPERS.get(name, ""),
            tuning_trials=12,
        )
