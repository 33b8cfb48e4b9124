"""Rewrites the table in docs/shift.md of how well each measure predicts forgetting.

python scripts/shift_against_forgetting.py [RESULTS]
The maps are those in leaderboard/shift. The runs are those in RESULTS, or the reference ones.
"""

import re
import sys
from pathlib import Path

import numpy as np
from markdown_table import table

from cybercl import MetricSpec, registry
from cybercl.reports.series import Series
from cybercl.results.boards import read_results
from cybercl.results.rows import Row, rows_from
from cybercl.running.scoring import from_counts
from cybercl.shift.record import ShiftMaps
from cybercl.submissions.archive import read_rows

ROOT = Path(__file__).parents[1]
DEVELOPMENT = ["all-20", "all-20-drift", "dos-10", "infil-8"]
HELD_OUT = ["networks-4", "android-families"]
MEASURES = {
    "interference": "interference",
    "cosine": "cosine",
    "wasserstein": "Wasserstein",
    "emulator_wasserstein": "emulator Wasserstein",
    "emulator_cross_entropy": "emulator cross entropy",
    "label_shift": "label shift",
}


def correlations(rows: list[Row], strategy: str, board: str) -> np.ndarray:
    """For each measure. NaN where nothing varies."""
    [path] = (ROOT / "leaderboard" / "shift").glob(f"{board}.*.json")
    maps, mcc = ShiftMaps.read(path), [registry.find(MetricSpec, "mcc")]
    for row in rows:
        same = row.scenario.fingerprint == maps.scenario.fingerprint
        if same and row.strategy.name == strategy and not row.strategy.changed:
            runs = [r.tally.as_matrix(from_counts(r.tally, mcc)[0]["mcc"]) for r in row.runs]
            series = Series(row, "mcc", np.array(runs))
            shifts = [maps.maps[name] for name in MEASURES]
            found = np.array([series.correlation(shift) for shift in shifts], float)
            return found * [-1 if shift.similarity else 1 for shift in shifts]
    sys.exit(f"{strategy} has no run on {board} at its defaults.")


def lines(rows: list[Row]) -> list[list[object]]:
    found: list[list[object]] = []
    for strategy in "naive", "ewc", "lwf":
        development = [correlations(rows, strategy, each) for each in DEVELOPMENT]
        shown = {"mean of the four": np.nan_to_num(development).mean(0)}
        shown |= {f"`{each}` (held out)": correlations(rows, strategy, each) for each in HELD_OUT}
        for board, values in shown.items():
            cells = ["-" if np.isnan(each) else f"{each:z.2f}".replace("-", "−") for each in values]
            found.append([f"`{strategy}`", board, *cells])
    return found


if __name__ == "__main__":
    if sys.argv[1:]:
        rows = rows_from(read_results(Path(sys.argv[1]), cells=False))
    else:
        rows = read_rows(ROOT / "leaderboard")
    text = table(["strategy", "board", *MEASURES.values()], lines(rows)) + "\n"
    page = ROOT / "docs" / "shift.md"
    old = page.read_text(encoding="utf-8")
    page.write_text(re.sub(r"(?m)^\| strategy \| board .*\n(\|.*\n)*", text, old), encoding="utf-8")
    print(text)
