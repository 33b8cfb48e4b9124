"""What a plugin declares. Specs name their code by string, so listing imports nothing heavy."""

import pkgutil
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Literal

from cybercl.errors import UserError


@dataclass(frozen=True)
class Spec:
    """A name, and the code behind it as ``"package.module:attribute"``."""

    kind: ClassVar[str]
    importable: ClassVar[bool] = True
    name: str
    target: str
    _: KW_ONLY
    summary: str = ""

    @property
    def module(self) -> str:
        return self.target.partition(":")[0]

    def load(self, field: str = "target") -> Any:
        target = getattr(self, field)
        try:
            return pkgutil.resolve_name(target)
        except Exception as error:
            raise UserError(
                f"The {self.kind} {self.name!r} cannot be loaded from {target} "
                f"({type(error).__name__}: {error}). Mend or reinstall its package."
            ) from error


@dataclass(frozen=True, kw_only=True)
class StrategySpec(Spec):
    """A continual learner: a class with the methods of ``Strategy``."""

    kind = "strategy"
    task_aware: bool = False
    """It is told which task a test row comes from."""
    stored_rows: int | str = 0
    """Rows kept between tasks: a number, ``"all"``, ``"task"`` (as many as the largest task
    has), or the name of the parameter that sets the number."""
    multiclass: bool = False
    """It handles more than two classes."""
    baseline: bool = False
    """It joins every board without being asked for."""
    labels: bool = True
    """False for a label-free detector, which is never given ``y``."""
    trivial: bool = False
    """It needs no continual learning, so a board on which it does well has a shortcut."""
    paper: str = ""
    """The BibTeX entry of the paper that describes the method."""
    tuning_trials: int = 0
    """How many trials were spent on choosing its defaults."""


@dataclass(frozen=True, kw_only=True)
class MetricSpec(Spec):
    """A score. What the function is given depends on ``reads``:

    - ``"rows"``: the ``Outcome`` of one model on one task. It returns a number, or a dict of
      numbers whose keys depend on the labels alone.
    - ``"counts"``: ``Counts`` as arrays. It returns an array of that shape.
    - ``"confusion"``: the last model's (true, predicted) class counts over all test rows. It
      returns a number, and is used where a scenario has more than two classes.
    - ``"history"``: the ``History`` of a run in which every row is scored before it is learnt.
      It returns a number, or None where there is nothing to measure.

    A task enters a mean when its test rows hold what ``needs`` lists. There, NaN counts as 0.
    """

    kind = "metric"
    reads: Literal["rows", "counts", "confusion", "history"] = "rows"
    needs: tuple[Literal["attacks", "benign", "windows", "days"], ...] = ()
    higher_is_better: bool = True
    heading: str = ""
    """A short column heading. Metrics that have one are shown in the printed table."""

    def measures(self, attacks: int, benign: int) -> bool:
        """Whether a task with so many test rows of each kind enters the metric's means."""
        lacking = ("attacks" in self.needs and not attacks) or (
            "benign" in self.needs and not benign
        )
        return attacks + benign > 0 and not lacking


@dataclass(frozen=True, kw_only=True)
class GeneratorSpec(Spec):
    """A function from a ``Source`` and a recipe's settings to a ``Plan``."""

    kind = "generator"
    draft: str | None = None
    """A function ``(source, shift, tasks) -> str`` that writes a first recipe's settings."""
    curves: str | None = None
    """A function ``(source, settings, labels) -> list[ClusterCurves]``."""
    search: str | None = None
    """A function ``(source, forgetting, tasks, trials) -> str`` that writes the settings of a
    scenario with so much forgetting. It measures its candidates with the ``Trials``."""


@dataclass(frozen=True, kw_only=True)
class ProtocolSpec(Spec):
    """A generator function ``(scenario, learner, **settings)`` that yields ``Prediction``s.

    Its settings come from a recipe's ``[protocol]`` table.
    """

    kind = "protocol"
    terms: str | None = None
    """A function ``(sizes, **settings) -> Terms``, given each task's (training, test) row counts.
    Without one, every task's training rows are labelled, and its test rows are scored."""


@dataclass(frozen=True, kw_only=True)
class ReaderSpec(Spec):
    """A file format: a class with the methods of ``Reader``."""

    kind = "reader"
    version: int = 1
    """Raise it when the reader would store other values for the same file."""


@dataclass(frozen=True, kw_only=True)
class ShiftMetricSpec(Spec):
    """A function of two ``ShiftSample``s that says how far apart they are.

    It returns a number, or NaN where it is undefined.
    """

    kind = "shift metric"
    title: str = ""
    """The heading of its map. The name, if empty."""
    similarity: bool = False
    """Higher values mean closer tasks."""
    needs_labels: bool = False
    model: str | None = None
    """A class with the methods of ``ShiftModel``, fitted once to each task. The function is then
    given one task's model and another task's sample."""
    sequential: bool = False
    """The function is given a list of samples and a ``Setup``, and returns a matrix whose cell
    (i, j), for j ≤ i, is the measure of sample i on the earlier sample j."""
    directed: bool = False
    """Row i, column j is the measure of task i on task j. Otherwise the map is symmetric: the two
    directions of a model or a sequence are averaged."""
    as_learnt: bool = False
    """Samples have the scaling and the classes that strategies get."""
    switches: tuple[str, ...] = ()
    """Environment variables that it can do with. Local workers get those set to 1 that all the
    metrics of a command list, so that none changes a library for another's code."""


@dataclass(frozen=True)
class Tune:
    """The range that ``cybercl tune`` searches: ``rate: Annotated[float, Tune(0, 1)] = 0.5``."""

    low: float
    high: float
    log: bool = False
