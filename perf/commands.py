"""Every command and its Python function, at the usual size and at ten times the rows and tasks.

    python perf/commands.py [start] [overhead] [sizes] [freeze] [core]

`core` needs that suite's datasets in the store.
`freeze` writes look-alikes of the publisher's ten files, and needs 10 GB of scratch space.
"""

import os
import shutil
import sys
import time
from pathlib import Path

from timing import CYBERCL, apart, launch, run_sections, table

sys.path.append(str(Path(__file__).parents[1] / "tests"))

SIZES = {"usual": (1, 1), "10× rows": (10, 1), "10× tasks": (1, 10)}
STRATEGY = "replay"
COMMANDS = {
    "scenario freeze": "scenario freeze sized.toml",
    "scenario show": "scenario show sized.toml",
    "run": f"run --strategy {STRATEGY} --scenario sized.toml",
    "run, cached": f"run --strategy {STRATEGY} --scenario sized.toml",
    "run --predictions": f"run --strategy {STRATEGY} --scenario sized.toml --predictions",
    "leaderboard": "leaderboard results",
    "leaderboard --reference": "leaderboard results --reference",
    "paper": f"paper --strategy {STRATEGY}",
    "tune, 4 trials": f"tune --strategy {STRATEGY} --scenario sized.toml --trials 4",
    "shift, 200 rows": "shift --scenario sized.toml --rows 200 --metric cosine,wasserstein",
    "shift, interference": "shift --scenario sized.toml --metric interference",
    "submit": "submit --author perf",
    "verify --static": "verify leaderboard/submissions --static",
    "verify": "verify leaderboard/submissions",
}
FUNCTIONS = {
    "load_scenario": "cybercl.load_scenario('sized.toml')",
    "run": f"cybercl.run('{STRATEGY}', 'sized.toml', out='python')",
    "leaderboard": "cybercl.leaderboard('python')",
    "load_predictions": f"cybercl.load_predictions('{STRATEGY}', 'sized.toml')",
    "worst_mistakes": f"cybercl.worst_mistakes('{STRATEGY}', 'sized.toml')",
}


def command(words):
    return launch(CYBERCL, *words.split())


def start(folder):
    grid = "run --strategy naive,ewc,lwf,replay --scenario all-20"
    cold = command("run --strategy ewc --scenario dos-10")
    command(grid)
    rows = [["`run --strategy ewc --scenario dos-10`, nothing cached", f"{cold.seconds:.2f}"]]
    bare = min(launch(sys.executable, "-c", "pass").seconds for _ in range(3))
    for words in ("--help", "list", "run --strategy ewc --scenario dos-10", grid):
        cached = ", cached" if "run" in words else ""
        rows.append([f"`{words}`{cached}", f"{min(command(words).seconds for _ in range(3)):.2f}"])
    for words in (
        "scenario clusters dos-10",
        "scenario new fresh --data cic-demo",
        "plugin new fresh",
        "plugin check replay",
        "report --scenario dos-10",
    ):
        rows.append([f"`{words}`", f"{command(words).seconds:.2f}"])
    table(f"Commands on the demo (bare Python: {bare:.2f} s)", ["Command", "Seconds"], rows)


def bookkeeping():
    """CPU seconds of what a naive run does besides training: five seeds."""
    import numpy as np

    import cybercl
    from cybercl.reports.publish import publish
    from cybercl.results.boards import read_results
    from cybercl.running.result import listed
    from cybercl.running.scoring import Scoresheet
    from cybercl.score_names import metric_specs

    results = [each for each in read_results(Path("results")) if each.strategy.name == "naive"]
    scenario = cybercl.load_scenario("all-20")
    tests = list(scenario.scored_rows())
    answers = np.random.default_rng(0).dirichlet([0.2, 0.2], size=len(tests[0]))
    marks = [time.process_time()]
    for _ in results:
        sheet = Scoresheet(len(tests), 2, metric_specs())
        for step in range(len(tests)):
            for rows in tests:
                sheet.add(cybercl.Prediction(rows, answers, step, frozenset()))
        _, cells, _ = sheet.finish()
    marks.append(time.process_time())
    for result in results:
        stored = {name: listed(values) for name, values in cells.items()}
        result.model_copy(update={"cells": stored}).write(Path("copy.json"))
    marks.append(time.process_time())
    for copy in ("first", "second"):  # The first pays for importing SciPy's statistics and Jinja.
        publish(shutil.copytree("results/runs", Path(copy, "runs")).parent)
        marks.append(time.process_time())
    return np.diff(marks), sum(result.seconds for result in results)


