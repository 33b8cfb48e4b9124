"""The Android stream beside Chen, Ding and Wagner's figures."""

from pathlib import Path

from markdown_table import table

from cybercl.api.selection import chosen_strategies
from cybercl.results.rows import rows_from
from cybercl.running.entries import resolve_entries
from cybercl.running.grid import raise_failures, run_grid
from cybercl.scenarios.loading import open_scenario
from cybercl.workers.opening import open_workers

BUDGETS = (25, 50, 100, 200, 400)
PUBLISHED = {
    "their contrastive learner": (None, 89.23, 90.42, 92.72, 93.50),
    "their MLP, least confident first": (None, 83.84, 86.03, 86.97, 89.25),
}
NEVER_UPDATED = 68.90
OURS = {
    "our MLP, least confident first": ("cumulative", {"epochs": 1}, 2, BUDGETS[1:]),
    "`linear-svm`": ("linear-svm", {}, 5, BUDGETS),
    "`kernel-memory`": ("kernel-memory", {}, 5, BUDGETS),
}


def f1(out: Path, strategy: str, settings: dict, seeds: int, budget: int) -> float:
    """Not by ``cybercl.run``, which would build the site of all the reference runs each time."""
    lock = open_scenario(f"android-{budget}", None)
    with open_workers() as workers:
        entries, failures = resolve_entries(chosen_strategies(strategy), settings, workers)
        grid = run_grid([lock], entries, workers, out, seeds=seeds)
    raise_failures(failures | grid.failures)
    return 100 * rows_from(grid.results)[0].metrics["f1"].mean


def section(out: Path) -> str:
    rows = dict(PUBLISHED)
    for title, (*entry, budgets) in OURS.items():
        rows[title] = [f1(out, *entry, budget) if budget in budgets else None for budget in BUDGETS]
    frozen = f1(out, "linear-svm", {"calibrated": True, "update": False}, 5, 50)
    lines = [
        [title, *(f"{score:.2f}" if score else "" for score in scores)]
        for title, scores in rows.items()
    ]
    return f"""\
## The Android stream

Mean F1, in percent, over the 66 months from July 2013, as in Chen, Ding and Wagner (USENIX Security
2023). Their figures are means of their published monthly results. Their linear SVM, calibrated and
never updated, has {NEVER_UPDATED:.2f}, and ours has {frozen:.2f}.

{table(["labels a month", *map(str, BUDGETS)], lines)}

Our MLP is `cumulative` with one pass over all labels each month, at two seeds. The rest have five.
Ours all choose among distinct rows, and our MLP beats theirs too, so not all of the gap is the
method's. Their learner is also told each labelled app's family, and
[`kernel-memory`](strategies.md#kernel-memory) is not blind to these months.
"""
