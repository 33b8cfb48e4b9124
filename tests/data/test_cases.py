"""Small invented files, each with a fault seen in public ones. Most hold the rows of plain.csv."""

import re
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from polars.testing import assert_frame_equal

import cybercl
from cybercl.data.datasets import open_dataset

CASES = Path(__file__).with_name("cases")
FIVE = ["duration", "packets", "bytes", "proto=tcp", "proto=udp"]
KDD = ["duration", "proto", "service", "flag", *(f"c{n}" for n in range(37)), "class", "level"]
UNSW = (
    "srcip,sport,dstip,dsport,proto,state,dur,sbytes,dbytes,service,Spkts,stcpb,Stime,Ltime,"
    "ct_ftp_cmd,is_ftp_login,ct_srv_src,ct_srv_dst,attack_cat,Label"
)


def files(name):
    return sorted((CASES / name).glob("*")) or [CASES / name]


def counts(rows):
    """Benign rows, then those of each attack."""
    found = dict(rows["@label"].value_counts().rows())
    return [found.pop("Benign"), *found.values()]


def part():
    return open_dataset("mine").parts[0]


def test_the_control(read):
    rows = read(CASES / "plain.csv")
    assert rows.columns == [*FIVE, "@label"]
    assert (rows["bytes"].sum(), counts(rows)) == (721_211, [36, 12, 12])


@pytest.mark.parametrize(
    "name",
    [
        *("lab-log.csv", "botiot-seq.csv", "tshark-stream.csv", "severity.csv", "edge-hosts.csv"),
        *("label-binary-and-type.csv", "label-variants.csv", "copy", "date-and-time.csv"),
        *("time-short-micros.csv", "flows.csv.bz2", "flows.csv.xz"),
    ],
)
def test_it_gives_the_controls_rows(read, name):
    rows = read(*files(name)).drop("@time", strict=False)
    assert_frame_equal(rows, read(CASES / "plain.csv"))


@pytest.mark.parametrize(
    ("name", "words", "told"),
    [
        ("severity.csv", [], "(restates the label): severity"),
        ("copy", [], "Skipped monday.csv: a copy of monday (1).csv"),
        ("cic-python.csv", [], "Durations were in seconds"),
        ("cic-minmax.csv", [], "already scaled"),
        ("cic-idle-epoch.csv", [], "repaired 60: the Idle columns held the capture time"),
        ("zeek-as-csv.csv", [], "repaired 6 of them"),
        ("zeek-as-csv.csv", ["--reader", "table"], "repaired 6 of them"),
        ("zeek-as-csv.csv", ["--reader", "table"], "(empty): local_orig, local_resp, tunnel_par"),
        ("nfdump-summary.csv", [], "dropped 3: nfdump's summary"),
        ("label-binary-and-type.csv", ["--benign", "normal"], "Kept 60 rows"),
    ],
)
def test_the_summary_says_what_was_done(cli, name, words, told):
    assert told in cli("data", "import", "mine", *files(name), *words).stdout


@pytest.mark.parametrize(
    ("name", "words", "told"),
    [
        ("tshark-multi.csv", [], "line 5, column 'ip.ttl': '64,128' looks like several values"),
        ("kdd-no-header.txt", ["--label", "normal"], "has no header"),
        ("unsw-no-header.csv", [], "--columns"),
        ("unsw-no-header.csv", ["--columns", "a,b"], "2 columns are named, but the lines of"),
        ("per-class", [], "has no labels"),
        ("cic-unlabelled", [], "has no labels"),
        ("split", [], "part-ab.csv has no header"),
        ("flows.tar.gz", [], "is a tar archive"),
    ],
)
def test_it_is_refused_with_its_cause(cli, name, words, told):
    assert told in cli("data", "import", "mine", *files(name), *words, status=2).stderr


