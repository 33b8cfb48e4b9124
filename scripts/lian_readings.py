"""The choices that Lian et al. leave open, each as a reading under which their findings are tried.

The list was fixed before any of them was run. Add to it if you must, and take nothing out.
"""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Reading:
    name: str
    meaning: str
    recipe: str = ""
    """Lines added to each scenario's recipe."""
    strategies: dict[str, Any] = field(default_factory=dict)
    emulator: dict[str, Any] = field(default_factory=dict)


MIN_MAX = Reading(
    "min-max",
    "Strategies and the emulator get min-max scaled features as they are",
    'scaling = "minmax"\n',
    emulator={"standardise": False},
)
UNTUNED = Reading(
    "untuned",
    "Every learning rate is Adam's 0.001, every loss weighs 1, and lwf's temperature is 2",
    strategies={"lr": 0.001, "ewc_lambda": 1, "alpha": 1, "temperature": 2},
    emulator={"learning_rate": 0.001, "kl_weight": 1},
)
LONGER = Reading(
    "longer",
    "Three times the training: 15 epochs, and 1,200 steps for the emulator",
    strategies={"epochs": 15},
    emulator={"steps": 1200},
)
READINGS = [
    Reading("ours", "The defaults"),
    MIN_MAX,
    UNTUNED,
    LONGER,
    Reading(
        "all-three",
        "Min-max, untuned and longer at once",
        MIN_MAX.recipe,
        UNTUNED.strategies | LONGER.strategies,
        MIN_MAX.emulator | UNTUNED.emulator | LONGER.emulator,
    ),
    Reading("named", "Strategies must name the attack type", 'classes = "types"\n'),
]
