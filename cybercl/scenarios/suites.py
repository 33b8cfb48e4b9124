"""Suites: named sets of boards, each a TOML file in a plugin's ``suites`` folder."""

from pydantic import Field

from cybercl import registry
from cybercl.errors import UserError
from cybercl.scenarios.recipe import find_recipe
from cybercl.storage import Model


class Suite(Model):
    name: str
    summary: str = ""
    held_out: bool = False
    """No default is tuned on its boards."""
    overall: bool = False
    """Its table is the leaderboard's overall one."""
    boards: dict[str, str] = Field(min_length=1)
    """Each scenario's dataset."""


def suites() -> dict[str, Suite]:
    found: dict[str, Suite] = {}
    for folder in registry.benchmark_folders():
        for path in sorted((folder / "suites").glob("*.toml")):
            if path.stem in found:
                raise UserError(f"Two plugins claim the suite {path.stem!r}. One is {path}.")
            found[path.stem] = Suite.from_toml(path, "suite", name=path.stem)
    return found


def find_suite(name: str) -> Suite:
    known = suites()
    if name not in known:
        raise UserError.unknown("suite", name, known)
    return known[name]


def missing_data(suite: Suite) -> str:
    """The command that gets what the suite lacks on this machine. Empty if it lacks nothing."""
    whole, commands = [], []
    for scenario, data in suite.boards.items():
        file = find_recipe(scenario)
        if file.has_data(data):
            continue
        command = file.how_to_get(data)
        if command == f"cybercl data fetch {data}":
            whole.append(data)
        else:
            commands.append(command)
    if whole:
        commands.insert(0, f"cybercl data fetch {' '.join(dict.fromkeys(whole))}")
    return " && ".join(dict.fromkeys(commands))
