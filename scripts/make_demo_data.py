"""Makes the synthetic datasets that ship in benchmarks/datasets, with their cards.

    python scripts/make_demo_data.py

It needs cic-ids2018-sample and cic-ids2018-infiltration in the store. Other versions of NumPy or
scikit-learn may draw other rows, and the demo locks must then be frozen again.
"""

import json
import shutil
import tempfile
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl
from reproduce_shift import TABLE_1
from sklearn.cluster import KMeans
from sklearn.preprocessing import minmax_scale

from cybercl import BENIGN
from cybercl.data.datasets import MANIFEST, open_dataset
from cybercl.data.feature_view import FeatureView
from cybercl.data.files import files_in
from cybercl.data.intake import build

TARGET = Path(__file__).parents[1] / "benchmarks" / "datasets"
CLUSTERS = {BENIGN: 8, **TABLE_1}
BENIGN_ROWS, ROWS_A_CLUSTER, FEWEST_ROWS = 14_000, 250, 120
JITTER = 0.04
"""Spread added to the logarithms of timings, since some real clusters hold a single vector."""


def real_flows() -> pl.DataFrame:
    datasets = map(open_dataset, ["cic-ids2018-sample", "cic-ids2018-infiltration"])
    views = [FeatureView(dataset, dataset.parts, ["Dst Port", "Protocol"]) for dataset in datasets]
    names = [*views[0].included, *views[0].features, "@label"]
    return pl.concat([frame.select(names) for each in views for frame in each.frames]).collect()


def groups(x: np.ndarray, k: int) -> np.ndarray:
    k = max(min(k, len(np.unique(x, axis=0))), 1)
    return KMeans(k, n_init=4, random_state=0).fit_predict(x)


