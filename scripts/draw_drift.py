"""Draws the README's picture from a folder of results: python scripts/draw_drift.py RESULTS"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from cybercl.results.boards import read_results

LINES = [
    ("kernel-memory", {}, "kernel-memory, 50 labels a month", "#0b6bcb"),
    ("linear-svm", {}, "linear-svm, 50 labels a month", "#c2691b"),
    ("linear-svm", {"calibrated": True, "update": False}, "linear-svm, never updated", "#666666"),
]

[folder] = Path(sys.argv[1], "runs").glob("android-50.*")
results = read_results(folder)
figure = Figure(figsize=(9, 3), layout="constrained")
axes = figure.subplots()
for name, changed, label, colour in LINES:
    runs = [r for r in results if (r.strategy.name, r.strategy.changed) == (name, changed)]
    months = np.array([runs[0].scenario.tasks[t] for t in runs[0].tally.tested], "datetime64[M]")
    axes.plot(months, np.mean([run.cells["f1"] for run in runs], axis=0), label=label, color=colour)
axes.set(ylabel="F1, mean of five seeds", ylim=(0, 1), title="Android malware, trained on 2012")
axes.spines[["top", "right"]].set_visible(False)
axes.legend(frameon=False, loc="lower left")
figure.savefig(Path(__file__).parents[1] / "docs" / "drift.png", dpi=130)
