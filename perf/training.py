"""Training beside an ordinary Avalanche script (stock_avalanche.py), on the rows of `all-20`.

    python perf/training.py [strategies] [grid] [stream] [ewc] [rows] [tasks]

Both sides get the same rows, MLP, batch size, epochs and hyperparameters, each in a process of
its own. With no section named, all run, which takes about twenty minutes. The variables SEEDS (of
the grid) and PERIODS (of the stream) make a run smaller.
"""

import json
import os
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from timing import CYBERCL, apart, launch, run_sections, table

import cybercl
from cybercl.parameters import resolve
from cybercl.registry import find
from cybercl_avalanche import cybercl_strategies

PEER = Path(__file__).with_name("stock_avalanche.py")
SCENARIO = "all-20"
GRID = ["naive", "ewc", "lwf", "replay"]
LARGE = ["naive", "replay"]
SEEDS = int(os.environ.get("SEEDS", 5))
PERIODS = int(os.environ.get("PERIODS", 70))
EPOCHS = 5
"""What the grid's strategies get by default on these tasks, whose 80 steps meet the floor."""
UNLIKE_STOCK = {"gem", "icarl", "mir", "slda"}
"""Stock's cannot run here, or does other work."""


def write_settings(folder, names):
    given = {"epochs": EPOCHS}
    settings = {
        name: resolve(find(cybercl.StrategySpec, name).load(), given, name) for name in names
    }
    path = folder / f"{'+'.join(names)}.json"
    path.write_text(json.dumps(settings))
    return path


def write_rows(folder, seed=0, rows=1, tasks=1):
    """The scenario as arrays. Further seeds' draws give it more rows or more tasks."""
    draws = [cybercl.load_scenario(SCENARIO, seed=seed + each) for each in range(rows * tasks)]
    arrays = {
        f"{side}_{part}": np.concatenate(
            [np.stack([getattr(task, part) for task in getattr(draw, side)]) for draw in draws],
            axis=1 if rows > 1 else 0,
        )
        for side in ("train", "test")
        for part in "xy"
    }
    path = folder / f"rows-{seed}-{rows}-{tasks}.npz"
    np.savez(path, test_every=tasks, **arrays)
    return path


def run_ours(settings_path, rows_path):
    """What the peer does, and prints, through our strategies."""
    rows = dict(np.load(rows_path))
    x, y = rows["test_x"].reshape(-1, rows["test_x"].shape[2]), rows["test_y"]
    for name, settings in json.loads(Path(settings_path).read_text()).items():
        make = find(cybercl.StrategySpec, name).load()
        start = time.perf_counter()
        strategy = make(cybercl.Setup(x.shape[1], int(y.max()) + 1, seed=0), **settings)
        for index, task in enumerate(zip(rows["train_x"], rows["train_y"], strict=True)):
            strategy.learn(cybercl.Task(index, *task))
            if (index + 1) % rows["test_every"] == 0:
                accuracies = (strategy.predict(x, None).argmax(1).reshape(y.shape) == y).mean(1)
        seconds = time.perf_counter() - start
        print(json.dumps({"strategy": name, "seconds": seconds, "accuracy": accuracies.mean()}))


def peer(settings, threads, *rows):
    return launch(sys.executable, PEER, settings, str(threads), *rows, threads=threads)


def compare(title, folder, names, **size):
    settings = apart(write_settings, folder, names)
    rows = apart(write_rows, folder, 0, size.get("rows", 1), size.get("tasks", 1))
    ours = launch(sys.executable, __file__, "--ours", settings, rows, threads=1)
    stock = peer(settings, 1, rows)
    pairs = list(zip(stock.runs, ours.runs, strict=True))
    ratios = [theirs["seconds"] / mine["seconds"] for theirs, mine in pairs]
    table(
        f"Train and evaluate on one core, {title}",
        ["Strategy", "Stock (s)", "Ours (s)", "Ratio", "Stock accuracy", "Our accuracy"],
        [
            [
                name,
                *(f"{run['seconds']:.2f}" for run in pair),
                f"{ratio:.1f}×",
                *(f"{run['accuracy']:.3f}" for run in pair),
            ]
            for name, pair, ratio in zip(names, pairs, ratios, strict=True)
        ],
    )
    print(
        f"\nGeometric mean {statistics.geometric_mean(ratios):.1f}×, least {min(ratios):.1f}×. "
        f"Peak memory: stock {stock.peak_mb:.0f} MB, ours {ours.peak_mb:.0f} MB."
    )


def strategies(folder):
    names = [spec.name for spec in cybercl_strategies() if spec.name not in UNLIKE_STOCK]
    compare("at the usual size", folder, names)