def draw(real: pl.DataFrame, count: int, rng: np.random.Generator) -> np.ndarray:
    """Rows from a mixture of Gaussians over signed logarithms, fitted to one cluster."""
    raw = real.to_numpy().astype(float)
    logs = np.sign(raw) * np.log1p(abs(raw))
    timings = np.array(
        [any(w in n for w in ("Duration", "IAT", "/s", "Active", "Idle")) for n in real.columns]
    )
    member = groups(logs[:, 2:], min(len(np.unique(raw, axis=0)) // 25, 40))
    drawn = []
    for component, n in enumerate(rng.multinomial(count, np.bincount(member) / len(member))):
        own = logs[member == component]
        rows = rng.multivariate_normal(
            own.mean(0), np.cov(own.T, bias=True), n, check_valid="ignore"
        )
        rows = rows.clip(own.min(0), own.max(0))
        rows += JITTER * rng.normal(size=(n, 1)) * (timings & (rows > 0.5))
        rows[:, :2] = rng.choice(own[:, :2], n)  # Ports and protocols are names, not amounts.
        drawn.append(np.sign(rows) * np.expm1(abs(rows)))
    values = np.concatenate(drawn)
    whole = (raw == raw.round()).all(0) & ~timings
    return np.where(whole, values.round(), values.round(4))


def cic_flows(real: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    names = real.drop("@label").columns
    scaled, made = minmax_scale(real.select(names[2:]).to_numpy()), []
    for label, k in CLUSTERS.items():
        own = real["@label"] == label
        member = groups(scaled[own.to_numpy()], k)
        shares = np.bincount(member) / len(member)
        # Real clusters are lopsided. Here each has enough rows for a task of its own.
        counts = FEWEST_ROWS + shares * k * (ROWS_A_CLUSTER - FEWEST_ROWS)
        for cluster, count in enumerate(shares * BENIGN_ROWS if label == BENIGN else counts):
            rows = draw(real.filter(own).filter(member == cluster).select(names), int(count), rng)
            made.append(pl.DataFrame(rows, names).with_columns(Label=pl.lit(label)))
    few_digits = pl.exclude("Label", "Dst Port", "^Init.*$").round_sig_figs(4)  # They pack well.
    flows = pl.concat(made).with_columns(few_digits)
    # The reader computes the two flow rates again, so they must not count as a difference.
    keys = [
        pl.col(n).cast(pl.Float32) for n in names[2:] if n not in ("Flow Byts/s", "Flow Pkts/s")
    ]
    flows = flows.join(real, on=keys, how="anti", maintain_order="left")
    return flows[rng.permutation(len(flows))]


# For each kind of host: how many, flows a minute, peers, ports, median bytes, median seconds, and
# the shares of tcp, udp and icmp. These are chosen, not fitted.
CROWD = [
    ("Background", 5000, 0.012, 2, 2, 250, 0.01, (0.15, 0.82, 0.03)),
    ("Background", 120, 0.5, 12, 4, 2000, 2.0, (0.5, 0.48, 0.02)),
    ("Background", 5, 8, 400, 30, 900, 1.0, (0.6, 0.38, 0.02)),
    ("From-Normal", 7, 4, 25, 3, 1500, 0.5, (0.4, 0.59, 0.01)),
]
CAPTURES = {
    "capture20110816.binetflow": (
        datetime(2011, 8, 16, 10),
        120,
        ("From-Botnet", 3, 12, 500, 2, 190, 3.0, (0.97, 0.03, 0.0)),  # Sends spam.
    ),
    "capture20110818-2.binetflow": (
        datetime(2011, 8, 18, 15, 30),
        75,
        ("From-Botnet", 4, 14, 3, 300, 1100, 0.002, (0.03, 0.02, 0.95)),  # Floods one victim.
    ),
}


def capture(start: datetime, minutes: int, bots: tuple, rng: np.random.Generator) -> pl.DataFrame:
    made = []
    for kind, (label, hosts, rate, peers, ports, size, seconds, mix) in enumerate([*CROWD, bots]):
        activity = rate * minutes * rng.lognormal(-0.125, 0.5, hosts)
        host = np.repeat(np.arange(hosts), rng.poisson(activity))
        n, habit = len(host), rng.lognormal(0, 0.7, (2, hosts))
        time = rng.uniform(0, minutes * 60, n)
        # Every host has quiet spells, in which even a bot looks like the crowd.
        busy = rng.choice([0.05, 0.5, 1], (hosts, minutes // 5 + 1), p=[0.15, 0.25, 0.6])
        flows = {
            "StartTime": np.datetime64(start, "us") + (time * 1000).astype("timedelta64[ms]"),
            "Dur": (seconds * habit[0, host] * rng.lognormal(0, 1.5, n)).clip(0, 3600).round(4),
            "Proto": rng.choice(["tcp", "udp", "icmp"], n, p=mix),
            "SrcAddr": [f"10.{kind}.{h // 250}.{h % 250 + 1}" for h in host],
            "DstAddr": [f"198.18.{p // 250}.{p % 250 + 1}" for p in rng.integers(peers, size=n)],
            "Dport": 1024 + rng.integers(ports, size=n),
            "TotBytes": (60 + size * habit[1, host] * rng.lognormal(0, 0.8, n)).astype(int),
            "Label": [f"flow={label}"] * n,
        }
        made.append(pl.DataFrame(flows).filter(rng.random(n) < busy[host, time.astype(int) // 300]))
    return pl.concat(made).sort("StartTime", maintain_order=True)


def publish(name: str, reader: str, tables: dict[str, pl.DataFrame], **card: object) -> None:
    """Stores the tables through the ordinary import, and writes their card."""
    folder = TARGET / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    lines = [f"{key} = {json.dumps(value)}" for key, value in card.items()]
    lines += ["synthetic = true", f'reader = "{reader}"']
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, file) for file in tables]
        for path in paths:
            tables[path.name].write_csv(path)
        dataset = build(name, files_in(paths), folder, reader, {})
        for part in dataset.parts:
            labels = ", ".join(f'"{label}" = {rows}' for label, rows in part.labels.items())
            lines += ["", "[[files]]", f'name = "{part.file}"', f'sha256 = "{part.sha256}"']
            lines += [
                f"bytes = {Path(scratch, part.file).stat().st_size}",
                f"labels = {{ {labels} }}",
            ]
    dataset.model_copy(update={"synthetic": True}).write(folder / MANIFEST)
    (TARGET / f"{name}.toml").write_text("\n".join(lines) + "\n", encoding="utf-8")


def main() -> None:
    publish(
        "cic-demo",
        "cicflowmeter",
        {"flows.csv": cic_flows(real_flows(), np.random.default_rng(0))},
        summary="Made-up flows with the 14 attack labels of CSE-CIC-IDS2018",
        terms="MIT, as cybercl. It is drawn from models of CSE-CIC-IDS2018: "
        "https://registry.opendata.aws/cse-cic-ids2018.",
        citation="Sharafaldin, Lashkari and Ghorbani, ICISSP 2018, doi:10.5220/0006639801080116.",
        caveats=[
            "No row is a real flow. Use it to try things out, and never report its scores.",
            "For real flows: cybercl data fetch cic-ids2018-sample",
        ],
    )
    rng = np.random.default_rng(0)
    publish(
        "ctu-demo",
        "argus",
        {file: capture(*settings, rng) for file, settings in CAPTURES.items()},
        summary="Two made-up captures, named after CTU-13's captures 6 and 11",
        terms="MIT, as cybercl.",
        citation="None: it is simulated, and holds nothing from CTU-13.",
        caveats=[
            "No row is a real flow. Use it to try things out, and never report its scores.",
            "For real flows: cybercl data fetch ctu-13 --for botnet-2",
        ],
    )


if __name__ == "__main__":
    main()
