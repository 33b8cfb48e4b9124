"""`linear-svm` as a whole command, beside a bare scikit-learn script that does the same.

    python perf/linear_svm.py FOLDER [BUDGET]

FOLDER holds the files of android-apigraph, which must also be in the store. The script is given
its rows as sparse files, and making those is not timed.
"""

import json
import sys
import tempfile
from pathlib import Path

from timing import CYBERCL, apart, launch, table

TUNING_MONTHS = 6


def save_sparse(folder, scratch):
    import numpy as np
    from scipy import sparse

    for number, path in enumerate(sorted(Path(folder).glob("*_selected.npz"))):
        with np.load(path) as month:
            x = sparse.csr_array(month["X_train"]).astype(float)
            sparse.save_npz(scratch / f"{number:02}.npz", x, compressed=False)
            np.save(scratch / f"{number:02}.npy", month["y_train"] > 0)


def bare(scratch, budget):
    """Each month: predict, label the least confident distinct rows, and refit on all labels."""
    import numpy as np
    from scipy import sparse
    from sklearn.metrics import f1_score
    from sklearn.svm import LinearSVC

    paths = sorted(Path(scratch).glob("*.npz"))
    months = ((sparse.load_npz(path), np.load(path.with_suffix(".npy"))) for path in paths)
    known, labels = next(months)
    scores = []
    for x, y in months:
        margins = LinearSVC(C=0.1, random_state=0).fit(known, labels).decision_function(x)
        scores.append(f1_score(y, margins > 0))
        chosen = np.unique(np.abs(margins), return_index=True)[1][:budget]
        known, labels = sparse.vstack([known, x[chosen]]), np.concatenate([labels, y[chosen]])
    print(np.mean(scores[TUNING_MONTHS:]))


def main(folder, budget="50"):
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        apart(save_sparse, folder, scratch)
        script = launch(sys.executable, __file__, "--bare", scratch, budget, threads=1)
        words = f"run --strategy linear-svm --scenario android-{budget} --seeds 1 --jobs 1 --json"
        ours = launch(CYBERCL, *words.split(), "--out", scratch / "results", threads=1)
    entry = next(each for each in json.loads(ours.output) if each["strategy"] == "linear-svm")
    rows = []
    for title, done, f1 in [
        ("script", script, float(script.output)),
        ("cybercl", ours, entry["metrics"]["f1"]["mean"]),
    ]:
        rows.append(
            (title, f"{done.seconds:.1f}", f"{script.seconds / done.seconds:.2f}", f"{f1:.3f}")
        )
    table(f"android-{budget}", ["", "seconds", "script ÷ this", "F1"], rows)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--bare"]:
        bare(sys.argv[2], int(sys.argv[3]))
    elif len(sys.argv) in (2, 3):
        main(*sys.argv[1:])
    else:
        sys.exit(__doc__)
