"""Made-up files with the layout and the faults of the published ones, at any size.

``cic_files`` writes all ten CSE-CIC-IDS2018 days, ``cic_file`` one, and ``argus_capture`` a CTU-13
capture. ``card_for`` writes a dataset card for such files.
"""

import hashlib
import json
import re
import zlib
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl

from cybercl.data.cards import cards
from cybercl.data.datasets import open_dataset
from cybercl.data.feature_view import FeatureView

CHUNK = 100_000
CIC_DAYS = {file.name: file.labels for file in cards()["cic-ids2018"].files}
BIG_DAY = "Thuesday-20-02-2018_TrafficForML_CICFlowMeter.csv"
REPEATED_HEADERS = {"16-02": 1, "28-02": 33, "01-03": 25}
ROWS_OF_1970 = {"14-02": 5, "22-02": 9}
FRACTIONAL = re.compile("Mean|Std|Var|Size Avg|/s")


def cic_files(folder, scale=0.001, fewest=60, seed=0):
    """The ten days, with ``scale`` of each label's published rows but ``fewest`` at least."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    return [cic_file(Path(folder, name), scale, fewest, seed) for name in CIC_DAYS]


def cic_file(path, scale=0.001, fewest=60, seed=0):
    """The day that the file is named after. Rows are the demo's, with their timings stretched."""
    rng = np.random.default_rng([seed, zlib.crc32(path.name.encode())])
    day = re.search(r"\d\d-\d\d", path.name)[0]
    counts = {k: max(round(n * scale), min(fewest, n)) for k, n in CIC_DAYS[path.name].items()}
    demo = open_dataset("cic-demo")
    seen = FeatureView(demo, demo.parts, ["Dst Port", "Protocol"])
    pool = seen.frames[0].select(*seen.included, *seen.features, "@label").collect()
    picks = np.concatenate(
        [rng.choice((pool["@label"] == label).arg_true(), n) for label, n in counts.items()]
    )
    picks = rng.permutation(picks)
    with path.open("wb") as file:
        for start in range(0, len(picks), CHUNK):
            rows = _cic_rows(pool[picks[start : start + CHUNK]], day, start, len(picks), rng)
            if path.name == BIG_DAY:
                rows = _with_addresses(rows, rng)
            header = ",".join(rows.columns).encode() + b"\r\n"
            text = rows.write_csv(include_header=False, line_terminator="\r\n").encode()
            text = text.replace(b",inf", b",Infinity")
            if start == 0:
                file.write(header)
                lines = text.splitlines(keepends=True)
                for _ in range(REPEATED_HEADERS.get(day, 0)):
                    lines.insert(rng.integers(1, len(lines)), header)
                for _ in range(ROWS_OF_1970.get(day, 0)):
                    broken = b"0,0,10/01/1970 03:04:26,-919011000000," + b"0," * 75 + b"Benign\r\n"
                    lines.insert(rng.integers(len(lines)), broken)
                text = b"".join(lines)
            file.write(text)
    return path


def _cic_rows(rows, day, start, total, rng):
    n, features = len(rows), rows.columns[2:-1]
    stretch = pl.Series(rng.lognormal(0, 0.1, n))
    timings = [name for name in features if re.search("Duration|IAT|Active|Idle", name)]
    rows = rows.with_columns(pl.col(features).cast(pl.Float64)).with_columns(
        pl.col(timings) * stretch
    )
    instant = pl.Series((start + np.arange(n)) % 170 == 7)  # As often as in the published files.
    duration = pl.when(instant).then(0).otherwise(pl.col("Flow Duration").ceil())
    rows = rows.with_columns(duration.alias("Flow Duration"))
    per_second = 1e6 / pl.col("Flow Duration")
    rows = rows.with_columns(
        (pl.sum_horizontal("^TotLen.*$") * per_second).alias("Flow Byts/s"),
        (pl.sum_horizontal("^Tot .*$") * per_second).alias("Flow Pkts/s"),
    )
    seconds = 8.5 * 3600 + (start + np.arange(n)) * (9 * 3600 / total)
    midnight = np.datetime64(datetime.strptime(f"{day}-2018", "%d-%m-%Y"), "ms")
    times = pl.Series(midnight + seconds.astype("timedelta64[s]"))
    return rows.select(
        pl.col("Dst Port", "Protocol").cast(pl.Int64),
        times.dt.strftime("%d/%m/%Y %I:%M:%S").alias("Timestamp"),
        *(_as_published(name) for name in features),
        Label="@label",
    )