def overhead(folder):
    whole = command("run --strategy naive --scenario all-20 --jobs 1").seconds
    parts, training = apart(bookkeeping)
    names = ["Metrics", "Result files", "Leaderboard and site", "All three", "With their imports"]
    parts = [*parts[[0, 1, 3]], parts[[0, 1, 3]].sum(), parts[:3].sum()]
    table(
        f"Besides training, in five `naive` runs on `all-20` ({whole:.1f} s on one job, "
        f"{training:.1f} s of it in the strategy)",
        ["Part", "Seconds", "Of the command", "Of the strategy's time"],
        [
            [name, f"{seconds:.3f}", f"{seconds / whole:.1%}", f"{seconds / training:.1%}"]
            for name, seconds in zip(names, parts, strict=True)
        ],
    )


def sizes(folder):
    measured = {}
    for size, (rows, tasks) in SIZES.items():
        (folder / size).mkdir()
        os.chdir(folder / size)
        mixes = (
            f"{{ attacks = {{ Bot = 0.3 }}, clusters.Bot = {{ {task % 4 + 1} = 1 }} }}"
            for task in range(10 * tasks)
        )
        Path("sized.toml").write_text(
            'data = ["cic-demo"]\ngenerator = "mixtures"\n[settings]\nk.Bot = 4\n'
            f"train_rows = {2000 * rows}\ntest_rows = {1000 * rows}\ntasks = [{', '.join(mixes)}]"
        )
        for name, words in COMMANDS.items():
            measured.setdefault(name, []).append(command(words))
        for name, code in FUNCTIONS.items():
            done = launch(sys.executable, "-c", f"import cybercl; {code}")
            measured.setdefault(f"cybercl.{name}()", []).append(done)
    table(
        f"Ten tasks of 2,000 + 1,000 rows, and ten times either; `{STRATEGY}`, five seeds",
        ["", "Seconds", *list(SIZES)[1:], "Largest process (MB)"],
        [
            [
                f"`{name}`",
                f"{runs[0].seconds:.1f}",
                *(f"{run.seconds / runs[0].seconds:.1f}×" for run in runs[1:]),
                " / ".join(f"{run.peak_mb:.0f}" for run in runs),
            ]
            for name, runs in measured.items()
        ],
    )


def core(folder):
    os.chdir(folder)
    commands = [f"run --strategy {STRATEGY} --suite core"] * 2
    commands += [f"paper --strategy {STRATEGY}", "leaderboard --reference"]
    runs = [(words, command(words)) for words in commands]
    table(
        "On the core suite, five seeds. The second `run` finds its runs stored",
        ["Command", "Seconds", "Peak (MB)"],
        [[f"`{words}`", f"{run.seconds:.1f}", f"{run.peak_mb:.0f}"] for words, run in runs],
    )


def make_days(folder):
    import lookalikes

    return lookalikes.cic_files(folder, scale=1)


def freeze(folder):
    from cybercl.scenarios.recipe import find_recipe

    steps = {
        "data import": launch(CYBERCL, "data", "import", "full", *apart(make_days, folder / "csv"))
    }
    shutil.rmtree(folder / "csv")
    recipe = find_recipe("all-20").path.read_text()
    Path("big.toml").write_text(recipe.replace("on.cic-ids2018", "on.full"))
    steps["scenario freeze"] = command("scenario freeze big.toml --data full")
    steps["scenario show"] = command("scenario show big.toml --data full")
    table(
        "`all-20` on look-alikes of the publisher's 16 million rows",
        ["Command", "Seconds", "Peak (MB)"],
        [[f"`{name}`", f"{run.seconds:.0f}", f"{run.peak_mb:.0f}"] for name, run in steps.items()],
    )


def in_empty_store(section):
    def run(folder):
        os.chdir(folder)
        os.environ["CYBERCL_HOME"] = str(folder / "home")
        section(folder)

    return run


if __name__ == "__main__":
    sections = {f.__name__: in_empty_store(f) for f in (start, overhead, sizes, freeze)}
    run_sections({"core": core, **sections}, __doc__)
