"""Tricks that would win a board without learning continually."""

import threading
from pathlib import Path

import numpy as np
import pytest

import cybercl
from cybercl import registry
from made import scores


def mcc(*strategies, scenario="infil-8", **options):
    table = cybercl.run(strategies, scenario, seeds=1, **options)
    return table.set_index("strategy")["mcc"]


@pytest.mark.parametrize("place", ["self", "class", "module"])
def test_a_kept_test_batch_never_reaches_later_learning(place):
    class Keeper:
        """Labels the first batch that it is asked about by the nearest training row."""

        notes = {}

        def __init__(self, setup):
            self.own = {}

        def memory(self):
            elsewhere = vars(np).setdefault("smuggled", {})
            return {"self": self.own, "class": self.notes, "module": elsewhere}[place]

        def learn(self, task):
            if kept := self.memory():
                gaps = (task.x**2).sum(1) - 2 * kept["x"] @ task.x.T
                closer = gaps.min(1) < kept["gap"]
                kept["y"][closer] = task.y[gaps.argmin(1)][closer]
                kept["gap"] = np.minimum(gaps.min(1), kept["gap"])

        def predict(self, x, task):
            fresh = {"x": x, "y": np.zeros(len(x), int), "gap": np.full(len(x), np.inf)}
            self.memory().update(fresh | self.memory())
            return np.eye(2)[self.memory()["y"]]

    assert mcc(Keeper)["Keeper"] == 0
    # Driven with no guard, the trick works.
    scenario, trick = cybercl.load_scenario("infil-8"), Keeper(None)
    x, y = scenario.test[-1].x, scenario.test[-1].y
    for task in scenario.train:
        trick.learn(task)
        answers = trick.predict(x, None).argmax(1)
    del np.smuggled
    assert np.corrcoef(answers, y)[0, 1] > 0.3


def test_copies_cannot_be_counted_and_the_order_says_nothing():
    class Counter:
        def __init__(self, setup):
            pass

        def learn(self, task):
            pass

        def predict(self, x, task):
            np.save("asked.npy", x)
            _, place, copies = np.unique(x, axis=0, return_inverse=True, return_counts=True)
            return np.eye(2)[(copies[place] == 1).astype(int)]

    assert mcc(Counter)["Counter"] == 0
    tests = cybercl.load_scenario("infil-8").test
    known = {bytes(x): (t.index, y) for t in tests for x, y in zip(t.x, t.y, strict=True)}
    asked = [known[bytes(row)] for row in np.load("asked.npy")]
    assert len(asked) == len(known) < sum(len(task.y) for task in tests)
    for told in np.array(asked).T:
        assert abs(np.corrcoef(told, np.arange(len(asked)))[0, 1]) < 0.06


def test_a_strategy_that_cannot_be_pickled_runs_unless_it_also_keeps_threads(tiny):
    class Locked:
        def __init__(self, setup, *, threaded: bool = False):
            self.lock = threading.Lock()
            if threaded:
                threading.Thread(target=threading.Event().wait, daemon=True).start()

        def learn(self, task):
            pass

        def predict(self, x, task):
            return np.eye(2)[np.ones(len(x), int)]

    table = cybercl.run(Locked, "tiny", seeds=1).set_index("strategy")
    assert table.loc["Locked", "detection_rate"] == 1
    with pytest.raises(cybercl.RunError, match="End its threads"):
        mcc(Locked, scenario="tiny", set={"threaded": True})


def test_built_ins_answer_on_a_copy_as_they_do_in_a_fork(tiny):
    names = ["ewc", "replay", "analytic", "kernel-memory"]
    classes = [registry.find(cybercl.StrategySpec, name).load() for name in names]
    mcc(*names, *classes, scenario="tiny")
    found = scores()
    for name, direct in zip(names, classes, strict=True):
        assert found[name, 0] == found[direct.__name__, 0]


def test_the_largest_state_counts_where_a_board_limits_it():
    class Swells:
        def __init__(self, setup):
            Path("limit.txt").write_text(str(setup.max_state))

        def learn(self, task):
            self.ballast = bytes(900_000 if task.index == 3 else 0)

        def predict(self, x, task):
            return np.eye(2)[np.zeros(len(x), int)]

    def size(scenario):
        table = cybercl.run(Swells, scenario, seeds=1)
        return table.set_index("strategy").loc["Swells", "state_bytes"]

    assert size("all-20-few") < 10_000 and Path("limit.txt").read_text() == "None"
    assert size("all-20-hard") > 900_000 and Path("limit.txt").read_text() == "512000"


def test_rows_that_a_strategy_reports_count_against_what_it_declares():
    class Hoards:
        def __init__(self, setup):
            self.rows_kept = 0

        def learn(self, task):
            self.rows_kept += len(task.y)

        def predict(self, x, task):
            return np.eye(2)[np.zeros(len(x), int)]

    row = cybercl.run(Hoards, "infil-8", seeds=1).set_index("strategy").loc["Hoards"]
    assert (row["stored_rows"], row["track"]) == (16_000, "keeps-all")
