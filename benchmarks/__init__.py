"""Announces this folder of dataset cards, recipes and locks."""

from collections.abc import Iterator
from pathlib import Path

import cybercl


@cybercl.hookimpl
def cybercl_benchmarks() -> Iterator[Path]:
    yield Path(__file__).parent
