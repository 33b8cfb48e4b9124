"""Times importing, labelling, auditing and grouping against pandas, with their peak memory.

    python perf/data.py [--megabytes 4000] [--flows 4700000] [--zeek 1000] [--folder DIR]

Every step is a fresh process, so its start-up counts. Ours includes the file's checksum.
"""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from timing import launch

TESTS = Path(__file__).parents[1] / "tests"
CYBERCL = "from cybercl.cli.main import main; main()"
MAKE_DAY = """
import sys, pathlib, lookalikes
path, wanted = pathlib.Path(sys.argv[1]), float(sys.argv[2]) * 1e6
trial = lookalikes.cic_file(path, 0.001).stat().st_size
lookalikes.cic_file(path, 0.001 * wanted / trial)
"""
MAKE_CAPTURE = """
import sys, pathlib, lookalikes
flows = int(sys.argv[2])
lookalikes.argus_capture(pathlib.Path(sys.argv[1]), flows, seconds=max(flows // 20, 600))
"""
MAKE_LOG = """
import sys, pathlib, lookalikes
path, seed = pathlib.Path(sys.argv[1]), 0
while not seed or path.stat().st_size < float(sys.argv[2]) * 1e6:
    lookalikes.zeek_log(path, lookalikes.zeek_flows(100_000, seed := seed + 1))
"""
PANDAS_LOG = """
import sys, pandas
if sys.argv[1].endswith(".json"):
    flows = pandas.read_json(sys.argv[1], lines=True)
else:
    with open(sys.argv[1]) as file:
        names = next(line for line in file if line.startswith("#fields")).split()[1:]
    flows = pandas.read_csv(sys.argv[1], sep="\\t", comment="#", names=names, na_values="-")
flows.to_parquet(sys.argv[2])
"""
PANDAS_IMPORT = "import sys, pandas; pandas.read_csv(sys.argv[1]).to_parquet(sys.argv[2])"
PANDAS_AUDIT = """
import sys, pandas
rows = pandas.read_parquet(sys.argv[1]).iloc[:, 7:]
features = list(rows.columns[:-1])
pairs = rows.drop_duplicates()
print(rows.Label.value_counts(), pairs.Label.value_counts(), pairs.duplicated(features).sum())
print(rows[features].min() == rows[features].max())
"""
GROUP = """
import sys
from cybercl.data import datasets, feature_view
dataset = datasets.open_dataset(sys.argv[1])
feature_view.FeatureView(dataset, dataset.parts)
"""
PANDAS_GROUP = """
import sys, pandas
for path in sys.argv[1:]:
    f = pandas.read_csv(path, dtype={"Sport": str, "Dport": str}, parse_dates=["StartTime"])
    f["window"] = (f.StartTime - f.StartTime.min()) // pandas.Timedelta(seconds=300)
    f["bot"], keys = f.Label.str.contains("From-Botnet"), ["window", "SrcAddr"]
    f.groupby(keys).agg(
        {"TotBytes": ["size", "sum"], "Dur": "sum", "DstAddr": "nunique", "Dport": "nunique",
         "bot": "any"}
    )
    f.groupby([*keys, "Proto"]).size().unstack(fill_value=0).idxmax(axis=1)
"""


def run(code, *words):
    """Seconds, CPU seconds and peak megabytes."""
    done = launch(sys.executable, "-c", code, *map(str, words))
    return done.seconds, done.cpu_seconds, done.peak_mb


def report(job, ours, peer):
    cells = [f"{s:.1f} s ({cpu:.1f} CPU), {memory:,.0f} MB" for s, cpu, memory in (ours, peer)]
    print(f"| {job} | {' | '.join(cells)} | {peer[0] / ours[0]:.1f}x |", flush=True)


def flows(folder, megabytes):
    day = folder / "Thuesday-20-02-2018_TrafficForML_CICFlowMeter.csv"
    run(MAKE_DAY, day, megabytes)
    size, table = f"{day.stat().st_size / 1e6:,.0f} MB", folder / "pandas.parquet"
    ours = run(CYBERCL, "data", "import", "day", day, "--replace")
    report(f"import, {size}", ours, run(PANDAS_IMPORT, day, table))
    day.unlink()
    # pandas is spared the search for columns that give a label away.
    report(f"audit, {size}", run(CYBERCL, "data", "show", "day"), run(PANDAS_AUDIT, table))


def captures(folder, count):
    first = folder / "0.binetflow"
    run(MAKE_CAPTURE, first, count)
    files = [first]
    for copy in range(1, 4):
        files.append(shutil.copy(first, folder / f"{copy}.binetflow"))
        with files[-1].open("a") as file:  # Another checksum, or its groups would be reused.
            file.write("\n" * copy)
    for chosen in (files[:1], files):  # Ours also stores the flows and the groups. pandas does not.
        shutil.rmtree(folder / "home", ignore_errors=True)
        stored, grouped = run(CYBERCL, "data", "import", "ctu", *chosen), run(GROUP, "ctu")
        ours = stored[0] + grouped[0], stored[1] + grouped[1], max(stored[2], grouped[2])
        report(f"read and group {len(chosen)} × {count:,} flows", ours, run(PANDAS_GROUP, *chosen))


def hundred_rules(path):
    """Hosts, networks, ports and spans of time, which label about a twentieth of the flows."""
    kinds = [
        'source = "10.0.{small}.{n}"',
        'destination = "{n}.{small}.0.0/16"\ndestination_port = [22, "8000-8100"]',
        'address = "10.0.{small}.0/24"\nstart = 2024-03-15T{small:02}:00:00\nend = 2024-03-16',
        'source = "10.0.{small}.0/25"\nprotocol = "udp"\nport = 22',
    ]
    rules = [kinds[n % 4].format(n=n + 11, small=n % 20) for n in range(100)]
    path.write_text("".join(f'[[rule]]\nlabel = "a{n % 9}"\n{r}\n' for n, r in enumerate(rules)))
    return path


def zeek(folder, megabytes):
    rules = hundred_rules(folder / "rules.toml")
    for log in (folder / "benign.log", folder / "benign.json"):
        run(MAKE_LOG, log, megabytes)
        job = f"Zeek {'JSON lines' if log.suffix == '.json' else 'tab-separated'}"
        job += f", {log.stat().st_size / 1e6:,.0f} MB"
        words = [CYBERCL, "data", "import", "zeek", log, "--replace"]
        ours, labelled = run(*words, "--label-from", "name"), run(*words, "--rules", rules)
        theirs = run(PANDAS_LOG, log, folder / "pandas.parquet")
        report(job, ours, theirs)
        more = (f"{labelled[i] / ours[i] - 1:+.0%}" for i in (0, 1))
        report("the same with 100 rules: {} time, {} CPU".format(*more), labelled, theirs)
        log.unlink()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=4055, help="0 skips the CIC files")
    parser.add_argument("--flows", type=int, default=4_710_638, help="0 skips the Argus captures")
    parser.add_argument("--zeek", type=float, default=1000, help="megabytes; 0 skips the logs")
    parser.add_argument("--folder", help="where the scratch files go")
    options = parser.parse_args()
    print("| job | cybercl | pandas | speed |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
        os.environ.update(CYBERCL_HOME=f"{scratch}/home", PYTHONPATH=str(TESTS))
        for megabytes in (5, options.megabytes) if options.megabytes else ():
            flows(Path(scratch), megabytes)
        if options.flows:
            captures(Path(scratch), options.flows)
        if options.zeek:
            zeek(Path(scratch), options.zeek)


if __name__ == "__main__":
    main()
