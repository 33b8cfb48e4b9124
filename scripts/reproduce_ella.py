"""The section of docs/reproduction.md on B-ELLA, and on the ELLA paper that it builds on.

Alone, it prints the section: python scripts/reproduce_ella.py [landminedata.mat]
"""

import math
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import stats
from scipy.io import loadmat
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

import cybercl
from cybercl_ella.strategies import Ella, Stl

SPLITS = 10
METRICS = "detection_rate", "false_positive_rate", "balanced_accuracy"
TABLE_1 = {
    "b-ella": (0.809, 0.017, 0.896),
    "b-stl": (0.745, 0.034, 0.856),
    "ella": (0.250, 0.000, 0.625),
    "stl": (0.002, 0.000, 0.501),
}
SETTINGS = {"k": 2, "mu": math.exp(-12), "lam": math.exp(-10), "ridge": math.exp(-5)}
"""Pinned, since the strategies' defaults are tuned on other data."""
PUBLISHED_AUC = {"ella": 0.778, "stl": 0.764}


def botnet_scores() -> dict[str, dict[str, float]]:
    """Each strategy's leaderboard row on the real captures."""
    with tempfile.TemporaryDirectory() as out:
        board = cybercl.run(
            list(TABLE_1), "botnet-2", data="ctu-13", seeds=SPLITS, set=SETTINGS, out=out
        )
    return {row["strategy"]: row for row in board.to_dict("records")}


def landmine_auc(path: Path) -> dict[str, list[float]]:
    """Each method's mean AUC over the 29 fields, for each split and order of the fields."""
    data = loadmat(path)
    fields = [
        (x, y.ravel().astype(int))
        for x, y in zip(data["feature"][0], data["label"][0], strict=True)
    ]
    scores: dict[str, list[float]] = {"ella": [], "stl": []}
    for seed in range(SPLITS):
        order = np.random.default_rng(seed).permutation(len(fields))
        halves = [
            train_test_split(x.astype(np.float32), y, test_size=0.5, stratify=y, random_state=seed)
            for x, y in (fields[index] for index in order)
        ]
        setup = cybercl.Setup(n_features=fields[0][0].shape[1], n_classes=2, seed=seed)
        learners = {
            "ella": Ella(setup, base="logistic", **SETTINGS),
            "stl": Stl(setup, base="logistic", ridge=SETTINGS["ridge"]),
        }
        for name, learner in learners.items():
            for index, (x, _, y, _) in enumerate(halves):
                learner.learn(cybercl.Task(index, x, y))
            areas = [
                roc_auc_score(y, learner.predict(x, index)[:, 1])
                for index, (_, x, _, y) in enumerate(halves)
            ]
            scores[name].append(float(np.mean(areas)))
    return scores


def botnet_part(scores: dict[str, dict[str, float]]) -> str:
    table = [
        "| Strategy | Detection | Paper | False positives | Paper | Balanced accuracy | Paper |",
        "|---|---|---|---|---|---|---|",
    ]
    for name, published in TABLE_1.items():
        row = scores[name]
        cells = [
            f"{row[metric]:.3f} ({row[f'{metric}_low']:.3f} to {row[f'{metric}_high']:.3f}) "
            f"| {figure:.3f}"
            for metric, figure in zip(METRICS, published, strict=True)
        ]
        table.append(f"| `{name}` | {' | '.join(cells)} |")
    test = cybercl.load_scenario("botnet-2", data="ctu-13").test
    bots = " and ".join(str(task.y.sum()) for task in test)
    lines = "\n".join(table)
    return f"""\
Table 1 of Kozik, Choraś and Keller, beside `botnet-2` on the real CTU-13 captures. Ours are means
with 95% intervals over {SPLITS} seeds, each with its own even, stratified split. The strategies run
with a linear base learner, k = 2, μ = e⁻¹², λ = e⁻¹⁰ and a ridge of e⁻⁵, not with their
[tuned defaults](tuning.md#the-built-in-defaults).

{lines}

- **The data differ.** We use 2 captures of the 13, and the paper averages ten unnamed tasks.
- With two tasks and k = 2, each task has a column of the basis to itself, and ELLA is single-task
  learning. These captures can show what balancing does, but not the paper's gain from transfer
  (`b-ella` over `b-stl`, `ella` over `stl`).
- The two tasks have only {bots} botnet test rows, hence the wide interval on detection. Their hosts
  are in training too, so this measures recognising a known host, not finding a new one.
- The paper gives no settings or scaling, and what it calls accuracy is balanced accuracy.
"""


def landmine_part(path: Path | None) -> str:
    if path is None:
        return "Not measured here: the landmine data (`landminedata.mat`) was not given.\n"
    scores = landmine_auc(path)
    gain = np.subtract(scores["ella"], scores["stl"])
    published = PUBLISHED_AUC["ella"] - PUBLISHED_AUC["stl"]
    return f"""\
Transfer needs more tasks than columns, so it is checked on the data of the ELLA paper (Ruvolo and
Eaton 2013): 29 minefields, from the authors' repository `paulruvolo/ELLA`. The base learner is
logistic, with the settings above, and each seed also has its own order of the fields.

| Strategy | Mean AUC (95% interval) | Paper |
|---|---|---|
| `ella` | {_interval(scores["ella"])} | {PUBLISHED_AUC["ella"]:.3f} |
| `stl` | {_interval(scores["stl"])} | {PUBLISHED_AUC["stl"]:.3f} |
| Gain, paired by seed | {_interval(list(gain))} | {published:.3f} |

`ella` is ahead on {np.count_nonzero(gain > 0)} of the {SPLITS} splits.
"""


def _interval(values: list[float]) -> str:
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    return f"{np.mean(values):.3f} ({low:.3f} to {high:.3f})"


def section(landmine: Path | None) -> str:
    return (
        f"## B-ELLA on CTU-13\n\n{botnet_part(botnet_scores())}\n"
        f"### Transfer on the landmine data\n\n{landmine_part(landmine)}"
    )


if __name__ == "__main__":
    print(section(Path(sys.argv[1]) if sys.argv[1:] else None))
