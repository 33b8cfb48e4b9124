"""Writes a new plugin's package."""

import importlib.util
import re
import shutil
from importlib.resources import files
from pathlib import Path
from string import Template

from cybercl import registry
from cybercl.authoring.origin import install_address
from cybercl.errors import UserError
from cybercl.progress import note
from cybercl.specs import StrategySpec
from cybercl.storage import write_text

# The method's template, its summary and what it imports.
_NUMPY = "numpy_method.py", "Picks the nearest of each task's class means", '"numpy"'
_AVALANCHE = "avalanche_method.py", "Anchors the weights to the last task's", '"avalanche-lib"'


def new_plugin(name: str, avalanche: bool = False) -> Path:
    """Writes ``./name``, an installable package with one working strategy of that name."""
    registry.check_name("strategy", name)
    folder = Path(name)
    words = re.findall(r"[A-Za-z0-9]+", name)
    # The prefix keeps a strategy called, say, "random" from hiding another module.
    module = "_".join(["cybercl", *words]).lower()
    if folder.exists() or folder.is_symlink():
        raise UserError(f"./{name} already exists. Choose another name, or move it away.")
    if any(spec.name == name for spec in registry.specs(StrategySpec)):
        raise UserError(f"A strategy called {name!r} is already installed. Choose another name.")
    if importlib.util.find_spec(module):
        raise UserError(f"A package called {module} is already installed. Choose another name.")

    method, summary, dependencies = _AVALANCHE if avalanche else _NUMPY
    values = {
        "name": name,
        "module": module,
        "distribution": module.replace("_", "-"),
        "summary": summary,
        "dependencies": dependencies,
        "source": install_address(),
    }
    templates = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        ".gitignore": "gitignore",
        ".github/workflows/test.yml": "workflow.yml",
        ".github/requirements.txt": "requirements",
        f"{module}/__init__.py": "hooks.py",
        f"{module}/method.py": method,
        "tests/test_method.py": "test_method.py",
    }
    folder.mkdir()
    try:
        for path, template in templates.items():
            source = files("cybercl.authoring") / "templates" / f"{template}.txt"
            write_text(folder / path, Template(source.read_text("utf-8")).safe_substitute(values))
    except OSError:
        shutil.rmtree(folder)  # Half a package would stand in the way of a second try.
        raise
    if not values["source"].startswith(("https:", "git+https:")):
        note(f"For GitHub's workflow, put cybercl's git URL in {folder}/.github/requirements.txt.")
    return folder
