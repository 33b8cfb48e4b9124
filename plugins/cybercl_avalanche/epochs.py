"""How long a task is trained on when the user sets no ``epochs``."""

from math import ceil
from typing import Any

EPOCHS = 5
STEPS = 80
"""As many as 2,000 rows get in ``EPOCHS`` epochs of the default batches."""


class StepFloor:
    """An Avalanche plugin that gives a small task more epochs, until it has had ``STEPS``.

    It counts the strategy's own batches, since some train on their memory and not on the task.
    """

    def before_training_exp(self, strategy: Any, **_: Any) -> None:
        strategy.train_epochs = max(EPOCHS, ceil(STEPS / max(1, len(strategy.dataloader))))
