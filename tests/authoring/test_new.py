import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest

import cybercl
from cybercl.authoring import origin


@pytest.mark.parametrize("flags", [[], ["--avalanche"]], ids=["numpy", "avalanche"])
def test_the_new_package_installs_and_passes_its_own_tests(cli, tmp_path, flags):
    assert "pip install -e ./My-2nd" in cli("plugin", "new", "My-2nd", *flags).stdout
    site = tmp_path / "site"
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    install = [sys.executable, "-m", "pip", "install", *offline, "--target", site, "./My-2nd"]
    subprocess.run(install, check=True, capture_output=True)
    tests = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "My-2nd/tests"],
        env={**os.environ, "PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
    )
    assert f"{len(cybercl.CHECKS) + 1} passed" in tests.stdout, tests.stdout


def test_the_new_package_asks_no_index_for_cybercl(cli):
    cli("plugin", "new", "random")
    project = tomllib.loads(Path("random/pyproject.toml").read_text())["project"]
    assert project["dependencies"] == ["numpy"]
    assert project["entry-points"]["cybercl"] == {"cybercl_random": "cybercl_random"}
    assert "cybercl plugin check random" in Path("random/README.md").read_text()


GIT = "https://example.org/lab/cybercl.git"


@pytest.mark.parametrize(
    ("record", "remote", "address"),
    [
        ({"url": GIT, "vcs_info": {"commit_id": "abc123"}}, None, f"git+{GIT}@abc123"),
        ({"dir_info": {}}, "git@example.org:lab/cybercl.git", f"git+{GIT}"),
        ({"dir_info": {}}, "ssh://git@example.org:22/lab/cybercl.git", f"git+{GIT}"),
        ({"dir_info": {}}, "https://me:token@example.org/lab/cybercl.git", f"git+{GIT}"),
        ({"url": "https://example.org/c.whl?token=1"}, None, "https://example.org/c.whl"),
        ({"url": "file:///wheels/c.whl"}, None, "file:///wheels/c.whl"),
    ],
)
def test_the_workflow_needs_no_repository_variable(cli, monkeypatch, record, remote, address):
    if remote:
        subprocess.run(["git", "init", "-q", "a clone"], check=True)
        subprocess.run(["git", "-C", "a clone", "remote", "add", "origin", remote], check=True)
    text = json.dumps({"url": Path("a clone").absolute().as_uri()} | record)
    monkeypatch.setattr(origin, "distribution", lambda _: SimpleNamespace(read_text=lambda _: text))
    told = cli("plugin", "new", "mine").stderr
    assert f"\ncybercl @ {address}\n" in Path("mine/.github/requirements.txt").read_text()
    assert ("requirements.txt" in told) == address.startswith("file:")
    workflow = Path("mine/.github/workflows/test.yml").read_text()
    assert "-r .github/requirements.txt" in workflow and "${{" not in workflow


def test_an_existing_folder_is_left_alone(cli):
    Path("mine").mkdir()
    Path("mine/README.md").write_text("my notes")
    assert "already exists" in cli("plugin", "new", "mine", status=2).stderr
    assert [path.read_text() for path in Path("mine").iterdir()] == ["my notes"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("../up", "cannot name"),
        ('a"b', "cannot name"),
        ("trees", "strategy called 'trees' is already installed"),
        ("metrics", "cybercl_metrics is already installed"),
    ],
)
def test_a_name_that_would_do_harm_is_refused(cli, tmp_path, name, cause):
    assert cause in cli("plugin", "new", name, status=2).stderr
    assert not (tmp_path / name).exists()
