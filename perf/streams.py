"""Streams as whole commands: the engine's own cost, growth with length, and River beside it.

    python perf/streams.py [android] [length] [river]

`android` needs android-apigraph in the store. ROWS sets the size of `river`, five million flows.
"""

import json
import os
import sys
from pathlib import Path

from timing import CYBERCL, apart, launch, run_sections, table

FEATURES = 12
RECIPE = """
data = ["flows"]
generator = "periods"
settings.length = "1h"
protocol.name = "stream"
"""
PLUGIN = """
import cybercl

@cybercl.hookimpl
def cybercl_strategies():
    return [cybercl.StrategySpec("logistic", "logistic:Linear")]
"""
STRATEGY = """
from sklearn.linear_model import SGDClassifier

class Linear:
    def __init__(self, setup):
        self.model = SGDClassifier("log_loss", learning_rate="constant", eta0=0.01, shuffle=False)
    def learn(self, task):
        self.model.partial_fit(task.x, task.y, classes=[0, 1])
    def predict(self, x, task):
        return self.model.predict_proba(x)
"""
CALL = """
import cybercl, logistic
cybercl.run(logistic.Linear, "flows.toml", seeds=1, out="called")
"""
RIVER = """
import polars as pl
from river import evaluate, linear_model, metrics, preprocessing

frame = pl.read_parquet("flows.parquet")
rows = frame.drop("time", "label").select(pl.all().log1p()).iter_rows(named=True)
model = preprocessing.StandardScaler() | linear_model.LogisticRegression()
pairs = zip(rows, frame["label"] != "Benign")
print(evaluate.progressive_val_score(pairs, model, metrics.MCC()).get())
"""


def write_flows(periods, rows):
    """Flows whose attacks drift slowly, and their recipe."""
    import numpy as np
    import polars as pl

    rng, total = np.random.default_rng(0), periods * rows
    attack, phase = rng.random(total) < 0.1, np.linspace(0, 3, total)
    columns = {
        f"size {n}": np.exp(rng.normal(6 + attack * 1.5 * np.cos(phase + n), 1)).astype("f4")
        for n in range(FEATURES)
    }
    times = np.datetime64("2024-01-01", "us") + np.arange(total) * 3_600_000_000 // rows
    frame = pl.DataFrame(columns | {"time": times, "label": attack})
    names = pl.when("label").then(pl.lit("scan")).otherwise(pl.lit("Benign"))
    frame.with_columns(label=names).write_parquet("flows.parquet")
    Path("flows.toml").write_text(RECIPE)


def prepare():
    """The seconds that importing and freezing take, which are spent once."""
    commands = "data import flows flows.parquet", "scenario freeze flows.toml"
    return sum(launch(CYBERCL, *words.split()).seconds for words in commands)


def install_plugin(folder):
    record = folder / "offers-1.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: offers\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[cybercl]\noffers = offers\n")
    (folder / "offers.py").write_text(PLUGIN)
    (folder / "logistic.py").write_text(STRATEGY)
    os.environ["PYTHONPATH"] = str(folder)


def enter(folder):
    folder.mkdir(exist_ok=True)
    os.chdir(folder)
    os.environ["CYBERCL_HOME"] = str(folder / "home")


def android(folder):
    words = [CYBERCL, "run", "--strategy", "constant", "--scenario", "android-50", "--fresh"]
    rows = []
    for title in ("first", "second"):
        done = launch(*words, "--out", folder)
        rows.append([title, f"{done.seconds:.2f}", f"{done.peak_mb:.0f}"])
    table("`constant` on android-50, five seeds", ["Run", "Seconds", "Peak MB"], rows)


def length(folder):
    found = {}
    for periods in (50, 500):
        enter(folder / str(periods))
        apart(write_flows, periods, 2000)
        prepare()
        words = "run --strategy analytic --scenario flows.toml --seeds 1 --json"
        found[periods] = launch(CYBERCL, *words.split())
        assert json.loads(found[periods].output)
    rows = [
        [n, f"{done.seconds:.1f}", f"{done.seconds / found[50].seconds:.1f}", f"{done.peak_mb:.0f}"]
        for n, done in found.items()
    ]
    table("`analytic` on periods of 2,000 flows", ["Periods", "Seconds", "Ratio", "Peak MB"], rows)


def river(folder):
    enter(folder)
    total = int(os.environ.get("ROWS", 5_000_000))
    apart(write_flows, 100, total // 100)
    install_plugin(folder)
    once = prepare()
    words = "run --strategy logistic --scenario flows.toml --seeds 1 --json"
    ours, theirs = launch(CYBERCL, *words.split()), launch(sys.executable, "-c", RIVER)
    seconds = {
        "River": theirs.seconds,
        "`cybercl run`": ours.seconds,
        "`cybercl.run()`": launch(sys.executable, "-c", CALL).seconds,
        "`cybercl run`, with the import and the freeze": once + ours.seconds,
    }
    rows = [[name, f"{each:.1f}", f"{theirs.seconds / each:.1f}"] for name, each in seconds.items()]
    table(f"Logistic regression on {total:,} flows", ["", "Seconds", "River ÷ this"], rows)
    [mcc] = [row["metrics"]["mcc"] for row in json.loads(ours.output) if not row["baseline"]]
    print(f"\nMCC: River {float(theirs.output):.3f}, ours {mcc['mean']:.3f}.")


if __name__ == "__main__":
    run_sections({"android": android, "length": length, "river": river}, __doc__)
