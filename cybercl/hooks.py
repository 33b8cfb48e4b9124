"""The hooks that a plugin may implement, each marked with ``@cybercl.hookimpl``."""

# mypy: disable-error-code="empty-body"

from collections.abc import Iterable
from pathlib import Path

import pluggy

from cybercl.specs import (
    GeneratorSpec,
    MetricSpec,
    ProtocolSpec,
    ReaderSpec,
    ShiftMetricSpec,
    StrategySpec,
)

hookspec = pluggy.HookspecMarker("cybercl")
hookimpl = pluggy.HookimplMarker("cybercl")


@hookspec
def cybercl_readers() -> Iterable[ReaderSpec]:
    """File formats."""


@hookspec
def cybercl_generators() -> Iterable[GeneratorSpec]:
    """Ways of cutting a dataset into tasks or periods."""


@hookspec
def cybercl_protocols() -> Iterable[ProtocolSpec]:
    """What a strategy is shown and when, and what is scored."""


@hookspec
def cybercl_strategies() -> Iterable[StrategySpec]:
    """Continual learners and detectors."""


@hookspec
def cybercl_metrics() -> Iterable[MetricSpec]:
    """Scores of a strategy's predictions."""


@hookspec
def cybercl_shift_metrics() -> Iterable[ShiftMetricSpec]:
    """Measures of how tasks differ."""


@hookspec
def cybercl_benchmarks() -> Iterable[Path]:
    """Folders with cards in ``datasets/``, recipes in ``scenarios/`` and suites in ``suites/``."""
