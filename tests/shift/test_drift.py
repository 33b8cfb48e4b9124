import csv
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import jensenshannon
from scipy.stats import wasserstein_distance

import cybercl
from cybercl.shift.features import drifted_most
from cybercl.shift.record import ShiftMaps
from made import dataset, recipe

FOLDER = Path("results/shift/mine.ours")
STEPS = [0, 0, 1, 1, 4]


@pytest.fixture
def stream():
    """The same rows each day, moved along ``drifting``. Day n has 10·(n + 1) attacks in 100."""
    x = np.random.default_rng(0).random((100, 2)).round(3)
    days = [
        pl.DataFrame({"steady": x[:, 0], "drifting": x[:, 1] + step}).with_columns(
            kind=pl.Series(np.where(np.arange(100) < 10 * (day + 1), "scan", "normal")),
            time=pl.lit(f"2024-01-0{day + 1} 12:00:00"),
        )
        for day, step in enumerate(STEPS)
    ]
    dataset(pl.concat(days))
    settings = 'length = "1d"\nwarm_up = "2024-01-02"'
    return recipe(f'generator = "periods"\n[settings]\n{settings}\n[protocol]\nname = "stream"')


def test_a_stream_gets_curves_of_the_known_moves(stream, cli):
    found = json.loads(cli("shift", "--scenario", stream, "--json").stdout)
    assert found["maps"] == {} and list(found["drift"]) == ["cosine", "wasserstein", "label_shift"]
    low, high = cybercl.load_scenario(stream).lock.bounds
    moves = np.array(STEPS) / (high[1] - low[1])
    curve = found["drift"]["wasserstein"]
    assert curve["from_warm_up"] == pytest.approx([None, *moves[1:]], abs=1e-6)
    assert curve["from_previous"] == pytest.approx([None, *np.diff(moves)], abs=1e-6)
    shares = jensenshannon([0.9, 0.1], [0.5, 0.5], base=2) ** 2
    assert found["drift"]["label_shift"]["from_warm_up"][4] == pytest.approx(shares)
    [moved] = found["moved"]
    assert (moved["name"], moved["farthest"]) == ("drifting", [0, 4])
    assert [each["moved"] for each in found["samples"]] == [[], [], ["drifting"], [], ["drifting"]]

    table = list(csv.DictReader((FOLDER / "wasserstein.csv").read_text().splitlines()))
    assert float(table[4]["from the period before"]) == pytest.approx(moves[4] - moves[3], 1e-5)
    assert "warm-up: drifting" in (FOLDER / "wasserstein.svg").read_text()
    assert (FOLDER / "wasserstein.pdf").read_bytes().startswith(b"%PDF")
    assert list(ShiftMaps.read(Path(f"{FOLDER}.json")).drift) == list(found["drift"])
    assert "0.80/0.60" in cli("shift", "--scenario", stream).stdout


def test_measures_that_train_give_curves_when_named(stream):
    names = "interference,emulator_cross_entropy"
    for curve in cybercl.shift_maps(stream, names, set={"steps": 5}).drift.values():
        assert None not in curve.from_warm_up[1:] + curve.from_previous[1:]
        assert curve.from_warm_up[1] == curve.from_previous[1]


def test_a_period_without_rows_is_passed_over():
    random = np.random.default_rng(0)
    periods = {index: random.random((40, 1)) * (index + 1) for index in (0, 1, 3, 4)}
    [moved], by_period = drifted_most(periods.items(), ["a"], 40)
    gaps = [wasserstein_distance(periods[0][:, 0], periods[i][:, 0]) for i in (1, 3, 4)]
    assert moved.distance == pytest.approx(np.mean(gaps)) and list(by_period) == [1, 4]
