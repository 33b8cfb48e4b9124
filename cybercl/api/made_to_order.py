"""``cybercl scenario new --forgetting``."""

from pathlib import Path

from cybercl.data.datasets import open_dataset
from cybercl.errors import UserError
from cybercl.scenarios.drafting import generator_with, new_recipe
from cybercl.scenarios.recipe import Recipe
from cybercl.scenarios.source import Source
from cybercl.shift.trials import Trials
from cybercl.workers.opening import open_workers

MOST_TASKS = 40
"""The search runs dozens of scenarios of this size."""


def recipe_to_order(
    name: str,
    data: str,
    forgetting: float,
    *,
    tasks: int | None = None,
    jobs: int | None = None,
    out: Path | None = None,
    replace: bool = False,
) -> Path:
    """Writes a recipe on which fine-tuning forgets about so much MCC, and returns its path."""
    if not 0 <= forgetting <= 2:
        raise UserError(f"forgetting is a loss of MCC, from 0 to 2, and is {forgetting}.")
    if tasks is not None and not 2 <= tasks <= MOST_TASKS:
        raise UserError(f"With forgetting, tasks must be from 2 to {MOST_TASKS}, and is {tasks}.")
    with open_workers(jobs) as workers:
        generator = generator_with("search")

        def draft(source: Source, dropped: list[str]) -> str:
            recipe = Recipe(generator=generator.name, drop=dropped)
            trials = Trials(open_dataset(data), recipe, workers)
            return str(generator.load("search")(source, forgetting, tasks, trials))

        return new_recipe(name, data, out=out, replace=replace, draft=draft)
