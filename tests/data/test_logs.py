"""Sensors' logs, in the forms that their own documentation and source give."""

import gzip
import io
import json
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import cybercl
import lookalikes
from cybercl.data import lines
from cybercl.data.datasets import open_dataset

CASES = Path(__file__).with_name("cases")
ZEEK = (CASES / "zeek-tsv.log").read_text()


def test_zeek_logs_that_were_rotated_packed_or_joined(read, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK", 900)
    header, rows = ZEEK.splitlines(True)[:8], ZEEK.splitlines(True)[8:-1]
    logs = ["".join([*header, *some, "#close\t2024\n"]) for some in (rows[:20], [], rows[20:])]
    expected = read(ZEEK)
    assert_frame_equal(read("".join(logs)), expected)
    assert not open_dataset("mine").parts[0].dropped
    assert_frame_equal(read(*(gzip.compress(log.encode()) for log in logs)), expected)
    assert open_dataset("mine").skipped == {"file1.csv": "no rows to keep"}
    swapped = logs[2].replace("orig_bytes\tresp_bytes", "resp_bytes\torig_bytes")
    with pytest.raises(cybercl.UserError, match="line 36"):
        read(logs[0] + swapped)


def test_zeeks_lists_and_histories_make_few_features(read):
    flows = lookalikes.zeek_flows(3000).with_columns(label=pl.lit("normal"))
    rows = read(lookalikes.zeek_log(Path("conn.log"), flows))
    assert flows["history"].n_unique() > 500 and rows.width < 60
    for letter in "SsDdR":
        expected = [letter in history for history in flows["history"]]
        assert (rows[f"history={letter}"] == 1).to_list() == expected
    expected = ["ssl" in (service or "").split(",") for service in flows["service"]]
    assert (rows["service=ssl"] == 1).to_list() == expected and "quic,ssl" in flows["service"]
    assert_frame_equal(read(lookalikes.zeek_log(Path("conn.json"), flows)), rows)


def test_a_field_that_is_never_set_is_left_out_and_a_late_one_is_not(read, monkeypatch):
    monkeypatch.setattr(lines, "SAMPLE", 1000)
    late = pl.when(pl.int_range(50) == 49).then(2.5)
    flows = lookalikes.zeek_flows(50).with_columns(duration=late, resp_pkts=None, label=0)
    rows = read(lookalikes.zeek_log(Path("conn.log"), flows))
    assert rows["duration"].sum() == 2.5 and open_dataset("mine").left_out["resp_pkts"] == "empty"


def test_zeek_json_with_iso_times_and_other_logs(read):
    record = json.loads((CASES / "zeek-jsonl.log").read_text().splitlines()[0])
    record |= {"ts": "2024-03-14T09:47:31.767136Z", "local_orig": True, "tunnel_parents": ["C1"]}
    assert read(json.dumps(record))["@time"][0] == datetime(2024, 3, 14, 9, 47, 31, 767_136)
    with pytest.raises(cybercl.UserError, match=r"not conn\.log"):
        read("#separator \\x09\n#fields\tts\tquery\n1.0\texample.org\n")


def test_suricatas_flows_are_taken_from_among_its_other_records(read, monkeypatch):
    flow = lookalikes.eve(
        "flow", 1, label="normal", tcp={"tcp_flags_ts": "1b", "tcp_flags_tc": "00"}
    )
    other = [{"event_type": "stats", "stats": {"flow": {"tcp": 1}}}, lookalikes.eve("alert", 1)]
    text = "".join(json.dumps(record) + "\n" for record in [*other, flow])
    for each in (text, text + "\n"):  # A blank line takes the slower way.
        (row,) = read(each).to_dicts()
        assert row["@time"] == datetime(2024, 3, 14, 9, 0, 1) and row["flow.age"] == 0.25
        assert {name[-1] for name in row if name.startswith("tcp.")} == {*"FSPA"}
        assert open_dataset("mine").parts[0].dropped == {"its event_type is not flow": 2}
    with pytest.raises(cybercl.UserError, match=r"line 4: .* is not a JSON object"):
        read(text + text[:30])


def test_any_json_lines_are_a_table(read):
    records = [{"size": {"in": n * 7 % 5}, "hops": [1], "label": "normal"} for n in range(3)]
    records[1]["size"]["in"] = "2"
    rows = read("\n".join(map(json.dumps, records)))
    assert rows.to_dict(as_series=False) == {"size.in": [0, 2, 4], "@label": ["Benign"] * 3}


def test_nfdumps_newer_layout_and_hexadecimal_flags(read):
    rows = read(
        "firstSeen,duration,proto,srcAddr,srcPort,dstAddr,dstPort,packets,bytes,flags,label\n"
        "2024-03-14 09:00:00.250,9.000,6,192.0.2.1,51000,192.0.2.2,80,6,693,0xc2,normal\n"
        "2024-03-14 09:00:01.000,0.000,1,192.0.2.1,0,192.0.2.2,8.0,1,84,........,scan\n"
    )
    names = [
        "duration",
        "proto=icmp",
        "proto=tcp",
        "packets",
        "bytes",
        *(f"flags={f}" for f in "CES"),
    ]
    assert rows.columns == [*names, "@label", "@time"]
    assert rows.row(0)[:8] == (9, 0, 1, 6, 693, 1, 1, 1)


def test_nfdumps_summary_after_a_spreadsheet(read):
    text = (CASES / "nfdump-summary.csv").read_text()
    saved = "".join(line + ";" * (26 - line.count(",")) + "\n" for line in text.splitlines())
    assert_frame_equal(read(saved.replace(",", ";")), read(text))


def test_nfstream(read):
    row = {"id": 0, "src_ip": "10.0.0.1", "src_mac": "00:00:5e:00:53:01", "src_oui": "00:00:5e"}
    row |= {"src_port": 5, "dst_ip": "10.0.0.2", "dst_port": 53, "protocol": 17.0, "vlan_id": 3}
    for way in ("bidirectional", "src2dst", "dst2src"):
        row |= {f"{way}_{of}_seen_ms": 1_710_406_800_250 for of in ("first", "last")}
        row |= {f"{way}_{of}": 7 for of in ("duration_ms", "packets", "bytes", "mean_ps")}
    row |= {"application_category_name": "Web", "requested_server_name": "a.example", "label": 0}
    rows = read(pl.DataFrame([row]).write_csv())
    statistics = {name for name, value in row.items() if value == 7}
    others = {"protocol=udp", "application_category_name=web", "@label", "@time"}
    assert set(rows.columns) == statistics | others
    assert rows["@time"][0] == datetime(2024, 3, 14, 9, 0, 0, 250_000)


def test_vpc_logs_without_a_header_or_in_a_custom_format(read):
    flow = (
        "2 111122223333 eni-0b 192.0.2.1 192.0.2.2 5 22 6 20 4249 1710406800 1710406860 ACCEPT OK"
    )
    gap = "2 111122223333 eni-0b - - - - - - - 1710406800 1710406860 - NODATA"
    rows = read(f"{gap}\n{flow}\n", label_from="name")
    assert rows.rows() == [(1, 20, 4249, 1, "file0", datetime(2024, 3, 14, 9))]
    assert open_dataset("mine").parts[0].repaired_rows == 0
    custom = (
        "vpc-id srcaddr dstaddr tcp-flags bytes packets start\nvpc-1 ::1 ::2 18 60 1 1710406800\n"
    )
    assert read(custom, label_from="name").columns[:3] == ["tcp-flags=A", "tcp-flags=S", "bytes"]


def test_arff_against_scipy(read):
    from scipy.io import arff

    text = (
        "% It's a comment\n@RELATION r\n\n@ATTRIBUTE 'byte count' NUMERIC\n"
        "@attribute kind {a,'b c'}\n@attribute verdict {normal,bad}\n"
        "@DATA\n% 1,a,bad\n?,'b c',normal\n5,a,normal\n2.5,a,bad\n"
    )
    rows, (theirs, _) = read(text), arff.loadarff(io.StringIO(text))
    assert np.array_equal(rows["byte count"], np.nan_to_num(theirs["byte count"]))
    assert (rows["kind=b c"] == 1).to_list() == list(theirs["kind"] == b"b c")
    assert rows["@label"].to_list() == ["Benign", "Benign", "bad"]
    with pytest.raises(cybercl.UserError, match="sparse"):
        read("@relation r\n@attribute a real\n@attribute class {x}\n@data\n{0 1, 1 x}\n")


@pytest.mark.parametrize("separator", [",", "   "])
def test_arguss_default_export_has_no_dates(read, separator):
    header = "StartTime Flgs Proto SrcAddr Sport Dir DstAddr Dport TotPkts TotBytes State"
    flow = "10:31:07.123456 e tcp 10.0.0.1 5 -> 10.0.0.2 80 2 120 CON"
    with pytest.raises(cybercl.UserError, match=r"no dates.*ra -r FILE -n -u -c ,"):
        read(f"   {header}\n{flow}\n".replace(" ", separator).lstrip(","), label_from="name")


def test_bits_are_stored_and_read_back(read):
    x = np.random.default_rng(0).integers(0, 2, (50, 130))
    families = ["unknown", "adware"]
    np.savez("2013-02.npz", X_train=x, y_train=[3, 1] + [0] * 48, y_mal_family=families)
    rows = read(Path("2013-02.npz"))
    assert np.array_equal(rows.drop("@label", "@time"), x)
    assert rows["@label"][:3].to_list() == ["unknown family", "adware", "Benign"]
    np.savez("2013-03.npz", X_train=2 * x, y_train=[3, 1] + [0] * 48, y_mal_family=families)
    with pytest.raises(cybercl.UserError, match="neither 0 nor 1"):
        read(Path("2013-03.npz"))


def test_a_row_of_totals_is_no_flow(read):
    lines = (CASES / "nfdump-summary.csv").read_text().splitlines()[:30]
    totals = "Total,,99" + "," * (lines[0].count(",") - 2)
    clean = read("\n".join(lines), label_from="name")
    assert_frame_equal(read("\n".join([*lines, totals]), label_from="name"), clean)
    assert sum(open_dataset("mine").parts[0].dropped.values()) == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (bytes.fromhex("d4c3b2a102000400"), "is a packet capture"),
        (bytes.fromhex("0a0d0d0a1c000000"), "is a packet capture"),
        ('[{"a": 1, "b": 2}, {"a": 3, "b": 4}]', "holds JSON"),
        ('[\n {\n  "a": 1,\n  "b": 2\n }\n]', "holds JSON"),
        ('// a note\n{"a": 1, "b": 2}\n{"a": 3, "b": 4}\n', "holds JSON"),
    ],
)
def test_what_is_no_table_is_named(read, content, cause):
    with pytest.raises(cybercl.UserError, match=cause):
        read(content, label_from="name")


@pytest.mark.parametrize("separator", ",;|\t")
def test_a_table_whose_first_column_holds_json_is_a_table(read, separator):
    rows = [
        [f'{{"k": {n % 3}}}', str(n * 7 % 50), "scan" if n % 2 else "normal"] for n in range(40)
    ]
    lines = [separator.join(row) for row in [["meta", "size", "label"], *rows]]
    assert read("\n".join(lines))["size"].to_list() == [n * 7 % 50 for n in range(40)]
