"""A strategy as a protocol drives it: timed, checked, and taught nothing by being tested."""

import contextlib
import random
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, cast, get_args

import cloudpickle
import numpy as np

from cybercl.contracts import Features, Floats, Integers, Setup, Strategy, Task
from cybercl.errors import RunError
from cybercl.running import isolation
from cybercl.scenarios.hashing import salted, shuffled
from cybercl.scenarios.scenario import Rows
from cybercl.specs import StrategySpec

Choice = Literal["least-confident", "random"]
"""How rows are picked for labelling, where a run sets that instead of the strategy."""
CHOICES: tuple[Choice, ...] = get_args(Choice)


@dataclass(frozen=True, eq=False)
class Prediction:
    """What a protocol yields to have it scored."""

    rows: Rows
    probabilities: Floats
    learnt: int
    """The latest task that the strategy had learnt from, or -1."""
    labelled: frozenset[str]
    """The attack types of which it had been given a labelled row."""


@dataclass(frozen=True, eq=False)
class _Batch:
    """The distinct vectors of some rows, in the order of a hash."""

    asked: tuple[Rows, ...]
    x: Features
    places: list[Integers]
    """For each of the ``asked``, where its rows are in ``x``."""

    @classmethod
    def of(cls, asked: Sequence[Rows]) -> "_Batch":
        scenario = asked[0].scenario
        positions = np.concatenate([rows.positions for rows in asked])
        keys = salted(scenario.store.vector[positions], scenario.seed, "asked")
        distinct, places = np.unique(keys, return_inverse=True)
        chosen = np.empty(len(distinct), np.int64)
        chosen[places] = positions
        ends = np.cumsum([len(rows) for rows in asked])
        return cls(tuple(asked), scenario.features_of(chosen), np.split(places, ends[:-1]))


class Learner:
    """``trusted`` says that the strategy keeps nothing outside its object, which spares a fork."""

    def __init__(
        self,
        spec: StrategySpec,
        setup: Setup,
        settings: Mapping[str, Any],
        choice: Choice | None = None,
        trusted: bool = False,
    ) -> None:
        self.setup, self._spec, self._choice, self._trusted = setup, spec, choice, trusted
        self.seconds = 0.0
        self.labels = 0
        """How many labels it was given after its first lesson."""
        self.rows_kept = 0
        """The most rows that the strategy itself has reported keeping."""
        self._learnt = -1
        self._labelled: frozenset[str] = frozenset()
        self._sizes: list[int | None] = []
        self._saved: bytes | None = None
        self._batches: list[_Batch] = []
        self._latest: list[Prediction] = []
        self._strategy: Any = self._timed(new_strategy, spec.load(), setup, settings)

    def learn(self, rows: Rows, y: Integers | None = None) -> None:
        """Gives rows with their labels, or with ``y`` in their place."""
        if not len(rows):
            return
        y = rows.y if y is None else np.array(y, np.int64)
        y.flags.writeable = False
        given = y if self._spec.labels else cast(Integers, None)
        self._timed(self._strategy.learn, Task(rows.task, self._features(rows), given))
        if self._learnt >= 0 and self._spec.labels:
            self.labels += len(rows)
        self._learnt = max(self._learnt, rows.task)
        store = rows.scenario.store
        attacks = np.unique(store.label[rows.positions[(y > 0) & (rows.y > 0)]])
        self._labelled |= {store.labels[code] for code in attacks}
        self._after_change()

    def observe(self, rows: Rows) -> None:
        """Shows rows without their labels, if the strategy has a use for them."""
        if len(rows) and hasattr(self._strategy, "observe"):
            self._timed(self._strategy.observe, self._features(rows))
            self._after_change()

    def predict(self, *asked: Rows) -> list[Prediction]:
        """One prediction for each group of rows.

        A strategy that is told the task is asked only about tasks that it has reached.
        """
        groups = [tuple(rows for rows in asked if len(rows))]
        if self._spec.task_aware:
            groups = [(rows,) for rows in groups[0] if rows.task <= self._learnt]
        known = {batch.asked: batch for batch in self._batches}
        self._batches = [known.get(group) or _Batch.of(group) for group in groups if group]
        self._latest = []
        if not self._batches:
            return []
        answers, seconds = self._isolated(self._answers)
        self.seconds += seconds
        for batch, answer in zip(self._batches, answers, strict=True):
            for rows, places in zip(batch.asked, batch.places, strict=True):
                probabilities = answer.take(places, axis=0)
                self._latest.append(Prediction(rows, probabilities, self._learnt, self._labelled))
        return list(self._latest)

    def choose(self, rows: Rows, budget: int) -> Rows:
        """At most ``budget`` of the rows, which the strategy wants labelled."""
        if budget >= len(rows):
            return rows
        if budget <= 0:
            return rows[:0]
        if self._choice == "random":
            return rows[
                shuffled(np.arange(len(rows)), self.setup.seed, "choice", rows.task)[:budget]
            ]
        if self._choice is None and hasattr(self._strategy, "choose"):
            chosen = self._timed(self._strategy.choose, self._features(rows), budget)
            self._after_change()
            return rows[checked_choice(chosen, len(rows), budget)]
        [prediction] = [each for each in self._latest if each.rows is rows] or self.predict(rows)
        distinct = np.sort(np.unique(rows.vector, return_index=True)[1])
        # The sum of the others is 1 − the greatest, without the cancellation that would tie them.
        doubt = np.sort(prediction.probabilities[distinct], axis=1)[:, :-1].sum(1)
        return rows[np.sort(distinct[np.argsort(-doubt, kind="stable")[:budget]])]

    def state_bytes(self) -> int | None:
        """The pickled strategy's size now or, under ``max_state``, at its largest."""
        sizes = [*self._sizes, self._size()]
        return None if None in sizes else max(cast(list[int], sizes))

    def _features(self, rows: Rows) -> Features:
        """Rows that were just predicted are not read and scaled a second time."""
        for batch in self._batches:
            if batch.asked == (rows,):
                x = batch.x.take(batch.places[0], axis=0)
                x.flags.writeable = False
                return x
        return rows.scenario.features_of(rows.positions)

    def _answers(self, strategy: Strategy) -> tuple[list[Floats], float]:
        answers, seconds = [], 0.0
        for batch in self._batches:
            task = batch.asked[0].task if self._spec.task_aware else None
            started = time.perf_counter()
            answer = strategy.predict(batch.x, task)
            seconds += time.perf_counter() - started
            answers.append(checked(answer, len(batch.x), self.setup.n_classes))
        return answers, seconds

    def _isolated(self, question: Callable[[Strategy], Any]) -> Any:
        forking = isolation.can_fork()
        if (self._trusted or not forking) and (saved := self._pickled()):
            return isolation.on_a_copy(saved, question)
        if not forking:
            raise RunError(
                "predict is called on a copy of the strategy, so that being tested teaches it "
                "nothing. While other threads run, that copy is made by pickling, and it cannot "
                "be pickled. End its threads when learn ends, or leave pools, locks and the like "
                "out of its state with __getstate__."
            )
        return isolation.in_a_fork(self._strategy, question)

    def _after_change(self) -> None:
        self._saved = None
        kept = getattr(self._strategy, "rows_kept", 0)
        if isinstance(kept, int | np.integer):
            self.rows_kept = max(self.rows_kept, int(kept))
        if self.setup.max_state:
            self._sizes.append(self._size())

    def _pickled(self) -> bytes | None:
        with contextlib.suppress(Exception):
            self._saved = self._saved or cloudpickle.dumps(self._strategy)
        return self._saved

    def _size(self) -> int | None:
        saved = self._pickled()
        return len(saved) if saved else None

    def _timed(self, function: Callable[..., Any], *arguments: object) -> Any:
        started = time.perf_counter()
        value = function(*arguments)
        self.seconds += time.perf_counter() - started
        return value