def _as_published(name):
    """Ten digits at most, and no ".0", as the publisher's files have."""
    if FRACTIONAL.search(name):
        return pl.col(name).round_sig_figs(10).cast(pl.String).str.strip_suffix(".0")
    return pl.col(name).round().cast(pl.Int64)


def _with_addresses(rows, rng):
    def draw(high):
        return pl.Series(rng.integers(1, high, len(rows)))

    source = pl.format("172.31.{}.{}", draw(70), draw(250))
    target = pl.format("198.18.{}.{}", draw(250), draw(250))
    port = pl.lit(draw(65_000))
    return rows.select(
        pl.format("{}-{}-{}-{}-{}", source, target, port, "Dst Port", "Protocol").alias("Flow ID"),
        source.alias("Src IP"),
        port.alias("Src Port"),
        target.alias("Dst IP"),
        pl.all(),
    )


def argus_flows(flows=2000, seconds=1800, seed=0):
    """Flows as text, with padded directions, hexadecimal and empty ports, and odd sources."""
    rng = np.random.default_rng(seed)

    def pick(values, p=None):
        return pl.Series(values).gather(rng.choice(len(values), flows, p=p))

    labels = pick(
        [
            "flow=Background-UDP-Established",
            "flow=From-Normal-V47-Grill",
            "flow=From-Botnet-V47-TCP-Attempt-SPAM",
            "flow=To-Botnet-V47-ICMP",
            "flow=To-Normal-V47-UDP-NTP-server",
        ],
        [0.84, 0.07, 0.07, 0.01, 0.01],
    )
    hosts = [f"10.{h >> 16}.{h >> 8 & 255}.{h & 255}" for h in range(max(flows // 30, 5))]
    start = np.datetime64("2011-08-16T10:01:46.972101")
    times = start + np.sort(rng.integers(0, seconds * 10**6, flows)).astype("timedelta64[us]")
    source = (
        pl.when(labels.str.contains("From-Botnet"))
        .then(pick(["192.0.2.165", "192.0.2.191"]))
        .when(labels.str.contains("From-Normal"))
        .then(pick(["192.0.2.134", "192.0.2.164", "192.0.2.170"]))
        .otherwise(pick([*hosts, "00:15:17:2c:e5:2d", "fe80::1"]))
    )
    size = pl.Series(60 + rng.lognormal(5, 2, flows).astype(int))
    return pl.select(
        StartTime=pl.Series(times).dt.strftime("%Y/%m/%d %H:%M:%S%.6f"),
        Dur=pl.Series(rng.exponential(3, flows).round(6)).cast(pl.Decimal(18, 6)),
        Proto=pick(["tcp", "udp", "icmp", "arp"], [0.4, 0.45, 0.1, 0.05]),
        SrcAddr=source,
        Sport=pick(["1078", "49213", "0x0008", None]),
        Dir=pick(["   ->", "  <->", "  <?>"]),
        DstAddr=pick(hosts),
        Dport=pick(["53", "80", "25", "443", "0x0303", None]),
        State=pick(["CON", "S_", "FSPA_FSPA"]),
        sTos=pick(["0", None]),
        dTos=pick(["0", None]),
        TotPkts=size // 500 + 1,
        TotBytes=size,
        SrcBytes=size // 2,
        Label=labels,
    ).cast(pl.String)


def argus_capture(path, flows=2000, seconds=1800, seed=0, edition=False):
    """The tarball's ``edition`` has the same flows in another order, with other label numbers."""
    rows = argus_flows(flows, seconds, seed)
    if edition:
        rows = rows.reverse().with_columns(pl.col("Label").str.replace("V47", "V6"))
    rows.write_csv(path)
    return path


def card_for(name, files, folder, reader="cicflowmeter", address="", editions=None):
    """Writes ``folder/datasets/NAME.toml``. ``editions`` maps a file's name to its other copy."""

    def sha256(path):
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    lines = [f'{key} = "Made up."' for key in ("summary", "terms", "citation")]
    lines.append(f'reader = "{reader}"')
    for path in files:
        other, url = (editions or {}).get(path.name), address and f"{address}/{path.name}"
        lines += ["[[files]]", f'name = "{path.name}"', f"bytes = {path.stat().st_size}"]
        lines += [f'sha256 = "{sha256(path)}"', f'url = "{url}"']
        lines.append(f"editions = {json.dumps([sha256(other)] if other else [])}")
        labels = ", ".join(f'"{k}" = {n}' for k, n in CIC_DAYS.get(path.name, {}).items())
        lines.append(f"labels = {{ {labels} }}")
    card = Path(folder, "datasets", f"{name}.toml")
    card.parent.mkdir(parents=True, exist_ok=True)
    card.write_text("\n".join(lines))
    return card


def zeek_flows(count, seed=0):
    """Connections over four days from 14 March 2024, under the names of Zeek's conn.log."""
    rng = np.random.default_rng(seed)

    def pick(values):
        return pl.Series(values).gather(rng.integers(0, len(values), count))

    def amounts(mean):
        return rng.lognormal(mean, 1.5, count).astype(int)

    def unless_unset(values):
        return pl.Series(values).scatter(unset, None)

    inside = [f"10.0.{a}.{b}" for a in range(20) for b in range(1, 200)]
    outside = [".".join(map(str, each)) for each in rng.integers(11, 224, (20_000, 4))]
    outside += [f"2001:db8::{n:x}" for n in range(1, 2000)]
    histories = ["".join(rng.choice(list("SshADadFfRrTt"), rng.integers(1, 9))) for _ in range(999)]
    unset = np.flatnonzero(rng.random(count) < 0.2)
    flows = {
        "ts": (1_710_374_400 + np.sort(rng.random(count)) * 4 * 86_400).round(6),
        "uid": "C" + pl.Series(rng.integers(10**16, 10**17, count)).cast(pl.String),
        "id.orig_h": pick(inside),
        "id.orig_p": rng.integers(32_768, 61_000, count),
        "id.resp_h": pick(outside),
        "id.resp_p": pick([53, 80, 443, 443, 22, 8080]),
        "proto": pick(["tcp", "tcp", "udp"]),
        "service": pick(["dns", "http", "ssl", "quic,ssl", None]),
        "duration": unless_unset(rng.lognormal(-1, 2, count).round(6)),
        "orig_bytes": unless_unset(amounts(6)),
        "resp_bytes": unless_unset(amounts(7)),
        "conn_state": pick(["SF", "SF", "S0", "REJ", "RSTO", "OTH"]),
        "local_orig": pick([True, False]),
        "local_resp": pick([True, False]),
        "missed_bytes": np.zeros(count, int),
        "history": pick(histories),
        "orig_pkts": amounts(2),
        "orig_ip_bytes": amounts(6),
        "resp_pkts": amounts(2),
        "resp_ip_bytes": amounts(7),
        "tunnel_parents": pick([None]).cast(pl.String),
    }
    return pl.DataFrame(flows)


def zeek_log(path, flows):
    """Adds the flows to a log: JSON lines if its name ends in .json, and else tab-separated."""
    with path.open("ab") as file:
        if path.suffix == ".json":  # Zeek leaves out the fields that are not set.
            lines = flows.select(pl.struct(pl.all()).struct.json_encode()).to_series()
            lines = lines.str.replace_all(r',"\w+":null', "")
            lines.to_frame().write_csv(file, include_header=False, quote_style="never")
            return path
        if not file.tell():
            fields = "\t".join(flows.columns)
            file.write(f"#separator \\x09\n#unset_field\t-\n#fields\t{fields}\n".encode())
        flows = flows.with_columns(pl.col(pl.Boolean).replace_strict({True: "T", False: "F"}))
        flows.write_csv(
            file, include_header=False, separator="\t", null_value="-", float_precision=6
        )
    return path


def eve(kind, flow, **more):
    """A record of Suricata's, on the flow with this number."""
    start = f"2024-03-14T10:00:{flow:02}"
    sizes = {f"{of}_to{side}": 9 for of in ("pkts", "bytes") for side in ("server", "client")}
    times = {"start": f"{start}.000000+0100", "end": f"{start}.250000+0100", "age": 0}
    return {
        "timestamp": "2024-03-14T10:05:00.000000+0100",
        "flow_id": 2**50 + flow,
        "event_type": kind,
        **{"src_ip": "10.0.0.1", "src_port": 5, "dest_ip": "10.0.0.2", "dest_port": 80},
        "proto": "TCP",
        "flow": sizes | times | {"state": "closed", "reason": "timeout", "alerted": False},
        **more,
    }