@pytest.mark.parametrize(
    ("name", "settings", "labels", "column", "total"),
    [
        ("zeek-tsv.log", {}, [36, 12, 12], "orig_ip_bytes", 773_211),
        ("zeek-jsonl.log", {}, [36, 12, 12], "orig_ip_bytes", 773_211),
        ("zeek-iot23.log.labeled", {}, [36, 12, 12], "orig_ip_bytes", 773_211),
        ("suricata-eve.json", {}, [36, 12, 12], "flow.bytes_toserver", 721_211),
        ("nfdump-summary.csv", {}, [36, 12, 12], "ibyt", 721_211),
        ("aws-vpc.log", {}, [36, 12, 12], "bytes", 721_211),
        ("kdd.arff", {}, [36, 12, 12], "src_bytes", 721_211),
        ("kdd-no-header.txt", {"columns": KDD}, [36, 12, 12], "c0", 721_211),
        ("unsw-no-header.csv", {"columns": UNSW}, [36, 12, 12], "sbytes", 721_211),
        (
            "split",
            {"columns": "duration,packets,bytes,proto,label"},
            [36, 12, 12],
            "bytes",
            721_211,
        ),
        ("per-class", {"label_from": "name"}, [36, 12, 12], "bytes", 721_211),
        ("cic-unlabelled", {"label_from": "name"}, [36, 24], "Flow Duration", None),
        ("label-unknown.csv", {}, [24, 12, 12], "bytes", None),
        ("cic-part-labelled.csv", {}, [24, 12, 12], "Flow Duration", None),
    ],
)
def test_it_is_read(read, name, settings, labels, column, total):
    rows = read(*files(name), **settings)
    assert counts(rows) == labels
    assert rows[column].sum() == total if total else column in rows
    identifying = re.compile(r"(?i)ts|uid|id\..*|.*(_id|alerted|addr|port|ip)|[sd][ap]|[sl]time")
    assert not [name for name in rows.columns if identifying.fullmatch(name.partition("=")[0])]


def test_zeeks_forms_agree(read):
    expected = read(CASES / "zeek-tsv.log")
    assert expected["@time"][0] == datetime(2024, 3, 14, 9, 47, 31, 767_136)
    assert_frame_equal(read(CASES / "zeek-jsonl.log"), expected)
    assert_frame_equal(read(CASES / "zeek-as-csv.csv"), expected)
    iot = read(CASES / "zeek-iot23.log.labeled")
    assert_frame_equal(iot.drop("@label"), expected.drop("@label"))
    assert set(iot["@label"]) == {"Benign", "PortScan", "DDoS"}


@pytest.mark.parametrize("name", ["cic-idle-epoch.csv", "cic-idle-epoch-600.csv"])
def test_capture_times_in_the_idle_columns(read, name):
    rows = read(CASES / name)
    assert rows.select("^Idle.*$").max_horizontal().max() == 0 < rows["Active Max"].min()
    assert part().repaired_rows == len(rows)


def test_the_python_cicflowmeters_seconds(read):
    row = read(CASES / "cic-python.csv").row(0, named=True)
    assert (row["Flow Byts/s"], row["Flow Duration"]) == pytest.approx((20_037.95, 1_001_200))
    raw = pd.read_csv(CASES / "cic-python.csv")
    assert row["Flow IAT Mean"] == pytest.approx(raw.flow_iat_mean[0] * 1e6)
    # That tool's Active columns may hold the capture time, in seconds.
    assert read(raw.assign(active_max=1.71e9).to_csv(index=False))["Active Max"].max() == 0


@pytest.mark.parametrize("name", ["cic-minmax.csv", "cic-standardised.csv"])
def test_scaled_values_are_kept(read, name):
    rows, raw = read(CASES / name), pd.read_csv(CASES / name)
    assert len(rows) == 60
    for ours, theirs in (("Flow Byts/s", "Flow Bytes/s"), ("Flow Duration", " Flow Duration")):
        np.testing.assert_allclose(rows[ours], raw[theirs], rtol=1e-6)
    with pytest.raises(cybercl.UserError, match="already scaled, and those of"):
        read(CASES / name, CASES / "cic-idle-epoch.csv")


@pytest.mark.parametrize(
    ("name", "missing"), [("time-short-micros.csv", 6), ("cic-excel-time.csv", 60)]
)
def test_unreadable_times_are_missing_and_counted(read, name, missing):
    rows = read(CASES / name)
    assert (len(rows), rows["@time"].null_count(), part().repaired_rows) == (60, missing, missing)


def test_values(read):
    assert read(CASES / "date-and-time.csv")["@time"][0] == datetime(2024, 3, 14, 9, 47, 31)
    assert read(CASES / "duration-clock.csv")["duration"][0] == pytest.approx(1.001)
    assert read(CASES / "bytes-with-unit.csv")["bytes"][3] == 1_200_000
    assert read(CASES / "late-text.csv.gz")["ssl_version=tlsv12"].sum() == 2


@pytest.mark.parametrize(
    ("name", "least", "most"), [("tiny-values.csv", 0.9, 1), ("cic-idle-epoch-600.csv", -1, 0.4)]
)
def test_what_a_stump_makes_of_it(cli, name, least, most):
    cli("data", "import", "mine", CASES / name)
    cli("scenario", "new", "s", "--data", "mine", "--shift", "attacks")
    table = cybercl.run("stump", "s", seeds=1, jobs=1).set_index("strategy")
    assert least < table.loc["stump", "mcc"] <= most
