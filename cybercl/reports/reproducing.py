"""The shell commands that make an entry's numbers again, from a fresh machine."""

import json
import os
import re
import shlex
from collections.abc import Mapping
from typing import Any

from cybercl.progress import note
from cybercl.registry import ENGINE
from cybercl.reports.background import Background
from cybercl.results.rows import Row

REPOSITORY = "CYBERCL_REPOSITORY"


def repository() -> str:
    """The address of the repository that the site belongs to. Empty if it is not set."""
    address = os.environ.get(REPOSITORY, "").rstrip("/").removesuffix(".git")
    if address and not re.fullmatch(r"https?://[\w.:-]+(/[\w.~%-]+)+", address):
        note(f"{REPOSITORY} is ignored: it must be like https://HOST/OWNER/NAME, with no password.")
        return ""
    return address


def installing(address: str, *, reference: bool = False) -> list[str]:
    """With ``reference``, the libraries are those that the maintainers verify with."""
    clone = [f"git clone {address} cybercl && cd cybercl"] if address else []
    pip = "pip install -c leaderboard/constraints.txt ." if reference else "pip install ."
    return [*clone, "python3 -m venv .venv && . .venv/bin/activate", pip]


def commands(row: Row, about: Background, address: str) -> list[str]:
    """Empty for an entry that no installed package holds."""
    scenario, strategy, credit = row.scenario, row.strategy, row.credit
    if not strategy.package:
        return []
    lines = installing(address, reference=credit is not None)
    if about.plugin:
        lines.append(shlex.join(["pip", "install", about.plugin]))
    if strategy.package != ENGINE:
        wanted = credit.requirement if credit else f"{strategy.package}=={strategy.version}"
        lines.append(shlex.join(["pip", "install", wanted]))
    lines += about.fetching
    run = ["cybercl", "run", "--strategy", strategy.name, "--scenario", about.recipe]
    run += ["--data", scenario.data, "--seeds", str(max(row.seeds) + 1)]
    if scenario.orders:
        run += ["--orders", str(scenario.orders)]
    for setting in settings(strategy.changed):
        run += ["--set", setting]
    lines.append(shlex.join(run))
    if credit and about.shipped:
        file = f"leaderboard/submissions/{credit.file}"
        lines.append(shlex.join(["cybercl", "verify", file, "--runs", "results"]))
    return lines


def settings(values: Mapping[str, Any]) -> list[str]:
    return [f"{key}={json.dumps(value)}" for key, value in values.items()]
