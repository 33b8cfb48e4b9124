"""Be tested on each period first, and then get a few of its labels, late."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeInt

import cybercl
from cybercl import Integers, Learner, Prediction, Rows, Scenario, Terms, UserError

Count = Annotated[int, Field(ge=0, strict=True)]
Share = Annotated[float, Field(ge=0, le=1)]


def stream(
    scenario: Scenario,
    learner: Learner,
    *,
    budget: Count | Share = 1.0,
    delay: NonNegativeInt = 0,
    noise: Share = 0.0,
    tuning_periods: NonNegativeInt = 0,
    label_free: bool = False,
) -> Iterator[Prediction]:
    warm_up = scenario.rows(0)
    learner.learn(warm_up[warm_up.y == 0] if label_free else warm_up)
    del warm_up
    waiting: deque[Rows] = deque()
    for number in range(1, len(scenario)):
        period = scenario.rows(number)
        yield from learner.predict(period)
        learner.observe(period)
        waiting.append(learner.choose(period, 0 if label_free else allowed(budget, len(period))))
        if len(waiting) > delay:
            chosen = waiting.popleft()
            learner.learn(chosen, noisy(chosen, noise))


def allowed(budget: float, rows: int) -> int:
    """A whole number is a count, and a fraction is a share of the period, rounded down."""
    return min(budget, rows) if isinstance(budget, int) else int(round(budget * rows, 6))


def noisy(rows: Rows, noise: float) -> Integers:
    """The labels, each replaced by another class with probability ``noise``.

    A row's draw does not depend on what else was chosen, so all strategies meet the same errors.
    """
    if not noise:
        return rows.y
    classes = len(rows.scenario.classes)
    draw = cybercl.uniform(rows.positions, rows.scenario.seed, "noise")
    other = 1 + (draw / noise * (classes - 1)).astype(np.int64)
    return np.where(draw < noise, (rows.y + other) % classes, rows.y)


def terms(
    sizes: Sequence[tuple[int, int]],
    *,
    budget: float,
    delay: int,
    noise: float,
    tuning_periods: int,
    label_free: bool,
) -> Terms:
    warm_up, *periods = map(sum, sizes)
    if not warm_up or len(periods) <= tuning_periods:
        raise UserError(
            f"A stream needs a warm-up with rows, {tuning_periods} tuning periods and one period "
            f"to score, and this one has {warm_up:,} warm-up rows and {len(periods)} periods."
        )
    if label_free:
        if (budget, delay, noise) != (1.0, 0, 0.0):
            raise UserError("A label-free stream gives no labels: remove budget, delay and noise.")
        labelled, rules = [0] * len(periods), "A benign warm-up, and then no labels."
    else:
        arriving = periods[: max(len(periods) - delay, 0)]
        labelled = [allowed(budget, rows) for rows in arriving]
        labelled += [0] * (len(periods) - len(arriving))
        rules = _rules(budget, delay, noise)
    return Terms([warm_up, *labelled], rules, True, label_free, tuning_periods)


def _rules(budget: float, delay: int, noise: float) -> str:
    rows = f"{budget:,}" if isinstance(budget, int) else f"{100 * budget:g}%"
    late = f", {delay} period{'s' if delay > 1 else ''} late" if delay else ""
    wrong = f", {100 * noise:g}% of them wrongly" if noise else ""
    return f"Each period is scored first. Then {rows} of its rows are labelled{late}{wrong}."
