"""What every strategy must do for its scores to mean anything. Each check is one function."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cybercl import registry
from cybercl.authoring.subject import FEATURES, Subject, made_up, rows_inside, state, unseen
from cybercl.contracts import Task
from cybercl.errors import RunError, UserError
from cybercl.parameters import resolve
from cybercl.running.entries import rows_declared
from cybercl.specs import StrategySpec

ROUNDING = 1e-4
"""How far float32 arithmetic may move a probability when the batch changes."""


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise RunError(fault)


def _tasks() -> list[Task]:
    return [made_up(index) for index in range(3)]


def _learn_and_answer(subject: Subject, tasks: Iterable[Task]) -> None:
    learner = subject.taught()
    for task in tasks:
        learner.learn(task)
        subject.ask(learner, unseen())


def valid_probabilities(subject: Subject) -> None:
    _learn_and_answer(subject, _tasks())
    if subject.spec.multiclass:
        arriving = [made_up(index, labels=(0, label)) for index, label in enumerate([2, 1])]
        _learn_and_answer(replace(subject, n_classes=4), arriving)


def same_seed(subject: Subject) -> None:
    first, second = (subject.ask(subject.taught(_tasks()), unseen()) for _ in range(2))
    _require(np.array_equal(first, second), "Two runs with one seed gave different predictions.")


def inputs_unchanged(subject: Subject) -> None:
    tasks, x = _tasks(), unseen()
    subject.ask(subject.taught(tasks), x)
    for task, fresh in zip(tasks, _tasks(), strict=True):
        _require(np.array_equal(task.x, fresh.x), "It changed task.x.")
        _require(np.array_equal(task.y, fresh.y), "It changed task.y.")
        task.x.flags.writeable = task.y.flags.writeable = False
    _require(np.array_equal(x, unseen()), "predict changed x.")
    x.flags.writeable = False
    subject.ask(subject.taught(tasks), x)


def predict_changes_no_state(subject: Subject) -> None:
    asked = subject.taught(_tasks()[:1])
    # The first call may fill a cache or leave training mode, if later predictions do not show it.
    subject.ask(asked, 3 * unseen(2))
    before = state(asked)
    subject.ask(asked, unseen(3))
    _require(state(asked) == before, "Its state was different after predict.")
    for task in _tasks()[1:]:
        asked.learn(task)
    later = subject.ask(asked, unseen())
    unasked = subject.taught(_tasks())
    _require(
        np.array_equal(later, subject.ask(unasked, unseen())),
        "A run that predicted between tasks ended differently from one that did not.",
    )


def batch_independent(subject: Subject) -> None:
    learner, x = subject.taught(_tasks()), unseen()
    together = subject.ask(learner, x)
    every, high = np.arange(len(x)), np.argsort(x.sum(axis=1))[-10:]
    for rows in every[::-1], high, *every[:3, None]:
        moved = np.abs(subject.ask(learner, x[rows]) - together[rows]).max()
        _require(moved <= ROUNDING, f"A row's probability moved by {moved:.2g} in another batch.")


def one_class_tasks(subject: Subject) -> None:
    for makeup in [(0,), (1,), (0, 1)], [(1,), (0, 1), (0,)]:
        _learn_and_answer(subject, [made_up(i, 40, labels) for i, labels in enumerate(makeup)])


def tiny_tasks(subject: Subject) -> None:
    for sizes in (1, 2, 3), (2, 40, 1):
        _learn_and_answer(subject, [made_up(index, rows) for index, rows in enumerate(sizes)])


def rows_kept(subject: Subject) -> None:
    if subject.spec.stored_rows == "all":
        return

    def saved_after(sizes: list[int]) -> int:
        # The classes are far apart, so that a model has no need to grow with its rows.
        tasks = [made_up(index, rows, gap=30) for index, rows in enumerate(sizes)]
        learner = subject.taught()
        for seen, task in enumerate(tasks, 1):
            learner.learn(task)
            saved = state(learner)
            kept = rows_inside(saved, np.concatenate([each.x for each in tasks[:seen]]))
            allowed = rows_declared(subject.spec, subject.parameters, sizes[:seen])
            _require(kept <= allowed, f"It holds {kept} training rows, and declares {allowed}.")
        return len(saved)

    # The runs differ in their middle task alone, and both fill the declared memory.
    declared = rows_declared(subject.spec, subject.parameters, [600] * 50)
    small = min(max(declared, 600), 10_000)
    growth = saved_after([3 * small] * 3) - saved_after([3 * small, small, 3 * small])
    per_row = growth / (2 * small)
    _require(
        declared > small or per_row < FEATURES / 2,
        f"Its state grows by {per_row:.0f} bytes for each further training row.",
    )


@dataclass(frozen=True)
class Check:
    run: Callable[[Subject], None]
    mend: str


CHECKS = {
    "valid-probabilities": Check(
        valid_probabilities,
        "Return one row for each row of x and setup.n_classes columns, unseen classes too, "
        "with finite values from 0 to 1 that sum to 1.",
    ),
    "same-seed": Check(
        same_seed,
        "Seed all randomness from setup.seed, and keep no state in a class or a module.",
    ),
    "inputs-unchanged": Check(
        inputs_unchanged, "The arrays you are given are read-only: work on a copy."
    ),
    "predict-changes-no-state": Check(
        predict_changes_no_state,
        "Update statistics, counters and random generators in learn alone, and predict in "
        "evaluation mode.",
    ),
    "batch-independent": Check(
        batch_independent,
        "Score each row alone: use no statistic of the rows being predicted, and no dropout.",
    ),
    "one-class-tasks": Check(
        one_class_tasks, "A task may hold only benign rows or only attacks: handle a missing class."
    ),
    "tiny-tasks": Check(
        tiny_tasks, "A task may have a single row: cap batch, sample and neighbour counts."
    ),
    "rows-kept": Check(
        rows_kept,
        "Drop the rows (and views or encodings of them) at the end of learn, or declare them "
        "with stored_rows in the StrategySpec.",
    ),
}


def check_strategy(
    strategy: str | StrategySpec,
    check: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> None:
    """Runs one of ``CHECKS``, or all. The first to fail raises a RunError with the remedy."""
    if check is not None and check not in CHECKS:
        raise UserError.unknown("check", check, CHECKS)
    spec = registry.find(StrategySpec, strategy) if isinstance(strategy, str) else strategy
    given = settings or {}
    subject = Subject(spec, given, resolve(spec.load(), given, repr(spec.name)))
    for name in [check] if check else CHECKS:
        try:
            CHECKS[name].run(subject)
        except (Exception, SystemExit) as error:
            raise CheckFailed(spec.name, name, error) from error


class CheckFailed(RunError):
    def __init__(self, strategy: str, check: str, error: BaseException) -> None:
        explained = isinstance(error, RunError | UserError)
        self.fault = str(error) if explained else f"It raised {error!r}."
        self.mend = CHECKS[check].mend
        super().__init__(f"{strategy} fails {check}. {self.fault} {self.mend}")
