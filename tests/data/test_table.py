from pathlib import Path

import numpy as np
import polars as pl
import pytest

import cybercl
from cybercl.data import lines
from cybercl.data.datasets import open_dataset
from cybercl.data.feature_view import FeatureView

ROWS = 200


def table(**columns):
    rng = np.random.default_rng(0)
    kind = np.resize(["normal", "normal", "dos", "scan"], ROWS)
    made = {name: make(rng, kind) for name, make in columns.items()}
    return pl.DataFrame(
        {"size": rng.integers(0, 50, ROWS), **made, "attack_type": kind}
    ).write_csv()


def amounts(rng, _):
    return rng.integers(0, 30, ROWS)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        *((name, amounts) for name in ("sport", "dsport", "L4_SRC_PORT", "id.resp_p", "Dst Pt")),
        *((name, amounts) for name in ("srcip", "IPV4_DST_ADDR", "Stime", "flow_id", "index")),
        ("FLOW_START_MILLISECONDS", amounts),
        ("peer", lambda rng, _: [f"10.0.0.{n}" for n in amounts(rng, _)]),
        ("seen", lambda rng, _: [f"2024-03-14 10:{n:02}" for n in amounts(rng, _)]),
        ("token", lambda *_: [f"C{n}x" for n in range(ROWS)]),
        ("n", lambda *_: np.arange(ROWS)),
        ("n", lambda *_: np.resize(np.arange(50), ROWS)),
        ("n", lambda rng, _: rng.integers(0, 2, ROWS).cumsum()),
        ("origin", lambda rng, _: [f"day{n}.pcap" for n in amounts(rng, _)]),
        ("n", lambda rng, _: rng.permutation(ROWS)),
        ("n", lambda rng, _: rng.integers(1, 9, ROWS).cumsum()),
        ("id", lambda rng, _: rng.choice(10**6, ROWS, replace=False)),
        ("y", lambda _, kind: (kind != "normal").astype(int)),
        ("y", lambda _, kind: np.unique(kind, return_inverse=True)[1]),
        ("tool", lambda rng, kind: np.where(kind == "normal", "", rng.choice(["a", "b"], ROWS))),
        ("attack_id", lambda rng, kind: (kind != "normal") * rng.integers(1, 9, ROWS)),
        ("subclass", lambda rng, kind: kind + rng.choice(["-a", "-b"], ROWS)),
        ("label", lambda rng, kind: ((kind != "normal") ^ (rng.random(ROWS) < 0.1)).astype(int)),
    ],
)
def test_not_a_feature(read, name, make):
    rows = read(table(**{name: make}), label="attack_type")
    assert rows.drop("@label", "@time", strict=False).columns == ["size"]
    assert name in open_dataset("mine").left_out


@pytest.mark.parametrize(
    ("name", "make"),
    [
        *((name, amounts) for name in ("ID", "ct_src_dport_ltm", "is_sm_ips_ports", "sttl")),
        *((name, amounts) for name in ("response_time", "category", "FLOW_DURATION_MILLISECONDS")),
        ("stcpb", lambda rng, _: rng.integers(10**9, 2 * 10**9, ROWS)),
        ("ID", lambda rng, kind: np.where(kind == "normal", amounts(rng, kind), 291)),
        ("rate", lambda rng, kind: rng.random(ROWS) + (kind != "normal")),
        ("spare", lambda *_: np.zeros(ROWS)),
    ],
)
def test_a_feature(read, name, make):
    assert read(table(**{name: make})).columns == ["size", name, "@label"]


def test_text_is_one_hot_over_all_files(read):
    first = "proto,label\ntcp,normal\nUDP,normal\nudp ,dos\n"
    rows = read(first, "proto,label\nicmp,DoS\nTCP,dos\n")
    assert rows.to_dict(as_series=False) == {
        "proto=icmp": [0, 0, 0, 1, 0],
        "proto=tcp": [1, 0, 0, 0, 1],
        "proto=udp": [0, 1, 1, 0, 0],
        "@label": ["Benign", "Benign", "dos", "dos", "dos"],
    }


def test_settings_overrule_the_guesses(read):
    text = table(sport=amounts, flag=lambda *_: np.resize([6, 17, 6], ROWS))
    rows = read(text, keep="sport", text=["flag"], ignore="size")
    assert rows.columns == ["sport", "flag=17", "flag=6", "@label"]
    with pytest.raises(cybercl.UserError, match="Did you mean 'flag'"):
        read(text, ignore="flags")


def test_parquet_types(read):
    cells = {
        "up": [True, False],
        "version": ["1.2.10"] * 2,
        "hops": [[1], [2]],
        "label": [0.0, 1.0],
    }
    pl.DataFrame(cells).write_parquet(path := Path("flows.parquet"))
    assert read(path).rows() == [(1, 1, "Benign"), (0, 1, "1")]
    assert open_dataset("mine").left_out == {"hops": "not read"}


