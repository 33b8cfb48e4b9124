"""The published datasets, against their own files read by NumPy and pandas."""

import json
from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl

import cybercl
from cybercl.data.cards import cards
from cybercl.data.datasets import open_dataset
from cybercl.data.feature_view import FeatureView


def test_cards_have_checksums_addresses_and_entries_to_cite():
    totals = {"android-apigraph": 320_315, "netflow-v2-sample": 205_636}
    for name, rows in (totals | {"cic-ids2017-sample": 45_919}).items():
        card = cards()[name]
        assert sum(sum(file.labels.values()) for file in card.files) == rows
        assert card.how_to_get == f"cybercl data fetch {name}"
    for card in cards().values():
        assert card.synthetic or card.bibtex.startswith("@")
        assert card.bibtex.count("{") == card.bibtex.count("}")
    assert all("licence" in cards()[name].terms for name in totals)


def test_android(real_data):
    folder, files = real_data / "android-apigraph", ["2017-11_selected.npz", "2013-08_selected.npz"]
    for file in files:
        dataset = cybercl.fetch_data("android-apigraph", files=[file], folder=real_data)
    assert [part.file for part in dataset.parts] == files[::-1]
    seen, arrays = FeatureView(dataset, dataset.parts), np.load(folder / files[0])
    assert seen.features == list(json.loads(next(folder.glob("*.json")).read_text()))
    x, marks = arrays["X_train"], seen.marks[1].collect()
    assert np.array_equal(seen.values(1, np.arange(len(x)), seen.features), x)
    assert np.array_equal(marks["@label"] != "Benign", arrays["y_train"] > 0)
    assert marks["@label"][0] == arrays["y_mal_family"][0]
    assert set(marks["@time"]) == {datetime(2017, 11, 1)}
    assert dataset.parts[1].size < x.size / 8


def test_netflow(real_data, stock):
    stock("netflow-v2-sample")
    dataset = open_dataset("netflow-v2-sample")
    assert [part.labels for part in dataset.parts] == [
        f.labels for f in cards()[dataset.name].files
    ]
    assert len({label.lower() for label in dataset.labels}) == len(dataset.labels)
    seen = FeatureView(dataset, dataset.parts)
    raw = pd.concat(pd.read_parquet(real_data / dataset.name / p.file) for p in dataset.parts)
    raw = raw.drop(columns=raw.filter(regex="PORT|M.._TTL|WIN_MAX|QUERY_ID|Label|Attack").columns)
    assert seen.features == list(raw.columns) and len(seen.features) == 34
    largest = float(np.finfo(np.float32).max)
    assert raw.max().max() > largest
    expected = raw.clip(upper=largest).to_numpy(np.float32)
    assert np.array_equal(pl.concat(seen.frames).select(seen.features).collect(), expected)


def test_the_week_keeps_its_rows_and_times(real_data, stock):
    stock("cic-ids2017-sample")
    dataset = open_dataset("cic-ids2017-sample")
    paths = [real_data / dataset.name / f"{part.file}.gz" for part in dataset.parts]
    raw = pd.concat(pd.read_csv(path, usecols=["Timestamp"]) for path in paths)
    times = pl.concat(FeatureView(dataset, dataset.parts).marks).collect()["@time"]
    assert np.array_equal(times, pd.to_datetime(raw.Timestamp, format="ISO8601"))
