import re
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import cybercl
import lookalikes
from cybercl.data.datasets import open_dataset
from cybercl.data.feature_view import FeatureView

HEADER = (
    "id,Flow ID,Src IP,Src Port,Dst IP,Dst Port,Protocol,Timestamp,Flow Duration,"
    "Total Fwd Packet,Total Bwd packets,Total Length of Fwd Packet,Total Length of Bwd Packet,"
    "Fwd Packet Length Max,Fwd Packet Length Min,Fwd Packet Length Mean,Fwd Packet Length Std,"
    "Bwd Packet Length Max,Bwd Packet Length Min,Bwd Packet Length Mean,Bwd Packet Length Std,"
    "Flow Bytes/s,Flow Packets/s,Flow IAT Mean,Flow IAT Std,Flow IAT Max,Flow IAT Min,"
    "Fwd IAT Total,Fwd IAT Mean,Fwd IAT Std,Fwd IAT Max,Fwd IAT Min,Bwd IAT Total,Bwd IAT Mean,"
    "Bwd IAT Std,Bwd IAT Max,Bwd IAT Min,Fwd PSH Flags,Bwd PSH Flags,Fwd URG Flags,"
    "Bwd URG Flags,Fwd RST Flags,Bwd RST Flags,Fwd Header Length,Bwd Header Length,"
    "Fwd Packets/s,Bwd Packets/s,Packet Length Min,Packet Length Max,Packet Length Mean,"
    "Packet Length Std,Packet Length Variance,FIN Flag Count,SYN Flag Count,RST Flag Count,"
    "PSH Flag Count,ACK Flag Count,URG Flag Count,CWR Flag Count,ECE Flag Count,Down/Up Ratio,"
    "Average Packet Size,Fwd Segment Size Avg,Bwd Segment Size Avg,Fwd Bytes/Bulk Avg,"
    "Fwd Packet/Bulk Avg,Fwd Bulk Rate Avg,Bwd Bytes/Bulk Avg,Bwd Packet/Bulk Avg,"
    "Bwd Bulk Rate Avg,Subflow Fwd Packets,Subflow Fwd Bytes,Subflow Bwd Packets,"
    "Subflow Bwd Bytes,FWD Init Win Bytes,Bwd Init Win Bytes,Fwd Act Data Pkts,Fwd Seg Size Min,"
    "Active Mean,Active Std,Active Max,Active Min,Idle Mean,Idle Std,Idle Max,Idle Min,"
    "ICMP Code,ICMP Type,Total TCP Flow Time,Label,Attempted Category"
)
CORRECTED = HEADER.split(",")


@pytest.fixture
def day():
    return lookalikes.cic_file(Path(lookalikes.BIG_DAY), 0, fewest=20)


def as_corrected(day):
    rows = pl.read_csv(day, infer_schema=False)
    added = re.compile("^id|RST Flags|ICMP|TCP|Attempted")
    rows.columns = [name for name in CORRECTED if not added.search(name)]
    return rows.select(pl.lit("1").alias(n) if added.search(n) else n for n in CORRECTED)


def test_the_publishers_faults_are_mended_and_counted(cli, read):
    files = lookalikes.cic_files("cic", scale=0.0003)
    told = cli("data", "import", "mine", *files).stdout
    assert "dropped 59: repeats the header" in told and "dropped 14: negative duration" in told

    raw = pd.concat([pd.read_csv(file, dtype=str) for file in files])
    raw = raw[(raw.Label != "Label") & ~raw.Timestamp.str.contains("1970")]
    names = list(raw.columns[3:79])
    x = raw[names].astype(float)
    unfit = (~np.isfinite(x)).any(axis=1).sum()
    assert f"Kept {len(raw):,} rows, repaired {unfit} of them, and dropped 73" in told and unfit
    seconds = x["Flow Duration"].clip(lower=1) / 1e6
    x["Flow Byts/s"] = (x["TotLen Fwd Pkts"] + x["TotLen Bwd Pkts"]) / seconds
    x["Flow Pkts/s"] = (x["Tot Fwd Pkts"] + x["Tot Bwd Pkts"]) / seconds

    rows = read(*files)
    assert rows.columns == [*names, "@label", "@time"]
    np.testing.assert_allclose(rows.select(names).to_numpy(), x.to_numpy(), rtol=2e-7)
    assert rows["@label"].to_list() == list(raw.Label)
    assert set(rows["@time"].dt.hour()) == set(range(8, 18))
    assert set(rows["@time"].dt.month()) == {2, 3}


def test_only_the_publishers_days_have_a_twelve_hour_clock(read, day):
    rows = pl.read_csv(day, infer_schema=False).head(2)
    rows = rows.with_columns(Timestamp=pl.Series(["01/03/2018 03:00:00", "01/03/2024 03:00:00"]))
    times = read(rows.write_csv())["@time"].to_list()
    assert times == [datetime(2018, 3, 1, 15), datetime(2024, 3, 1, 3)]


