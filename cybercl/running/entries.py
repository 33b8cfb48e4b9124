"""Strategies with their settings checked and every parameter's value known."""

import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, get_args

from pydantic import JsonValue

from cybercl import registry
from cybercl.errors import RunError, UserError
from cybercl.parameters import as_json, keywords, resolve
from cybercl.running.record import StrategyInfo, Track
from cybercl.running.trial import rows_allowed
from cybercl.specs import Spec, StrategySpec, Tune
from cybercl.storage import Model, Stored, digest, home
from cybercl.version import versions
from cybercl.workers.jobs import Failure, Job, Workers

ENGINE = ("cybercl.running.entries", "numpy.random")
"""The modules that every run needs."""


@dataclass(frozen=True, kw_only=True)
class DirectSpec(StrategySpec):
    """A class given in Python. What it depends on is unknown, so its runs are never reused."""

    build: Any = field(compare=False)

    def load(self, field: str = "target") -> Any:
        return self.build


class Range(Model):
    low: float
    high: float
    log: bool
    whole: bool


class Signature(Stored):
    """What only importing a strategy can tell. It is cached, as that can take seconds."""

    noun: ClassVar[str] = "cache file"
    sealed: ClassVar[bool] = True

    parameters: dict[str, JsonValue]
    changed: dict[str, JsonValue]
    space: dict[str, Range]


@dataclass(frozen=True)
class Entry:
    spec: StrategySpec
    code: str
    """Changes whenever the code does."""
    settings: dict[str, Any]
    signature: Signature
    tuning_trials: int

    def info(self, task_sizes: Sequence[int]) -> StrategyInfo:
        spec, parameters = self.spec, self.signature.parameters
        rows = rows_allowed(spec, parameters, task_sizes)
        keeps_all = spec.stored_rows == "all" or rows >= sum(task_sizes)
        track: Track = "told-task" if spec.task_aware else "keeps-all" if keeps_all else "ranked"
        package, version = ("", "") if isinstance(spec, DirectSpec) else registry.release_of(spec)
        return StrategyInfo(
            name=spec.name,
            track=track,
            baseline=spec.baseline,
            stored_rows=rows,
            package=package,
            version=version,
            source_hash=registry.source_hash(spec) if package else self.code,
            parameters=parameters,
            changed=self.signature.changed,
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
    name = registry.check_name("strategy", strategy.__name__.lstrip("_"))
    return DirectSpec(name, f"{strategy.__module__}:{name}", build=strategy, **declared)


def importable(specs: Iterable[Spec]) -> list[Spec]:
    return [spec for spec in specs if not isinstance(spec, DirectSpec)]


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
    hashes = [
        uuid.uuid4().hex if isinstance(spec, DirectSpec) else registry.code_key(spec)
        for spec in specs
    ]
    given = [(as_json(settings), values) for values, _ in own]
    paths = [
        home() / "cache" / "signatures" / f"{digest(*key, versions())}.json"
        for key in zip(hashes, given, strict=True)
    ]
    found: list[Signature | Failure | None] = [Signature.cached(path) for path in paths]
    if missing := [index for index, signature in enumerate(found) if signature is None]:
        workers.preload([specs[index] for index in missing], ENGINE)
        jobs = [Job(_signature, (specs[index], settings, own[index][0])) for index in missing]
        for position, answer in workers.run(jobs):
            found[index := missing[position]] = answer
            if isinstance(answer, Signature) and importable([specs[index]]):
                answer.write(paths[index])
    entries, failures = [], {}
    for spec, code, (values, trials), answer in zip(specs, hashes, own, found, strict=True):
        if isinstance(answer, Signature):
            shared = {key: value for key, value in settings.items() if key in answer.parameters}
            entries.append(Entry(spec, code, values | shared, answer, trials))
        elif answer and answer.by_user:
            raise UserError(answer.message)
        elif answer:
            failures[spec.name] = answer
    known = {key for entry in entries for key in entry.signature.parameters}
    if not failures and (unknown := settings.keys() - known):
        raise UserError.unknown("parameter of the chosen strategies:", min(unknown), known)
    return entries, failures


def _signature(spec: StrategySpec, shared: Mapping[str, Any], own: dict[str, Any]) -> Signature:
    try:
        build = spec.load()
    except UserError as error:
        raise RunError(str(error)) from error
    declared = keywords(build)
    given = own | {key: value for key, value in shared.items() if key in declared}
    values = resolve(build, given, repr(spec.name))
    changed = {
        key: values[key] for key in given if as_json(values[key]) != as_json(declared[key].default)
    }
    space = {
        name: Range(low=tune.low, high=tune.high, log=tune.log, whole=parts[0] is int)
        for name, parameter in declared.items()
        for parts in [get_args(parameter.annotation)]
        for tune in parts
        if isinstance(tune, Tune)
    }
    return Signature(
        parameters=as_json(values),
        changed=as_json(changed),
        space=space,
    )
