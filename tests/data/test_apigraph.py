"""Months of Android apps, as people save them with NumPy."""

from pathlib import Path

import numpy as np
import pytest

import cybercl
from cybercl_readers import apigraph

X = np.random.default_rng(0).integers(0, 2, (6, 70))
FAMILIES = np.array(["7", "adware", "adware"])


def month(name="2013-01.npz", families=FAMILIES):
    with Path(name).open("wb") as file:
        np.savez(file, X_train=X, y_train=[1, 2, 2, 0, 0, 0], y_mal_family=families)
    return Path(name)


@pytest.mark.parametrize(
    ("name", "families"),
    [("2013-01.NPZ", FAMILIES), ("2013-01.npz", FAMILIES.astype("S")), ("2013-01.npz", [7, 8, 8])],
)
def test_families_may_be_text_bytes_or_numbers(read, monkeypatch, name, families):
    monkeypatch.setattr(apigraph, "FIRST_APPS", 2)
    rows = read(month(name, families))
    assert np.array_equal(rows.drop("@label", "@time"), X)
    assert rows["@label"][0] == "7" and rows["@label"][3:].to_list() == ["Benign"] * 3


@pytest.mark.parametrize("name", ["january.npz", "0000-01.npz"])
def test_a_name_without_a_month_is_refused(read, name):
    with pytest.raises(cybercl.UserError, match="must give its month"):
        read(month(name))


def test_arrays_that_do_not_agree_are_refused(read):
    with pytest.raises(cybercl.UserError, match="3 are malware, and 1 are named"):
        read(month(families=["adware"]))
    with (path := month()).open("wb") as file:
        np.save(file, X)
    with pytest.raises(cybercl.UserError, match="does not hold X_train"):
        read(path)
