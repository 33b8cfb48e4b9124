"""The Android stream beside Chen, Ding and Wagner's figures."""

from pathlib import Path

import cybercl

BUDGETS = (25, 50, 100, 200, 400)
PUBLISHED = {
    "their contrastive learner": (None, 89.23, 90.42, 92.72, 93.50),
    "their MLP, least confident first": (None, 83.84, 86.03, 86.97, 89.25),
}
NEVER_UPDATED = 68.90
OURS = {
    "our MLP, least confident first": ("cumulative", {"epochs": 1}, 2, BUDGETS[1:]),
    "`linear-svm`": ("linear-svm", {}, 5, BUDGETS),
    "`kernel-memory`": ("kernel-memory", {}, 5, BUDGETS[:3]),
}


def f1(out: Path, strategy: str, settings: dict, seeds: int, budget: int) -> float:
    table = cybercl.run(strategy, f"android-{budget}", set=settings, seeds=seeds, out=out)
    return 100 * table.set_index("strategy").loc[strategy, "f1"]


def section(out: Path) -> str:
    rows = dict(PUBLISHED)
    for title, (*entry, budgets) in OURS.items():
        rows[title] = [f1(out, *entry, budget) if budget in budgets else None for budget in BUDGETS]
    frozen = f1(out, "linear-svm", {"calibrated": True, "update": False}, 5, 50)
    lines = [f"| labels a month | {' | '.join(map(str, BUDGETS))} |", "|---" + "|--:" * 5 + "|"]
    for title, scores in rows.items():
        cells = [f"{score:.2f}" if score else "" for score in scores]
        lines.append(f"| {title} | {' | '.join(cells)} |")
    table = "\n".join(lines)
    return f"""\
## The Android stream

Mean F1, in percent, over the 66 months from July 2013, as in Chen, Ding and Wagner (USENIX Security
2023). Their figures are means of their published monthly results. Their linear SVM, calibrated and
never updated, has {NEVER_UPDATED:.2f}, and ours has {frozen:.2f}.

{table}

Our MLP is `cumulative` with one pass over all labels each month, at two seeds. The rest have five.
Ours all choose among distinct rows, and our MLP beats theirs too, so not all of the gap is the
method's. Their learner is also told each labelled app's family, and
[`kernel-memory`](strategies.md#kernel-memory) is not blind to these months.
"""
