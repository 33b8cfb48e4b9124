"""An entry is a strategy with its settings checked and every parameter's value known."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from cybercl import registry
from cybercl.code_keys import code_key, named_files_key, required_versions, source_hash
from cybercl.errors import UserError
from cybercl.running.learner import CHOICES, Choice
from cybercl.running.result import StrategyInfo, Track
from cybercl.running.settings import Signature, signatures
from cybercl.scenarios.lock import Lock
from cybercl.specs import StrategySpec
from cybercl.storage import digest
from cybercl.workers.jobs import Failure, Workers

RUN_MODULES = ("cybercl.running.run", "numpy.ma", "numpy.random")
"""The modules that every run needs."""
CHOICE = "choose"
"""The setting that every strategy has. A parameter cannot share the method's name by accident."""


@dataclass(frozen=True, kw_only=True)
class DirectSpec(StrategySpec):
    """A class given in Python. What it depends on is unknown, so its runs are never reused."""

    importable: ClassVar[bool] = False
    build: Any = field(compare=False)

    def load(self, field: str = "target") -> Any:
        return self.build


@dataclass(frozen=True)
class Entry:
    spec: StrategySpec
    settings: dict[str, Any]
    """What the class is given."""
    choice: Choice | None
    signature: Signature
    tuning_trials: int
    package: str
    version: str
    source_hash: str
    code: str
    """Changes whenever the code does, or a file or library that it uses."""

    def info(self, lock: Lock, rows_kept: int = 0) -> StrategyInfo:
        """``rows_kept`` is what a run saw it keep, which counts if it is more than declared."""
        spec = self.spec
        rows = max(rows_declared(spec, self.signature.parameters, lock.task_sizes), rows_kept)
        track: Track = "ranked"
        if spec.task_aware:
            track = "told-task"
        elif spec.stored_rows == "all" or lock.counts_as_all(rows):
            track = "keeps-all"
        choice = {CHOICE: self.choice} if self.choice else {}
        return StrategyInfo(
            name=spec.name,
            track=track,
            baseline=spec.baseline,
            stored_rows=min(rows, sum(lock.task_sizes)),
            package=self.package,
            version=self.version,
            source_hash=self.source_hash,
            parameters=self.signature.parameters | choice,
            changed=self.signature.changed | choice,
            tuning_trials=self.tuning_trials,
        )


def strategy_spec(strategy: Any) -> StrategySpec:
    """The spec of a name, or of a class, whose attributes may declare what a spec would."""
    if isinstance(strategy, str):
        return registry.find(StrategySpec, strategy)
    if not callable(strategy) or not hasattr(strategy, "__name__"):
        raise UserError(f"A strategy is a name or a class, and {strategy!r} is neither.")
    names = ("task_aware", "stored_rows", "multiclass")
    declared = {name: getattr(strategy, name) for name in names if hasattr(strategy, name)}
    declared["labels"] = getattr(strategy, "labels", True) is not False
    name = registry.check_name("strategy", strategy.__name__.lstrip("_"))
    return DirectSpec(name, f"{strategy.__module__}:{name}", build=strategy, **declared)


def resolve_entries(
    specs: Sequence[StrategySpec],
    settings: Mapping[str, Any],
    workers: Workers,
    tuned: Mapping[str, tuple[dict[str, Any], int]] | None = None,
) -> tuple[list[Entry], dict[str, Failure]]:
    """The entries, and the strategies that cannot be imported.

    ``settings`` reach each strategy that has the key. ``tuned`` holds one strategy's own
    settings, and the number of trials that found them, under its name.
    """
    own = [(tuned or {}).get(spec.name, ({}, spec.tuning_trials)) for spec in specs]
    wanted = [(spec, _of_the_class(values)) for spec, (values, _) in zip(specs, own, strict=True)]
    answers = signatures(wanted, _of_the_class(settings), workers, RUN_MODULES)
    entries, failures = [], {}
    for spec, (values, trials), answer in zip(specs, own, answers, strict=True):
        if isinstance(answer, Failure):
            failures[spec.name] = answer
            continue
        shared = {key: value for key, value in settings.items() if key in answer.parameters}
        choice = None if spec.baseline else settings.get(CHOICE, values.get(CHOICE))
        if choice is not None and choice not in CHOICES:
            raise UserError.unknown("way to choose rows:", str(choice), CHOICES)
        given = _of_the_class(values) | shared
        entries.append(Entry(spec, given, choice, answer, trials, *_origin(spec, answer)))
    return entries, failures


def rows_declared(
    spec: StrategySpec, parameters: Mapping[str, Any], task_sizes: Sequence[int]
) -> int:
    """How many training rows the spec declares that the strategy keeps."""
    named = {**parameters, "all": sum(task_sizes), "task": max(task_sizes)}
    rows = spec.stored_rows if isinstance(spec.stored_rows, int) else named.get(spec.stored_rows)
    if not isinstance(rows, int):
        raise UserError(
            f"{spec.name!r} declares stored_rows={spec.stored_rows!r}. It must be a number, "
            '"all", "task", or the name of a whole-numbered parameter.'
        )
    return rows


def _of_the_class(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key != CHOICE}


def _origin(spec: StrategySpec, signature: Signature) -> tuple[str, str, str, str]:
    """The package, its version, its source hash and the key of all its code."""
    if not spec.importable:
        unknown = uuid.uuid4().hex
        return "", "", unknown, unknown
    package, version = registry.release_of(spec)
    libraries = {} if package == registry.ENGINE else required_versions(registry.package_of(spec))
    files = named_files_key(signature.parameters.values())
    return package, version, source_hash(spec), digest(code_key(spec), libraries, files)
