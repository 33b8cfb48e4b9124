"""Shift maps from an empty cache: Wasserstein beside a plain loop over POT, and whole commands.

It uses the best dataset present, or the one named: python perf/shift.py [DATA]
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

import numpy as np
import ot
import psutil
from joblib import cpu_count

import cybercl
from cybercl.scenarios.loading import load_scenario
from cybercl.shift.measuring import FLOOR
from cybercl.shift.sampling import draw_samples
from cybercl.storage import home

DATA = sys.argv[1] if sys.argv[1:] else None
FOUR = "cosine,wasserstein,emulator_wasserstein,emulator_cross_entropy"


@contextmanager
def empty_cache() -> Iterator[str]:
    """A store with the user's datasets and nothing cached."""
    with tempfile.TemporaryDirectory() as folder:
        for each in home().glob("*"):
            if each.name != "cache":
                Path(folder, each.name).symlink_to(each.absolute())
        with patch.dict(os.environ, CYBERCL_HOME=folder):
            yield folder


def wasserstein_row(scenario: str, rows: int) -> str:
    """Both times include importing POT. Ours also has loading the scenario and the workers."""
    samples = draw_samples(load_scenario(scenario, DATA), rows, False, False, "cpu")
    pairs = [*combinations(samples.whole, 2), *((i, FLOOR) for i in samples.halves)]
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", "import ot"], check=True)
    theirs = [
        ot.emd2([], [], ot.dist(a.x, b.x), numItermax=10**12) ** 0.5
        for a, b in (samples.pair(*pair) for pair in pairs)
    ]
    loop = time.perf_counter() - start
    with empty_cache():
        start = time.perf_counter()
        maps = cybercl.shift_maps(scenario, "wasserstein", data=DATA, rows=rows)
        seconds = time.perf_counter() - start
    shift = maps.maps["wasserstein"]
    ours = [shift.noise_floor[i] if j == FLOOR else shift.values[i][j] for i, j in pairs]
    np.testing.assert_allclose(ours, theirs, rtol=1e-9)
    return (
        f"| {maps.title} | {rows:,} | {len(pairs)} | {loop:.1f} | {seconds:.1f} "
        f"| {loop / seconds:.2f}× | {np.abs(np.subtract(ours, theirs)).max():.0e} |"
    )


def watched(words: list[str], folder: str) -> tuple[float, float]:
    """The command's seconds, and the peak of its processes' proportional memory in MB."""
    command = [str(Path(sys.executable).with_name("cybercl")), *words]
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    while True:
        try:
            family = [each.memory_full_info() for each in (process, *process.children(True))]
            peak = max(peak, sum(getattr(each, "pss", each.uss) for each in family))
        except psutil.Error:  # One of them has just ended.
            pass
        try:
            if process.wait(1):
                raise SystemExit(f"{command} failed")
            return time.perf_counter() - start, peak / 1e6
        except psutil.TimeoutExpired:
            continue


def main() -> None:
    print(f"On {cpu_count()} cores.\n")
    print("| Wasserstein map | rows | distances | POT loop (s) | ours (s) | faster | largest gap |")
    print("|:--|--:|--:|--:|--:|--:|--:|")
    for scenario, rows in ("dos-10", 1000), ("all-20", 1000), ("dos-10", 2000):
        print(wasserstein_row(scenario, rows), flush=True)
    print("\n| `cybercl shift`, with pictures | time (s) | peak (MB) | cached (s) |")
    print("|:--|--:|--:|--:|")
    for title, metrics in ("the paper's four maps", FOUR), ("interference", "interference"):
        words = ["shift", "--scenario", "all-20", "--metric", metrics]
        words += ["--data", DATA] if DATA else []
        with empty_cache() as folder:
            watched(["scenario", "show", "all-20", *words[5:]], folder)
            (cold, peak), (cached, _) = watched(words, folder), watched(words, folder)
        print(f"| {title} of all-20 | {cold:.1f} | {peak:.0f} | {cached:.1f} |")


if __name__ == "__main__":
    main()
