"""Finds plugins through the ``cybercl`` entry-point group."""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import Distribution, entry_points
from pathlib import Path
from typing import Any, TypeVar, get_args, get_type_hints

import pluggy

from cybercl import hooks
from cybercl.errors import UserError
from cybercl.specs import Spec

S = TypeVar("S", bound=Spec)

ENGINE = "cybercl"
"""The distribution that holds the engine and the built-in plugins."""
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
"""What a strategy, scenario or dataset may be called. Such a name is safe in a path."""


@dataclass(frozen=True)
class Offer:
    """One thing that a hook yielded, and the installed package that it came from."""

    item: Any
    package: Distribution


def _ask(plugin: object) -> Iterable[Any]:
    manager = pluggy.PluginManager("cybercl")
    manager.add_hookspecs(hooks)
    known = list(vars(manager.hook))
    manager.register(plugin)
    for caller in manager.get_hookcallers(plugin) or []:
        if caller.name not in known:
            raise UserError.unknown("hook", caller.name, known)
        [kind] = get_args(get_type_hints(getattr(hooks, caller.name))["return"])
        for item in (item for items in caller() for item in items):
            if not isinstance(item, kind):
                raise TypeError(f"{caller.name} must yield {kind.__name__}")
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
    """Folders that hold recipes, cards and suites."""
    return [offer.item for offer in offers() if isinstance(offer.item, Path)]


def check_name(kind: str, name: str) -> str:
    if not NAME.fullmatch(name):
        raise UserError(
            f"{name!r} cannot name a {kind}. Use up to 64 letters, digits, '-' and '_', "
            "starting with a letter or digit."
        )
    return name
