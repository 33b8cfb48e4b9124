import json
import shutil
from pathlib import Path

import pytest


@pytest.fixture
def finished(once, cli, home):
    """Five seeds of stump, stl and constant on the demo's infil-8, in ./results."""

    def make():
        cli("run", "--strategy", "stump,stl", "--scenario", "infil-8")
        cli("submit", "--author", "A")

    made = once("finished", make)
    shutil.copytree(made / "results" / "runs", Path("results", "runs"))
    shutil.copytree(made / "home", home)  # It remembers that they passed their checks.


@pytest.fixture
def submitted(finished, cli):
    cli("submit", "--strategy", "stump", "--author", "A. Author")
    return Path("leaderboard", "submissions", "infil-8.cic-demo", "stump.json")


@pytest.fixture
def edit():
    """Changes a submission as a text editor could."""

    def change(path, *keys, to):
        node = whole = json.loads(path.read_text())
        for key in keys[:-1]:
            node = node[key]
        node[keys[-1]] = to(node[keys[-1]]) if callable(to) else to
        path.write_text(json.dumps(whole))

    return change
