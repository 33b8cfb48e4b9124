import json
from pathlib import Path
from typing import Annotated

import numpy as np
import pytest

import cybercl
from cybercl.running.result import Result

TUNE = ("tune", "--strategy", "steady,constant", "--scenario", "tiny")


def test_a_resumed_search_equals_a_straight_one_and_run_takes_its_file(toys):
    toys(*TUNE, "--trials", 6, "--jobs", 1)
    resumed = json.loads(toys(*TUNE, "--trials", 12, "--json").stdout)
    assert len(toys.started()) == 12
    toys(*TUNE, "--trials", 12, "--out", "straight.json")
    assert resumed == json.loads(Path("straight.json").read_text())
    found = resumed["strategies"]["steady"]
    assert found["score"] == max(attempt["score"] for attempt in found["history"])
    assert len({attempt["values"]["noise"] for attempt in found["history"]}) == 12

    toys("run", *TUNE[1:], "--seeds", 1, "--params", "params.json")
    info = Result.read(next(Path("results").rglob("steady*/seed-0.json"))).strategy
    assert (info.parameters, info.tuning_trials) == (found["parameters"], 12)
    assert "another --out" in toys(*TUNE, "--seeds", 2, status=2).stderr
    (toys.package / "more.py").write_text("# newer")
    assert "other code or settings" in toys(*TUNE, status=2).stderr


def test_the_search_finds_a_known_optimum_and_sees_no_test_row(tmp_path):
    class Spy:
        """Right exactly as often as its parameter is near 3, and writes down what it is shown."""

        def __init__(self, setup, *, dial: Annotated[float, cybercl.Tune(0, 10)] = 9):
            self.error = abs(dial - 3)

        def learn(self, task):
            if task.index == 0:
                self.model = np.linalg.lstsq(np.c_[task.x, np.ones(2000)], task.y, rcond=1e-4)[0]

        def predict(self, x, task):
            np.save(tmp_path / f"shown-{self.error}.npy", x)
            noise = np.random.default_rng(0).normal(size=len(x)) * self.error / 3
            return np.eye(2)[(np.c_[x, np.ones(len(x))] @ self.model + noise > 0.5).astype(int)]

    found = cybercl.tune(Spy, "dos-mix-10", trials=16)
    assert found.strategies["Spy"].parameters["dial"] == pytest.approx(3, abs=0.7)
    # That these rows are all on the training side is proved with the shipped scenarios.
    validation = cybercl.load_scenario("dos-mix-10", tuning=True).test
    shown = np.load(next(tmp_path.glob("shown-*.npy")))
    assert set(map(bytes, shown)) == {bytes(row) for task in validation for row in task.x}


@pytest.mark.parametrize("scenario", ["botnet-2", "botnet-timeline"])
def test_nothing_is_tuned_where_the_sides_are_not_fixed(cli, scenario):
    told = cli("tune", "--strategy", "stump", "--scenario", scenario, status=2).stderr
    assert "Nothing is tuned on" in told
