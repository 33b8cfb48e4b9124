"""The script that makes the shipped synthetic datasets."""

import runpy
import tomllib
from pathlib import Path

import polars as pl

SCRIPTS = Path(__file__).parents[2] / "scripts"


def test_files_keep_their_order_since_locks_number_rows_by_it(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(SCRIPTS)
    publish = runpy.run_path(str(SCRIPTS / "make_demo_data.py"))["publish"]
    publish.__globals__["TARGET"] = tmp_path
    labels = ["normal", "scan", "normal", "scan"]
    tables = {
        f"{n}.csv": pl.DataFrame({"size": [70 + n, 9, 400, 33], "label": labels})
        for n in (3, 1, 4, 0, 5, 2)
    }
    publish("made", "table", tables)
    card = tomllib.loads((tmp_path / "made.toml").read_text())
    assert [file["name"] for file in card["files"]] == list(tables)
