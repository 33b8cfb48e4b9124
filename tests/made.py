"""Small datasets, recipes and installed plugins, made at test time."""

import sys
import textwrap
import time
from pathlib import Path

import numpy as np
import polars as pl
import psutil

import cybercl
from cybercl.running.result import Result

CYBERCL = str(Path(sys.executable).with_name("cybercl"))
BY_LABEL = 'generator = "groups"\nsettings.by = "label"\n'
"""A recipe's lines for one task for each attack."""
BRIEFLY = {"epochs": 1, "steps": 2, "min_steps": 5, "trees": 4, "rounds": 4, "memory": 100}
"""Settings that make the built-ins repeat each step only a few times, and soon fill a memory."""


def blobs(rows=None, centres=3, seed=0):
    """Each attack is ``centres`` tight, far-apart blobs."""
    rng = np.random.default_rng(seed)
    frames = []
    for index, (label, n) in enumerate(
        (rows or {"normal": 900, "scan": 450, "flood": 300}).items()
    ):
        blob = rng.integers(centres if index else 1, size=n)
        x = rng.normal(size=(n, 3)) + 100 * np.eye(3)[blob % 3] * (1 + blob[:, None] // 3)
        columns = dict(zip("abc", x.T, strict=True)) | {"d": rng.normal(30 * index, 1, n)}
        frames.append(pl.DataFrame(columns).with_columns(kind=pl.lit(label)))
    return pl.concat(frames).sample(fraction=1, shuffle=True, seed=seed)


def dataset(frame, name="ours", **options):
    frame.write_csv(f"{name}.csv")
    return cybercl.import_data(name, [f"{name}.csv"], label="kind", benign="normal", **options)


def recipe(text, name="mine", data="ours"):
    path = Path(f"{name}.toml")
    path.write_text(f'data = ["{data}"]\n' + textwrap.dedent(text))
    return path


def install(folder, name, hooks, code=""):
    """A plugin package with its entry point, found by a process that has ``folder`` on its path."""
    package = Path(folder, name)
    package.mkdir(parents=True, exist_ok=True)
    (package / "__init__.py").write_text("import cybercl\n" + textwrap.dedent(hooks))
    (package / "code.py").write_text(textwrap.dedent(code))
    register(folder, name)
    return package


def register(folder, module):
    """Leaves what pip would for a module with an entry point."""
    info = Path(folder, f"{module}-1.0.dist-info")
    info.mkdir(exist_ok=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[cybercl]\n{module} = {module}\n")


def scores(out="results"):
    """Every stored run's scores, by strategy and seed."""
    results = [Result.read(path) for path in Path(out, "runs").rglob("*.json")]
    return {(result.strategy.name, result.seed): result.scores for result in results}


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)


def positions(scenario, side):
    """For each task, where its rows on one side are in the store."""
    return [scenario.rows(task, side).positions for task in range(len(scenario))]
