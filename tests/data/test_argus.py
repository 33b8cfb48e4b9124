import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import cybercl
import lookalikes
from cybercl.data.datasets import open_dataset


def by_pandas(path, seconds):
    flows = pd.read_csv(path, dtype={"Sport": str, "Dport": str}, parse_dates=["StartTime"])
    length, start = pd.Timedelta(seconds=seconds), flows.StartTime.min()
    flows["window"] = (flows.StartTime - start) // length + 1
    flows["port"] = flows.Dport.map(lambda port: int(port, 0), na_action="ignore")
    flows["bot"] = flows.Label.str.contains("From-Botnet")
    flows["known"] = flows.Label.str.contains("From-Botnet|From-Normal")
    groups = flows.groupby(["window", "SrcAddr"])
    top = flows.groupby(["window", "SrcAddr", "Proto"]).size().unstack(fill_value=0).idxmax(axis=1)
    return pd.DataFrame(
        {
            "flows": groups.size(),
            "bytes": groups.TotBytes.sum(),
            "bytes per flow": groups.TotBytes.mean(),
            "seconds per address": groups.Dur.sum() / groups.DstAddr.nunique(),
            "addresses": groups.DstAddr.nunique(),
            "ports": groups.port.nunique(),
            **{f"proto={name}": top == name for name in ("tcp", "udp", "icmp")},
            "proto=other": ~top.isin(["tcp", "udp", "icmp"]),
            "@label": groups.bot.any().map({True: "Botnet", False: "Benign"}),
            "@time": start + (groups.window.first() - 1) * length,
            "@window": groups.window.first(),
            "@verified": groups.known.any(),
        }
    )


def assert_same(ours, theirs):
    assert ours.columns == list(theirs.columns)
    for column in ours:
        if column.name.startswith("@"):
            assert column.to_list() == list(theirs[column.name])
        else:
            np.testing.assert_allclose(column, theirs[column.name].astype(float), rtol=2e-7)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=12)
@given(st.integers(1, 1500), st.sampled_from([1, 10, 300, 10_000]), st.integers(0, 99))
def test_groups_match_pandas_in_any_order(read, flows, window, seed):
    path = lookalikes.argus_capture(Path("a.binetflow"), flows, seed=seed)
    rows = read(path, options={"window": window})
    assert_same(rows, by_pandas(path, window))
    other = lookalikes.argus_capture(Path("b.binetflow"), flows, seed=seed, edition=True)
    assert_frame_equal(read(other, options={"window": window}), rows, check_exact=True)


def test_background_can_be_left_out(read):
    path = lookalikes.argus_capture(Path("a.binetflow"))
    everything, verified = read(path), read(path, options={"background": False})
    assert_frame_equal(verified, everything.filter("@verified"))
    assert len(verified) == 5 * 6 < len(everything)  # Five known hosts in six windows.


@pytest.mark.parametrize("options", [{"window": 0}, {"window": "long"}, {"windows": 10}])
def test_bad_settings_are_named(read, options):
    with pytest.raises(cybercl.UserError, match="window"):
        read(lookalikes.argus_capture(Path("a.binetflow"), 50), options=options)


def test_tabs_extra_columns_and_management_records(read):
    flows = lookalikes.argus_flows(300)
    record = {"StartTime": "2011/08/16 09:00:00.000000", "Proto": "man", "SrcAddr": "0"}
    odd = pl.concat([pl.DataFrame(record), flows], how="diagonal").with_columns(sTtl=64)
    expected = read(flows.write_csv())
    assert_frame_equal(read(odd.write_csv(separator="\t")), expected)
    assert open_dataset("mine").parts[0].dropped == {"a management record": 1}


def test_a_missing_column_is_named(read):
    with pytest.raises(cybercl.UserError, match="need the columns TotBytes"):
        read(lookalikes.argus_flows(20).drop("TotBytes").write_csv())


def test_damaged_groups_are_made_again(read, home):
    path = lookalikes.argus_capture(Path("a.binetflow"), 200)
    rows = read(path)
    (kept,) = (home / "cache" / "groups").rglob("*.parquet")
    content = kept.read_bytes()
    kept.write_bytes(content[:60] + bytes(40) + content[100:])
    assert_frame_equal(read(path), rows)
    shutil.rmtree(home / "cache")
    assert_frame_equal(read(path), rows)


def test_real_captures(read, real_data):
    six, eleven = sorted((real_data / "ctu-13").iterdir())
    for path, groups, bots in ((six, 104_817, 26), (eleven, 31_127, 7)):
        rows = read(path)
        assert (len(rows), (rows["@label"] == "Botnet").sum()) == (groups, bots)
    assert_same(rows, by_pandas(eleven, 300))
    odd = real_data / "odd-files"
    edition = read(odd / "ctu13-capture-11-tarball-edition.binetflow.gz")
    assert_frame_equal(edition, rows, check_exact=True)
    with pytest.raises(cybercl.UserError, match="line 2, column 'StartTime': 'jueves, 18 de"):
        read(odd / "ctu13-saved-by-a-spreadsheet.csv")
