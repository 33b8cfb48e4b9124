"""What every strategy must do for its scores to mean anything. Each check is one function."""

import pickle
import traceback
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cybercl import registry
from cybercl.authoring.restoring import continued, saved_and_continued
from cybercl.authoring.subject import FEATURES, Subject, made_up, rows_inside, state, telltale
from cybercl.contracts import Setup, Strategy, Task
from cybercl.errors import RunError, UserError
from cybercl.running.entries import rows_declared
from cybercl.running.learner import checked_choice
from cybercl.scenarios.scenario import Scenario
from cybercl.specs import StrategySpec

ROUNDING = 1e-4
"""How far float32 arithmetic may move a probability when the batch changes."""
MAX_STATE = 512_000
"""The limit of the boards on flows."""
SEARCHED = 2_000_000
"""The most values of a scenario's rows that are looked for in a state."""


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise RunError(fault)


def _learn_and_answer(subject: Subject, tasks: Iterable[Task]) -> Strategy:
    learner = subject.taught()
    for task in tasks:
        subject.teach(learner, task)
        subject.ask(learner, subject.unseen())
    return learner


def valid_probabilities(subject: Subject) -> None:
    _learn_and_answer(subject, subject.tasks())
    if subject.spec.multiclass:
        arriving = [made_up(index, labels=(0, label)) for index, label in enumerate([2, 1])]
        _learn_and_answer(replace(subject, setup=replace(subject.setup, n_classes=4)), arriving)


def same_seed(subject: Subject) -> None:
    first, second = (subject.ask(subject.taught(subject.tasks()), subject.unseen()) for _ in (1, 2))
    _require(np.array_equal(first, second), "Two runs with one seed gave different predictions.")


def inputs_unchanged(subject: Subject) -> None:
    tasks, x = list(subject.tasks()), subject.unseen()
    subject.ask(subject.taught(tasks), x)
    for task, fresh in zip(tasks, subject.tasks(), strict=True):
        _require(np.array_equal(task.x, fresh.x), "It changed task.x.")
        _require(np.array_equal(task.y, fresh.y), "It changed task.y.")
        task.x.flags.writeable = task.y.flags.writeable = False
    _require(np.array_equal(x, subject.unseen()), "predict changed x.")
    x.flags.writeable = False
    subject.ask(subject.taught(tasks), x)


def predict_changes_no_state(subject: Subject) -> None:
    first, *later = subject.tasks()
    asked = subject.taught([first])
    # The first call may fill a cache or leave training mode, if later predictions do not show it.
    subject.ask(asked, subject.unseen(2))
    before = state(asked)
    subject.ask(asked, subject.unseen(3))
    _require(state(asked) == before, "Its state was different after predict.")
    for task in later:
        subject.teach(asked, task)
    answer = subject.ask(asked, subject.unseen())
    _require(
        np.array_equal(answer, subject.ask(subject.usual, subject.unseen())),
        "A run that predicted between tasks ended differently from one that did not.",
    )


def batch_independent(subject: Subject) -> None:
    learner, x = subject.usual, subject.unseen()
    together = subject.ask(learner, x)
    every, high = np.arange(len(x)), np.argsort(x.sum(axis=1))[-10:]
    batches = [every[::-1], high, *every[:3, None]]
    apart = np.concatenate([subject.ask(learner, x[rows]) for rows in batches])
    moved = np.sort(np.abs(apart - together[np.concatenate(batches)]).max(axis=1))
    # Real rows have ties between neighbours, which rounding may break either way.
    worst = moved[-3 if subject.scenario else -1]
    _require(worst <= ROUNDING, f"A row's probability moved by {worst:.2g} in another batch.")


def valid_choices(subject: Subject) -> None:
    learner: Any = subject.taught([made_up(0)])
    x = made_up(1, 40).x
    for rows, budget in ((x, 1), (x, 39), (x[:2], 1), (x[[0] * 20], 5)):
        if hasattr(learner, "observe"):
            learner.observe(rows)
        if hasattr(learner, "choose"):
            checked_choice(learner.choose(rows, budget), len(rows), budget)
        subject.ask(learner, subject.unseen())


def restores_from_pickle(subject: Subject) -> None:
    saved, expected = saved_and_continued(subject)
    try:
        found = continued(subject, pickle.loads(saved))
    except Exception as error:
        raise RunError(f"Restored from its pickle, it raised {error!r}.") from error
    moved = np.abs(found - expected).max()
    _require(moved <= ROUNDING, f"Restored from its pickle, a probability moved by {moved:.2g}.")


def max_state(subject: Subject) -> str | None:
    limited = replace(subject, setup=replace(subject.setup, max_state=MAX_STATE))
    size = len(state(_learn_and_answer(limited, [made_up(index, 600) for index in range(3)])))
    if size <= MAX_STATE or subject.spec.task_aware or subject.spec.stored_rows == "all":
        return None
    return f"With max_state = {MAX_STATE:,} it takes {size:,} bytes, and would not be ranked."


def one_class_tasks(subject: Subject) -> None:
    for makeup in [(0,), (1,), (0, 1)], [(1,), (0, 1), (0,)]:
        _learn_and_answer(subject, [made_up(i, 40, labels) for i, labels in enumerate(makeup)])


