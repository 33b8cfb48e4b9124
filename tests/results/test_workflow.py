"""The last step of verify.yml, with stand-ins for the programs that it calls."""

import os
import subprocess
from pathlib import Path

import pytest
import yaml

WORKFLOW = Path(__file__).parents[2] / ".github" / "workflows" / "verify.yml"
STEPS = yaml.safe_load(WORKFLOW.read_text())["jobs"]["verify"]["steps"]


@pytest.mark.parametrize(("git", "verify"), [(0, 0), (0, 1), (0, 2), (128, 0)])
def test_it_passes_only_if_all_went_well(tmp_path, git, verify):
    programs = {"git": f"printf 'a.json\\0'; exit {git}", "jq": "", "cybercl": f"exit {verify}"}
    for name, body in programs.items():
        Path(name).write_text(f"#!/bin/sh\n{body}\n")
        Path(name).chmod(0o755)
    variables = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "RUNNER_TEMP": str(tmp_path)}
    command = ["bash", "-eo", "pipefail", "-c", STEPS[-1]["run"]]
    assert subprocess.run(command, env=variables, check=False).returncode == git + verify


def test_it_installs_the_reference_versions():
    assert {"constraints": "leaderboard/constraints.txt"} in [step.get("with") for step in STEPS]
