"""The surrogates' error on compositions that they were not fitted on, and three requests.

python scripts/measure_surrogate.py [surrogates|requests] [DATA]
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from markdown_table import table
from sklearn.metrics import r2_score, root_mean_squared_error

import cybercl
from cybercl.data.datasets import open_dataset
from cybercl.results.boards import read_results
from cybercl.scenarios.giveaways import identifying
from cybercl.scenarios.recipe import Recipe
from cybercl.scenarios.source import Source
from cybercl.workers.opening import open_workers
from cybercl_generators.made_to_order import SCORE, SEEDS, STRATEGY, TASKS, Study

UNSEEN, UNSEEN_SEEDS = 50, 2


def surrogates(data: str) -> str:
    """Fitted as the search first fits them."""
    dataset, recipe = open_dataset(data), Recipe(generator="mixtures")
    dropped = identifying(Source(dataset, dataset.parts, recipe), dataset)
    recipe = recipe.model_copy(update={"drop": dropped})
    with open_workers() as workers:
        trials = cybercl.Trials(dataset, recipe, workers)
        study = Study(Source(dataset, dataset.parts, recipe), trials, TASKS)
        shift, forgetting = study.shift_surrogate(), study.forgetting_surrogate()
        unseen = [each for each in study.draw(UNSEEN, TASKS // 2, TASKS) if each not in study.runs]
        study.run(unseen, UNSEEN_SEEDS)
        measured = {
            "overall shift": (shift, study.shifts(unseen)),
            "forgetting": (forgetting, np.array([study.mean(each) for each in unseen])),
        }
    rows = []
    for name, (surrogate, values) in measured.items():
        expected, deviation = surrogate.predict(unseen)
        errors = root_mean_squared_error(values, expected), values.std()
        inside = np.mean(abs(values - expected) <= 1.96 * deviation)
        r2 = r2_score(values, expected)
        rows.append([name, f"{r2:.2f}", *(f"{each:.3f}" for each in errors), f"{inside:.0%}"])
    heads = [f"{len(unseen)} unseen", "R²", "RMS error", "of guessing their mean"]
    return table([*heads, "in the 95% interval"], rows)


def requests(data: str) -> str:
    rows = []
    for wanted in 0.2, 0.5, 0.8:
        with tempfile.TemporaryDirectory() as folder:
            start = time.perf_counter()
            path = cybercl.recipe_to_order("ordered", data, wanted, out=Path(folder))
            seconds = time.perf_counter() - start
            cybercl.run(STRATEGY, path, seeds=2 * SEEDS, out=folder)
            runs = [each for each in read_results(Path(folder)) if each.strategy.name == STRATEGY]
        scores = [each.scores[SCORE] for each in sorted(runs, key=lambda each: each.seed)]
        means = np.mean(scores[:SEEDS]), np.mean(scores[SEEDS:])
        rows.append([wanted, *(f"{each:.2f}" for each in means), f"{seconds:.0f}"])
    return table(["asked", "seeds 0 to 4", "seeds 5 to 9", "search (s)"], rows)


if __name__ == "__main__":
    for part in surrogates, requests:
        if sys.argv[1:2] in ([], [part.__name__]):
            print(part(*sys.argv[2:] or ["cic-ids2018-sample"]), end="\n\n")
