import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def _finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    command = [sys.executable, "-c", "from cybercl.cli.main import main; main()", "run"]
    environment = os.environ | {"CYBERCL_HOME": str(folder / "home")}
    subprocess.run(
        [*command, "--strategy", "stump,stl", "--scenario", "infil-8"],
        cwd=folder,
        env=environment,
        check=True,
    )
    submit = [*command[:-1], "submit", "--author", "A", "--to", "warm"]
    subprocess.run(submit, cwd=folder, env=environment, check=True)
    return folder


@pytest.fixture
def finished(_finished, home):
    """Five seeds of stump, stl and constant on the demo's infil-8, in ./results."""
    shutil.copytree(_finished / "results" / "runs", Path("results", "runs"))
    shutil.copytree(_finished / "home", home)  # It remembers that they passed their checks.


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