def test_missing_values_are_counted(read):
    rows = read("x,y,label\n1,,normal\nNaN,inf,dos\n0x1F,-,dos\n4,5,\n2,7,normal\n")
    assert rows.rows() == [(1, 0, "Benign"), (0, 0, "dos"), (31, 0, "dos"), (2, 7, "Benign")]
    (part,) = open_dataset("mine").parts
    assert (part.repaired_rows, sum(part.dropped.values())) == (3, 1)


def test_a_column_that_is_not_needed_stops_nothing(read, monkeypatch):
    monkeypatch.setattr(lines, "SAMPLE", 200)
    monkeypatch.setattr(lines, "BLOCK", 5000)
    rows = [f"{n % 7},{n % 9},0,0,word{n // 2},normal" for n in range(2100)]
    rows[-2:] = "1,1,10.0.0.1,2.5,word,normal", "1,http,0,0,word,normal"
    got = read("x,dport,peer,rare,agent string,label\n" + "\n".join(rows), include=["dport"])
    assert got.columns == ["x", "rare", "dport", "@label"] and got["rare"].sum() == 2.5
    assert got["dport"][-1] == -1
    assert open_dataset("mine").left_out["agent string"] == "more than 1,000 different values"


def test_a_number_past_float32_stays_the_largest(read):
    assert read("x,label\n1e47,normal\n-1e47,normal\n")["x"].to_list() == [
        np.finfo(np.float32).max,
        np.finfo(np.float32).min,
    ]


def test_numbers_with_units_are_not_quietly_taken_for_text(read):
    with pytest.raises(cybercl.UserError, match=r"column 'delay': '\d+ ms' is not a number"):
        read(table(delay=lambda rng, _: [f"{n} ms" for n in amounts(rng, _)]))


@pytest.mark.parametrize(
    ("column", "cells", "settings", "labels"),
    [
        ("label", ["0", "1.0", "0.0"], {}, ["Benign", "1", "Benign"]),
        ("class", ["normal.", "smurf.", "Normal"], {}, ["Benign", "smurf", "Benign"]),
        ("attack_cat", ["", "Fuzzers", " "], {"benign": ""}, ["Benign", "Fuzzers", "Benign"]),
        (
            "k",
            ["ok", "0", "Fine"],
            {"label": "K", "benign": ["OK", "fine"]},
            ["Benign", "0", "Benign"],
        ),
        ("is_benign", ["1", "0", "1"], {"benign": 1}, ["Benign", "0", "Benign"]),
    ],
)
def test_labels(read, column, cells, settings, labels):
    text = f"x,{column}\n" + "".join(f"{x},{cell}\n" for x, cell in zip("715", cells, strict=True))
    assert read(text, **settings)["@label"].to_list() == labels


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("x,kind\n1,a\n", {}, "--label COLUMN"),
        ("x,kind\n1,a\n", {"label": "knd"}, "Did you mean 'kind'"),
        ("x,label\n1,ok\n2,bad\n", {}, "--benign VALUE. The labels are: bad, ok"),
        ("x,label\n1,normal\n2,bad\n", {"benign": "norml"}, "Did you mean 'normal'"),
        ("x,label\n1,0\n2,1\n7,2\n", {}, "--benign VALUE"),
        ("x,is_benign\n1,0\n2,1\n", {}, "--benign VALUE"),
        ("sport,label\n1,0\n2,1\n", {}, "No column is left"),
        ("x,label\n1,0\n", {"reader": "tabel"}, "Did you mean 'table'"),
        ("x,label\n1,0\n", {"reader": "cicflowmeter"}, "none of CICFlowMeter's"),
        ("x,label\n1,0\n", {"decimals": ","}, "Did you mean 'decimal'"),
        ("x,label\n1,0\n", {"encoding": "utf-9"}, "Unknown encoding"),
    ],
)
def test_what_cannot_be_guessed_is_asked_for(read, text, settings, message):
    with pytest.raises(cybercl.UserError, match=message):
        read(text, **settings)


def test_times_under_any_name_and_coded_attack_types_are_not_features():
    rows = ["size,received,end_time,start_time,type,label"]
    for row in range(60):
        start, kind = 1_700_000_000 + row * 37 % 61, row % 3
        label = "NaN" if row == 7 else "bad" if kind else "normal"
        rows.append(f"{row % 7},{start + 9},{start + 500},{start},{kind},{label}")
    Path("flows.csv").write_text("\n".join(rows))
    dataset = cybercl.import_data("ours", ["flows.csv"], ignore="received")
    assert dataset.labels == {"bad": 39, "Benign": 20}
    assert (
        FeatureView(dataset, dataset.parts).frames[0].collect()["@time"].dt.epoch("s")[0]
        == 1_700_000_000
    )
    dataset = cybercl.import_data("ours", ["flows.csv"], replace=True)
    assert FeatureView(dataset, dataset.parts).features == ["size"]