def new_strategy(
    build: Callable[..., Strategy], setup: Setup, given: Mapping[str, Any]
) -> Strategy:
    # For strategies that draw from the global generators.
    random.seed(setup.seed)
    np.random.seed(setup.seed)  # noqa: NPY002
    return build(setup, **given)


def checked(probabilities: Any, rows: int, classes: int) -> Floats:
    """The answer of ``predict`` as an array, if it is a probability for each row and class."""
    try:
        values = np.array(probabilities, np.float64)
    except (TypeError, ValueError, RuntimeError) as error:
        raise RunError(f"predict must return an array of numbers: {error}") from error
    if values.shape != (rows, classes):
        raise RunError(
            f"predict must return probabilities of shape (rows, classes) = {(rows, classes)}, "
            f"and returned {values.shape}."
        )
    if not (values.min() >= 0 and values.max() <= 1 + 1e-6):
        raise RunError(
            "predict must return probabilities between 0 and 1, and returned values from "
            f"{values.min():g} to {values.max():g}."
        )
    sums = values @ np.ones(classes)
    if abs(worst := sums[np.abs(sums - 1).argmax()] - 1) > 1e-3:
        raise RunError(f"predict must return probabilities that sum to 1, not to {worst + 1:g}.")
    return values


def checked_choice(chosen: Any, rows: int, budget: int) -> Integers:
    """The answer of ``choose`` in ascending order, if it is within the rows and the budget."""
    try:
        positions = np.asarray(chosen)
    except (TypeError, ValueError, RuntimeError) as error:
        raise RunError(f"choose must return a list of row positions: {error}") from error
    if positions.ndim != 1 or (len(positions) and positions.dtype.kind not in "iu"):
        raise RunError(
            "choose must return a list of row positions, as whole numbers, and returned "
            f"{positions.dtype} values of shape {positions.shape}."
        )
    if len(positions) > budget:
        raise RunError(f"choose returned {len(positions)} positions, and the budget is {budget}.")
    if len(outside := positions[(positions < 0) | (positions >= rows)]):
        raise RunError(f"choose returned the position {outside[0]}, and x has {rows} rows.")
    distinct: Integers = np.unique(positions).astype(np.int64)
    if len(distinct) < len(positions):
        raise RunError("choose returned a position twice. Each row is labelled once.")
    return distinct