def tiny_tasks(subject: Subject) -> None:
    for sizes in (1, 2, 3), (2, 40, 1):
        _learn_and_answer(subject, [made_up(index, rows) for index, rows in enumerate(sizes)])


def rows_kept(subject: Subject) -> None:
    if subject.spec.stored_rows == "all":
        return
    if subject.scenario:
        _own_rows_kept(subject, subject.scenario)
        return

    def saved_after(sizes: list[int]) -> int:
        # The classes are far apart, so that a model has no need to grow with its rows.
        tasks = [made_up(index, rows, gap=30) for index, rows in enumerate(sizes)]
        learner = subject.taught()
        for seen, task in enumerate(tasks, 1):
            subject.teach(learner, task)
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


def _own_rows_kept(subject: Subject, scenario: Scenario) -> None:
    whole = subject.whole
    learner = subject.taught(subject.tasks(whole)) if whole else subject.usual
    most = SEARCHED // (subject.setup.n_features * subject.length(whole)) + 1
    x = telltale(np.concatenate([task.x[:most].copy() for task in subject.tasks(whole)]))
    kept = rows_inside(state(learner), x)
    allowed = rows_declared(subject.spec, subject.parameters, scenario.lock.task_sizes)
    # The mean of a class with one row is that row, and a range's end may be another.
    chance = len(x) // 20 + subject.setup.n_classes
    _require(kept <= allowed + chance, f"It holds {kept} training rows, and declares {allowed}.")


@dataclass(frozen=True)
class Check:
    run: Callable[[Subject], str | None]
    """It raises if the check fails, and may return a remark."""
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
    "valid-choices": Check(
        valid_choices,
        "observe and choose get any number of rows, repeats too. choose returns at most budget "
        "different positions in x.",
    ),
    "restores-from-pickle": Check(
        restores_from_pickle,
        "Its pickle is what counts as its state: keep all that it has learnt in the object, and "
        "have __setstate__ rebuild whatever __getstate__ leaves out.",
    ),
    "max-state": Check(max_state, "Size the model and its memory to setup.max_state, if set."),
}
ON_OWN_ROWS = (
    "restores-from-pickle",  # First, while no other run has left anything in this process.
    "predict-changes-no-state",  # It also fails a strategy that is not repeatable.
    "batch-independent",
    "rows-kept",
)


def check_strategy(
    strategy: str | StrategySpec,
    check: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> None:
    """Runs one of ``CHECKS``, or all. The first to fail raises a RunError with the remedy."""
    if check is not None and check not in CHECKS:
        raise UserError.unknown("check", check, CHECKS)
    spec = registry.find(StrategySpec, strategy) if isinstance(strategy, str) else strategy
    subject = Subject(spec, settings or {})
    for name in [check] if check else CHECKS:
        _run(subject, name)


def check_on_scenario(
    scenario: Scenario, spec: StrategySpec, settings: Mapping[str, Any], whole: bool
) -> None:
    """The checks that a strategy could pass on made-up rows, and break on a board's."""
    shape = len(scenario.features), len(scenario.classes)
    setup = Setup(*shape, seed=0, max_state=scenario.info.max_state)
    subject = Subject(spec, settings, setup, scenario, whole)
    for name in ON_OWN_ROWS:
        _run(subject, name)


def report(spec: StrategySpec, settings: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Every check's outcome. One that only meets an earlier check's fault again has None."""
    subject, outcomes, seen = Subject(spec, settings), [], set()
    for name in CHECKS:
        outcome: dict[str, Any] = {"check": name, "passed": None}
        outcomes.append(outcome)
        if outcomes[0]["passed"] is False:  # Every other check needs it to learn and predict.
            continue
        try:
            remark = _run(subject, name)
            outcome |= {"passed": True, "remark": remark} if remark else {"passed": True}
        except CheckFailed as failed:
            if failed.cause not in seen:
                outcome |= {"passed": False, "fault": failed.fault, "mend": failed.mend}
                outcome["traceback"] = failed.traceback
            seen.add(failed.cause)
    return outcomes


def _run(subject: Subject, check: str) -> str | None:
    _ = subject.parameters  # A wrong setting is the user's mistake, and no check's failure.
    try:
        return CHECKS[check].run(subject)
    except (Exception, SystemExit) as error:
        raise CheckFailed(subject, check, error) from error


class CheckFailed(RunError):
    def __init__(self, subject: Subject, check: str, error: BaseException) -> None:
        crashed = not isinstance(error, RunError | UserError)
        self.fault = f"It raised {error!r}." if crashed else str(error)
        self.traceback = "".join(traceback.format_exception(error)) if crashed else ""
        self.cause = self.fault, traceback.format_tb(error.__traceback__)[-1]
        # A crash on the plainest tasks has nothing to do with probabilities.
        self.mend = "" if crashed and check == next(iter(CHECKS)) else CHECKS[check].mend
        rows = f" on the rows of {subject.scenario.info.name}" if subject.scenario else ""
        text = f"{subject.spec.name} fails {check}{rows}. {self.fault} {self.mend}"
        super().__init__(text.rstrip())