@pytest.mark.parametrize(
    ("written", "hours"),
    [
        (["01/03/2018 02:00:00 AM", "01/03/2018 02:00:00 PM"], [2, 14]),
        (["01/03/2018 02:00:00 AM", "01/03/2018 09:00:00 AM"], [2, 9]),
        (["01/03/2018 02:00:00", "01/03/2018 14:00:00"], [2, 14]),
        (["2018-03-01 02:00:00.123456", "2018-03-01 09:00:00.654321"], [2, 9]),
    ],
)
def test_a_clock_that_says_which_half_of_the_day_is_believed(read, day, written, hours):
    rows = pl.read_csv(day, infer_schema=False).head(2).with_columns(Timestamp=pl.Series(written))
    assert read(rows.write_csv())["@time"].dt.hour().to_list() == hours


@pytest.mark.parametrize("marker", ["Total TCP Flow Time", "Total Connection Flow Time"])
def test_the_corrected_tool_has_a_24_hour_clock(read, day, marker):
    rows = as_corrected(day).head(1).with_columns(Timestamp=pl.lit("2018-03-01 02:00:00"))
    assert read(rows.rename({"Total TCP Flow Time": marker}).write_csv())["@time"][0].hour == 2


@pytest.mark.parametrize("release", ["2018", "corrected"])
@pytest.mark.parametrize(
    "spell", [str, lambda n: re.sub(r"\W", "_", n.lower()), lambda n: n.replace(" ", "")]
)
def test_spellings_give_the_same_features(read, day, release, spell):
    rows = as_corrected(day) if release == "corrected" else pl.read_csv(day, infer_schema=False)
    assert rows.width == {"2018": 84, "corrected": 91}[release]
    assert_frame_equal(read(rows.rename(spell).write_csv()).drop("@time"), read(day).drop("@time"))


@pytest.mark.parametrize(
    ("settings", "labels"),
    [
        ({}, ["Benign", "Botnet", "Benign"]),
        ({"attempted": "attack"}, ["Benign", "Botnet", "Botnet"]),
        ({"attempted": "drop"}, ["Benign", "Botnet"]),
    ],
)
def test_attempted_attacks(read, day, settings, labels):
    rows = as_corrected(day).head(3)
    rows = rows.with_columns(Label=pl.Series(["BENIGN", "Botnet", "Botnet - Attempted"]))
    assert read(rows.write_csv(), **settings)["@label"].to_list() == labels


def test_identifiers_come_only_on_request(read, day):
    raw, rows = pl.read_csv(day, infer_schema=False), read(day, include=["dst_port", "Src IP"])
    assert rows["Dst Port"].to_list() == [int(port) for port in raw["Dst Port"]]
    octets = rows.select(r"^Src IP\.\d$").cast(pl.Int64).rows()
    assert [".".join(map(str, each)) for each in octets] == raw["Src IP"].to_list()
    with pytest.raises(cybercl.UserError, match="Did you mean 'Dst Port'"):
        read(day, include=["Dest Port"])
    with pytest.raises(cybercl.UserError, match="no column 'Src IP'"):
        read(day, raw.drop("Src IP").write_csv(), include=["Src IP"])
    with pytest.raises(cybercl.UserError, match="'window'"):
        read(day, options={"window": 10})


def test_a_file_that_lacks_a_feature_is_named(read, day):
    with pytest.raises(cybercl.UserError, match=r"file1\.csv lacks the column 'Idle Min'"):
        read(day, pl.read_csv(day, infer_schema=False).drop("Idle Min").write_csv())


def test_odd_real_files(read, real_data):
    folder = real_data / "odd-files"
    verbatim = read(folder / "cic2018-verbatim-lines.csv").drop("@time")
    assert len(verbatim) == 7 and np.isfinite(verbatim.drop("@label").to_numpy()).all()
    web = read(folder / "cic2017-web-attacks.csv")
    assert web.columns == verbatim.columns
    assert {"Benign", "Web Attack - XSS", "Web Attack - Sql Injection"} < {*web["@label"]}
    addressed = read(folder / "cic2017-with-addresses.csv")
    assert addressed.drop("@time").columns == verbatim.columns
    assert addressed["@label"].to_list() == ["Web Attack - XSS"] * 652


def test_the_demo_has_every_label_and_no_real_row(stock):
    def rows(dataset):
        seen = FeatureView(dataset, dataset.parts)
        return pl.concat(frame.select(seen.features) for frame in seen.frames).collect()

    names = "cic-demo", "cic-ids2018-sample", "cic-ids2018-infiltration"
    stock(*names)
    demo, sample, infiltration = map(open_dataset, names)
    assert demo.labels.keys() == sample.labels.keys() | infiltration.labels.keys()
    real = pl.concat([rows(sample), rows(infiltration)])
    assert len(real) == 53_877 + 13_210 and len(rows(demo)) > 10_000
    assert {*rows(demo).rows()}.isdisjoint(real.rows())
