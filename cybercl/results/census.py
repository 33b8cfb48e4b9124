"""What a board's health needs to know about its rows. It is stored beside the results."""

from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar

from pydantic import Field

from cybercl.errors import UserError
from cybercl.progress import note
from cybercl.scenarios.lock import ScenarioInfo
from cybercl.storage import Stored


class Census(Stored):
    """Of seed 0."""

    noun: ClassVar[str] = "census of a board's rows"

    fingerprint: str
    distinct_attacks: int = Field(ge=0)
    """Distinct vectors among the attacks that are scored."""
    near_twins: float | None = Field(ge=0, le=1)
    """The share of those attacks that have a near twin among the attacks to be learnt from."""
    redraws: bool
    """Seeds differ in which rows are scored."""

    def keep(self, path: Path) -> None:
        """Replaces nothing but a sound census."""
        if not path.exists() or Census.cached(path) not in (None, self):
            self.write(path)


def census_path(folder: Path, scenario: ScenarioInfo) -> Path:
    return folder / "census" / f"{scenario.name}.{scenario.data}.{scenario.fingerprint[:12]}.json"


def read_census(scenario: ScenarioInfo, folders: Iterable[Path]) -> Census | None:
    for path in (census_path(folder, scenario) for folder in folders):
        try:
            census = Census.read(path) if path.is_file() else None
        except UserError as error:
            note(f"Skipped a census. {error}")
            continue
        if census and census.fingerprint == scenario.fingerprint:
            return census
    return None
