"""Draws the README's picture from the committed submissions: python scripts/draw_forgetting.py"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from cybercl.running.scoring import from_counts
from cybercl.score_names import metric_specs
from cybercl.submissions.submission import Submission

ROOT = Path(__file__).parents[1]
BOARD = ROOT / "leaderboard" / "submissions" / "all-20.cic-ids2018-sample"
TICKS = [1, 5, 10, 15, 20]

figure = Figure(figsize=(10, 3), layout="constrained")
panels = figure.subplots(1, 4, sharey=True)
for axes, name in zip(panels, ["naive", "ewc", "balanced-replay", "analytic"], strict=True):
    submission = Submission.read(BOARD / f"{name}.json")
    tallies = [run.tally for run in submission.results()]
    mcc = np.mean([t.as_matrix(from_counts(t, metric_specs())[0]["mcc"]) for t in tallies], 0)
    seen = np.where(np.tri(len(mcc)), mcc, np.nan)
    image = axes.imshow(seen, vmin=0, vmax=1, extent=(0.5, 20.5, 20.5, 0.5))
    axes.set(title=name, xlabel="tested on task", xticks=TICKS, yticks=TICKS)
    axes.spines[:].set_visible(False)
panels[0].set_ylabel("trained up to task")
figure.colorbar(image, ax=panels, label="MCC, mean of five seeds", shrink=0.8, extend="min")
figure.suptitle(submission.scenario.title)
figure.savefig(ROOT / "docs" / "forgetting.png", dpi=130)
