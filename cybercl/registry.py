"""Finds plugins through the ``cybercl`` entry-point group."""

import hashlib
import importlib.util
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import Distribution, entry_points
from pathlib import Path
from typing import Any, TypeVar

import pluggy

from cybercl.errors import UserError
from cybercl.specs import (
    GeneratorSpec,
    MetricSpec,
    ReaderSpec,
    ShiftMetricSpec,
    Spec,
    StrategySpec,
)

S = TypeVar("S", bound=Spec)

hookimpl = pluggy.HookimplMarker("cybercl")

HOOKS: dict[str, type] = {
    "cybercl_strategies": StrategySpec,
    "cybercl_generators": GeneratorSpec,
    "cybercl_metrics": MetricSpec,
    "cybercl_shift_metrics": ShiftMetricSpec,
    "cybercl_readers": ReaderSpec,
    "cybercl_benchmarks": Path,
}
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
"""What a strategy, scenario or dataset may be called. Such a name is safe in a path."""
_IMPORT = re.compile(rb"^[ \t]*(?:from|import) +(\w+)", re.MULTILINE)


@dataclass(frozen=True)
class Offer:
    """One thing that a hook yielded, and the installed package that it came from."""

    item: Any
    package: Distribution


def _ask(plugin: object) -> Iterable[Any]:
    hooks = pluggy.PluginManager("cybercl")
    hooks.register(plugin)
    for caller in hooks.get_hookcallers(plugin) or []:
        if caller.name not in HOOKS:
            raise UserError.unknown("hook", caller.name, HOOKS)
        for item in (item for items in caller() for item in items):
            if not isinstance(item, HOOKS[caller.name]):
                raise TypeError(f"{caller.name} must yield {HOOKS[caller.name].__name__}")
            if isinstance(item, Spec):
                check_name(item.kind, item.name)
            yield item


@cache
def offers() -> list[Offer]:
    """Everything that the installed plugins declare. A broken one is reported and skipped."""
    found: list[Offer] = []
    for point in sorted(entry_points(group="cybercl"), key=lambda point: point.value):
        assert point.dist is not None
        try:
            found += [Offer(item, point.dist) for item in _ask(point.load())]
        except (Exception, SystemExit) as error:
            print(f"Skipped the broken plugin {point.name!r}: {error!r}", file=sys.stderr)
    return found


def specs(kind: type[S]) -> list[S]:
    return [offer.item for offer in offers() if isinstance(offer.item, kind)]


def find(kind: type[S], name: str) -> S:
    matches = [spec for spec in specs(kind) if spec.name == name]
    if not matches:
        raise UserError.unknown(kind.kind, name, (spec.name for spec in specs(kind)))
    if len(matches) > 1:
        owners = " and ".join(release_of(spec)[0] for spec in matches)
        raise UserError(f"{owners} both claim the {kind.kind} {name!r}. Uninstall one of them.")
    return matches[0]


def package_of(spec: Spec) -> Distribution:
    return next(offer.package for offer in offers() if offer.item is spec)


def release_of(spec: Spec) -> tuple[str, str]:
    """The name and version of the package that has the spec."""
    return _release(package_of(spec))


@cache
def _release(package: Distribution) -> tuple[str, str]:
    return package.name, package.version


def benchmark_folders() -> list[Path]:
    """Folders that hold recipes in ``scenarios/`` and cards in ``datasets/``."""
    return [offer.item for offer in offers() if isinstance(offer.item, Path)]


def source_hash(spec: Spec) -> str:
    """SHA-256 over the source of the whole package that holds the spec's code, unimported."""
    return _hash(_sources(spec.module.partition(".")[0])) or "missing"


def code_key(spec: Spec) -> str:
    """For caches: the source hash, and that of the uninstalled modules beside it that it uses."""
    found: dict[str, str] = {}
    waiting = [spec.module.partition(".")[0]]
    while waiting:
        if (name := waiting.pop()) in found:
            continue
        sources = _sources(name)
        found[name] = _hash(sources)
        for relative, path in sources.items():
            beside = path.parents[len(relative.parts)]
            if beside.name not in ("site-packages", "dist-packages"):
                used = {each.decode() for each in _IMPORT.findall(path.read_bytes())}
                waiting += [
                    n for n in used if (beside / n).is_dir() or (beside / f"{n}.py").is_file()
                ]
    return hashlib.sha256(repr((spec.target, sorted(found.items()))).encode()).hexdigest()


def _sources(module: str) -> dict[Path, Path]:
    """The files of a top-level package or module, by their paths within it."""
    found = importlib.util.find_spec(module)
    if found is None:
        return {}
    roots = [Path(folder) for folder in found.submodule_search_locations or []]
    files = {path.relative_to(root): path for root in roots for path in root.rglob("*.py")}
    return files or ({Path(): Path(found.origin)} if found.has_location and found.origin else {})


def _hash(sources: dict[Path, Path]) -> str:
    digest = hashlib.sha256()
    for name, path in sorted(sources.items()):
        digest.update(name.as_posix().encode() + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest() if sources else ""


def check_name(kind: str, name: str) -> str:
    if not NAME.fullmatch(name):
        raise UserError(
            f"{name!r} cannot name a {kind}. Use up to 64 letters, digits, '-' and '_', "
            "starting with a letter or digit."
        )
    return name
