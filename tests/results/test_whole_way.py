"""A third party's way, with a really installed package and no network."""

import json
import os
import subprocess
import sys
from pathlib import Path

PROGRAM = ["-c", "from cybercl.cli.main import main; main()"]


def python(*words, status=0, **variables):
    offline = {"PIP_NO_INDEX": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1", "COLUMNS": "200"}
    done = subprocess.run(
        [sys.executable, "-P", *map(str, words)],
        env=os.environ | offline | variables,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_from_nothing_to_the_site(tmp_path, edit):
    private = tmp_path / "packages"

    def author(*words, status=0):
        return python(*PROGRAM, *words, status=status, PYTHONPATH=str(private))

    def maintainer(*words, status=0):
        return python(*PROGRAM, *words, status=status, PIP_FIND_LINKS=str(tmp_path / "wheels"))

    author("plugin", "new", "near")
    # Many will name cybercl as a dependency, and pip must then be content with this one.
    project = Path("near", "pyproject.toml")
    project.write_text(
        project.read_text().replace("dependencies = [", 'dependencies = ["cybercl", ')
    )
    python("-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "-w", "wheels", "./near")
    python("-m", "pip", "install", "--no-deps", "--target", private, *Path("wheels").iterdir())
    assert "near" in author("list", "strategies")
    author("plugin", "check", "near")
    author("run", "--strategy", "near", "--scenario", "infil-8")
    assert "--requirement" in author("submit", "--strategy", "near", "--author", "A. Author")
    path = Path("leaderboard", "submissions", "infil-8.cic-demo", "near.json")
    assert json.loads(path.read_text())["requirement"] == "cybercl-near==0.1.0"
    assert str(tmp_path) not in path.read_text()
    assert author("verify", path).startswith("exact")

    assert "--install" in maintainer("verify", path, status=2)
    assert maintainer("verify", path, "--install", "--record").startswith("exact")
    assert "cybercl-near" not in python("-m", "pip", "list").replace("_", "-")
    maintainer("leaderboard", "leaderboard", "--out", "site")
    [page] = Path("site", "pages").glob("infil-8.*.near.*.html")
    assert "✓ verified" in page.read_text() and "A. Author" in page.read_text()

    honest = path.read_text()
    edit(path, "runs", "scores", "mcc", 0, to=0.99)
    assert "the counts give" in author("verify", path, status=1)
    path.write_text(honest)

    method = private / "cybercl_near" / "method.py"
    method.write_text(method.read_text() + "# Edited.\n")
    assert "source hash" in author("verify", path, status=1)
    assert "Run it again" in author("submit", "--strategy=near", "--author=A. Author", status=2)

    (private / "cybercl_near" / "__init__.py").write_text("raise ImportError('broken')")
    for words in (
        ["list"],
        ["run", "--strategy", "constant", "--scenario", "infil-8"],
        ["submit", "--strategy", "constant", "--author", "B"],
        ["verify", path.with_name("constant.json")],
        ["leaderboard", "leaderboard"],
    ):
        assert "broken plugin" in author(*words)