def more_rows(folder):
    compare("ten times the rows", folder, LARGE, rows=10)


def more_tasks(folder):
    compare("ten times the tasks, all tested after every tenth", folder, LARGE, tasks=10)


def grid(folder):
    rows = [apart(write_rows, folder, seed) for seed in range(SEEDS)]
    probe = apart(write_settings, folder, ["lwf"])
    threads = min((1, 2), key=lambda count: peer(probe, count, rows[0]).runs[0]["seconds"])
    command = ["run", "--strategy", ",".join(GRID), "--scenario", SCENARIO, "--seeds", str(SEEDS)]
    command += ["--fresh", "--out", folder / "results"]
    settings = apart(write_settings, folder, GRID)
    runs = {
        f"Stock, one process, torch threads: {threads}": peer(settings, threads, *rows),
        "Stock, two processes": two_peers(folder, rows),
        "Ours, --jobs 1": launch(CYBERCL, *command, "--jobs", "1"),
        "Ours, --jobs 2": launch(CYBERCL, *command, "--jobs", "2"),
    }
    one, two, *_ = runs.values()
    table(
        f"{', '.join(GRID)} on {SCENARIO}, {SEEDS} seeds, on two cores, with imports",
        ["", "Seconds", "Against one process", "Against two"],
        [
            [
                name,
                f"{run.seconds:.1f}",
                *(f"{stock.seconds / run.seconds:.1f}×" for stock in (one, two)),
            ]
            for name, run in runs.items()
        ],
    )


def two_peers(folder, rows):
    """The grid shared by hand between two stock scripts, whose halves cost about the same."""
    halves = [apart(write_settings, folder, names) for names in (GRID[::3], GRID[1:3])]
    with ThreadPoolExecutor(2) as pool:
        runs = pool.map(lambda settings: peer(settings, 1, *rows), halves)
        return max(runs, key=lambda run: run.seconds)


def stream_costs(name):
    """CPU milliseconds and kB of state, a fifth of the way into a stream and at its end."""
    import cloudpickle
    import torch

    torch.set_num_threads(1)
    random = np.random.default_rng(0)
    learner = find(cybercl.StrategySpec, name).load()(cybercl.Setup(1159, 2, 0))
    times, sizes = [], []
    for index, rows in enumerate([2000, *[50] * PERIODS]):
        x = (random.random((rows, 1159)) < 0.02).astype(np.float32)
        start = time.process_time()
        learner.learn(cybercl.Task(index, x, x[:, :10].any(axis=1).astype(np.int64)))
        times.append(1000 * (time.process_time() - start))
        sizes.append(len(cloudpickle.dumps(learner)) / 1000)
    early = PERIODS // 5
    return min(times[early : early + 3]), min(times[-3:]), sizes[early], sizes[-1]


def stream(folder):
    names = [spec.name for spec in cybercl_strategies() if spec.stored_rows != "all"]
    table(
        f"{PERIODS} tasks of 50 rows and 1,159 binary features",
        ["Strategy", "Early task (ms)", "Last task (ms)", "Early state (kB)", "Last state (kB)"],
        ([name, *map(round, apart(stream_costs, name))] for name in names),
    )


def ewc_steps(rows_path):
    """Microseconds a step at tasks 2 and 50, with its share of the Fisher pass: the least of 7."""
    import torch

    torch.set_num_threads(1)
    rows = dict(np.load(rows_path))
    tasks = [cybercl.Task(i, rows["train_x"][i], rows["train_y"][i]) for i in range(50)]
    make = find(cybercl.StrategySpec, "ewc").load()
    times = np.empty((7, len(tasks)))
    for seed, row in enumerate(times):
        learner = make(cybercl.Setup(tasks[0].x.shape[1], 2, seed))
        for task in tasks:
            start = time.process_time()
            learner.learn(task)
            seconds = time.process_time() - start
            row[task.index] = 1e6 * seconds / learner.strategy.clock.train_exp_iterations
    return times.min(axis=0)[[1, 49]]


def ewc(folder):
    early, late = apart(ewc_steps, apart(write_rows, folder, 0, 1, 3))
    cells = [f"{early:.0f}", f"{late:.0f}", f"{late / early - 1:+.0%}"]
    table("EWC's step", ["Task 2 (µs)", "Task 50 (µs)", "Change"], [cells])


SECTIONS = {
    "strategies": strategies,
    "grid": grid,
    "stream": stream,
    "ewc": ewc,
    "rows": more_rows,
    "tasks": more_tasks,
}

if __name__ == "__main__":
    if sys.argv[1:2] == ["--ours"]:
        run_ours(*sys.argv[2:])
    else:
        run_sections(SECTIONS, __doc__)
