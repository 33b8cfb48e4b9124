"""Re-runs submissions with their plugin installed in a throw-away environment.

It keeps the user's environment clean. It is no barrier: the plugin runs with the user's rights.
"""

import importlib.util
import os
import subprocess
import sys
import sysconfig
import tempfile
import venv
from collections.abc import Sequence
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from cybercl.progress import note
from cybercl.registry import ENGINE
from cybercl.submissions.inspection import Case, Verdict
from cybercl.version import VERSION


def rerun_installed(
    requirement: str, cases: Sequence[Case], options: Sequence[str]
) -> dict[Case, Verdict]:
    note(f"Installing {requirement} in a throw-away environment")
    with tempfile.TemporaryDirectory(prefix="cybercl-") as scratch:
        python = _environment(Path(scratch))
        # The pin is met by the cybercl that is here, so pip never looks for one on an index.
        constraints = Path(scratch, "constraints.txt")
        constraints.write_text(f"{ENGINE}=={VERSION}\n")
        pip = ["-m", "pip", "install", "--no-input", "--disable-pip-version-check", "-q"]
        # The first takes the published plugin even if the user has a copy. The second, its needs.
        for flags in (["--ignore-installed", "--no-deps"], ["-c", str(constraints)]):
            done = _call(python, [*pip, *flags, requirement], stderr=subprocess.STDOUT)
            if done.returncode:
                last = " ".join(done.stdout.strip().splitlines()[-2:])
                return {c: c.verdict("failed", f"pip could not install it. {last}") for c in cases}
        program = ["-c", "from cybercl.cli.main import main; main()"]
        files = [str(case.path) for case in cases]
        done = _call(python, [*program, "verify", "--json", *options, "--", *files])
    try:
        found = {v.file: v for v in TypeAdapter(list[Verdict]).validate_json(done.stdout)}
    except ValidationError:
        found = {}
    silent = "The re-run ended without a verdict."
    return {case: found.get(str(case.path)) or case.verdict("failed", silent) for case in cases}


def _environment(folder: Path) -> Path:
    """A virtual environment that sees this one's packages, behind its own."""
    venv.create(folder, symlinks=True, with_pip=importlib.util.find_spec("pip") is None)
    paths = sysconfig.get_paths("venv", {"base": str(folder), "platbase": str(folder)})
    ours = [path for path in sys.path if path and Path(path).is_dir()]
    Path(paths["purelib"], "outer.pth").write_text(
        f"import site; list(map(site.addsitedir, {ours!a}))\n"
    )
    return Path(paths["scripts"], "python")


def _call(
    python: Path, words: Sequence[str], stderr: int | None = None
) -> "subprocess.CompletedProcess[str]":
    # These would put other packages first, or send pip's files out of the environment.
    aside = ("PYTHONPATH", "PIP_TARGET", "PIP_PREFIX", "PIP_USER", "PIP_ROOT")
    return subprocess.run(
        [python, "-P", *words],
        env={name: value for name, value in os.environ.items() if name not in aside},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=stderr,
        text=True,
        errors="replace",
        check=False,
    )
