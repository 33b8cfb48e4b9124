import json
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import cybercl
from made import BRIEFLY, dataset, recipe

DAYS, ROWS = 8, 50
KINDS = {0: "scan", 1: "scan", 2: "scan", 3: "flood", 4: "flood", 5: "flood", 6: "worm", 7: "worm"}


@pytest.fixture(autouse=True)
def days():
    """Each day's first ten rows are attacks. A row's features say its day, number and label."""
    rows = [
        {
            "time": datetime(2024, 3, 1) + timedelta(days=day, minutes=row),
            "a": day + 0.5,
            "b": (row * 7919 + day * 31) % 997 + 0.5,
            "c": (row < 10) + row % 3 / 8,
            "kind": KINDS[day] if row < 10 else "normal",
        }
        for day in range(DAYS)
        for row in range(ROWS)
    ]
    dataset(pl.DataFrame(rows).sample(fraction=1, shuffle=True, seed=0))


def stream(protocol, more="", name="mine"):
    head = f'generator = "periods"\nscaling = "none"\n{more}\n'
    return recipe(f'{head}[protocol]\nname = "stream"\n{protocol}', name)


def spy(**methods):
    """Writes down what it is shown, and flags the attacks of days 1, 2, 5 and 7."""

    class Spy:
        def __init__(self, setup, *, dial: Annotated[float, cybercl.Tune(0, 1)] = 0.5):
            pass

        def tell(self, call, x, y=None):
            said = {"call": call, "x": x.tolist(), "y": None if y is None else y.tolist()}
            with Path("spy.jsonl").open("a") as log:
                print(json.dumps(said), file=log)

        def learn(self, task):
            self.tell("learn", task.x, task.y)

        def observe(self, x):
            self.tell("observe", x)

        def predict(self, x, task):
            self.tell("predict", x)
            sure = np.isin(x[:, 0], [1.5, 2.5, 5.5, 7.5]) & (x[:, 2] >= 1)
            p = np.where(sure, 0.99, x[:, 1] / 1900)
            return np.c_[1 - p, p]

    return type("Spy", (Spy,), methods)


def calls():
    lines = [json.loads(line) for line in Path("spy.jsonl").read_text().splitlines()]
    Path("spy.jsonl").unlink()
    return [(each["call"], np.array(each["x"]), each["y"]) for each in lines]


def run(strategy, path, **options):
    return cybercl.run(strategy, path, seeds=1, **options).set_index("strategy").loc["Spy"]


@pytest.mark.parametrize(("budget", "count", "delay"), [(4, 4, 0), (0.1, 5, 2), (1, 1, 1)])
def test_no_label_is_early_none_is_beyond_the_budget_and_no_later_day_is_seen(budget, count, delay):
    row = run(spy(), stream(f"budget = {budget}\ndelay = {delay}"))
    expected = [("learn", {0}, ROWS)]
    for day in range(1, DAYS):
        expected += [("predict", {day}, ROWS), ("observe", {day}, ROWS)]
        expected += [("learn", {day - delay}, count)] if day > delay else []
    seen = calls()
    assert [(call, set(x[:, 0] - 0.5), len(x)) for call, x, _ in seen] == expected
    assert all(y == (x[:, 2] >= 1).tolist() for call, x, y in seen if call == "learn")
    assert row["labels_used"] == count * (DAYS - 1 - delay)
    # The attacks came first in time, and a row's place must not say so.
    assert all(x[:10, 2].min() < 1 for call, x, _ in seen if call == "observe")


def test_the_least_confident_rows_are_labelled_unless_the_strategy_or_the_run_chooses():
    def labelled(strategy, **options):
        run(strategy, stream("budget = 3"), **options)
        (_, period, _), (_, chosen, _) = calls()[8:10]  # Day 3, on which it is sure of no row.
        return sorted(period[:, 1]), sorted(chosen[:, 1])

    period, chosen = labelled(spy())
    assert chosen == sorted(sorted(period, key=lambda b: abs(b / 1900 - 0.5))[:3])
    lowest = spy(choose=lambda self, x, budget: np.argsort(x[:, 1])[: budget - 1])
    assert labelled(lowest)[1] == period[:2]
    assert labelled(lowest, set={"choose": "least-confident"})[1] == chosen
    by_lot = labelled(lowest, set={"choose": "random"})[1]
    assert len(by_lot) == 3 and by_lot not in (chosen, period[:3])


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ([0, 1, 2, 3], "returned 4 positions, and the budget is 3"),
        ([0, 50], "position 50, and x has 50 rows"),
        ([-1], "position -1"),
        ([1, 1], "twice"),
        ([0.5], "whole numbers"),
        (None, "list of row positions"),
    ],
)
def test_a_bad_choice_fails_the_run(answer, message):
    with pytest.raises(cybercl.RunError, match=message):
        run(spy(choose=lambda self, x, budget: answer), stream("budget = 3"))


def test_noise_spoils_its_share_of_the_labels_after_the_warm_up():
    run(spy(), stream("noise = 0.3"))
    warm_up, *later = [np.array(y) != (x[:, 2] >= 1) for call, x, y in calls() if call == "learn"]
    assert not warm_up.any() and np.mean(later) == pytest.approx(0.3, abs=0.07)


def test_scores_are_means_over_the_scored_periods():
    row = run(spy(), stream("budget = 0\ntuning_periods = 1"))
    f1, flags, truth = [], [], []
    for _, x, _ in [each for each in calls() if each[0] == "predict"][1:]:
        truth.append(x[:, 2] >= 1)
        flags.append((np.isin(x[:, 0], [2.5, 5.5, 7.5]) & truth[-1]) | (x[:, 1] > 950))
        f1.append(metrics.f1_score(truth[-1], flags[-1]))
    scores = json.loads(next(Path("results").rglob("Spy*/seed-0.json")).read_text())["scores"]
    truth, flags = np.array(truth), np.array(flags)
    assert row["f1"] == pytest.approx(np.mean(f1))
    assert scores["f1.worst"] == pytest.approx(min(f1))
    assert scores["f1.area_under_time"] == pytest.approx(np.trapezoid(f1) / 5)
    assert scores["f1.pooled"] == pytest.approx(metrics.f1_score(truth.ravel(), flags.ravel()))
    assert "f1.forgetting" not in scores
    # Floods are missed for two days and worms for one. Scans were in the warm-up.
    assert scores["periods_undetected"] == 1.5
    assert scores["novel_detection_rate"] == pytest.approx(flags[1:][truth[1:]].mean())
    alarms = (flags & ~truth).sum(1)
    last_day = (ROWS - 1) / 1440
    assert scores["false_alarms_a_day"] == pytest.approx(
        (alarms / [1, 1, 1, 1, 1, last_day]).mean()
    )


def test_a_type_is_novel_only_until_its_label_arrives():
    # With every label, each type is novel on its first day alone, and is missed on that day.
    assert run(spy(), stream(""))["novel_detection_rate"] <= 0.1
    assert run(spy(), stream("delay = 2", name="late"))["novel_detection_rate"] > 0.35


def test_a_label_free_detector_gets_benign_rows_and_never_a_label():
    detector = spy(labels=False)
    row = run(detector, stream("label_free = true", 'rank_by = "roc_auc"'))
    (_, x, y), *later = calls()
    assert y is None and len(x) == 40 and x[:, 2].max() < 1
    assert {call for call, _, _ in later} == {"predict", "observe"}
    assert row["rank_by"] == "roc_auc" and 0 < row["detection_at_1_fpr"] < 1
    with pytest.raises(cybercl.UserError, match="learns from labels"):
        run(detector, "infil-8")


def test_tuning_sees_only_the_warm_up_and_the_tuning_periods():
    cybercl.tune(spy(), stream("budget = 2\ntuning_periods = 2"), trials=1)
    assert {day for _, x, _ in calls() for day in x[:, 0] - 0.5} == {0, 1, 2}
    with pytest.raises(cybercl.UserError, match="no tuning periods"):
        cybercl.tune(spy(), stream("budget = 2", name="other"), trials=1, out="other.json")


def test_whatever_decides_a_score_is_under_the_fingerprint():
    rules = ["", "budget = 1", "budget = 2", "delay = 1", "noise = 0.1", "tuning_periods = 1"]
    paths = [stream(rule, name=f"s{n}") for n, rule in enumerate(rules)]
    paths.append(stream("", "max_state = 9000", "limited"))
    paths.append(recipe(paths[0].read_text().partition("\n")[2].replace("none", "minmax"), "mm"))
    assert len({cybercl.load_scenario(path).info.fingerprint for path in paths}) == len(paths)
    x = np.concatenate([cybercl.load_scenario(paths[-1]).rows(day).x for day in range(DAYS)])
    assert x.min(0).tolist() == [0, 0, 0] and x.max(0).tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("protocol", "more", "message"),
    [
        ("budget = -1", "", "budget"),
        ("budget = 1.5", "", "budget"),
        ("budgte = 1", "", "Did you mean 'budget'"),
        ("tuning_periods = 7", "", "one period to score"),
        ("label_free = true\nbudget = 3", "", "gives no labels"),
        ("", 'rank_by = "mcc.forgetting"', "mcc.worst|mcc.pooled"),
        ("", 'settings.length = "1y"', "0 periods after the warm-up"),
    ],
)
def test_a_wrong_stream_is_refused(protocol, more, message):
    with pytest.raises(cybercl.UserError, match=message):
        cybercl.load_scenario(stream(protocol, more))


def test_no_stream_is_shuffled_or_told_its_task(cli):
    words = "run", "--scenario", stream("budget = 2"), "--strategy"
    assert "cannot shuffle" in cli(*words, "stump", "--orders", 2, status=2).stderr
    assert "not told the task" in cli(*words, "b-ella", status=2).stderr


def test_every_built_in_that_is_not_told_the_task_runs_in_a_stream():
    path = stream("budget = 2\ndelay = 1", 'rank_by = "f1.area_under_time"')
    table = cybercl.run(None, path, seeds=1, set=BRIEFLY)
    assert len(table) > 25 and set(table["labels_used"]) == {12}


def test_attacks_are_thinned_evenly_by_type_and_short_periods_join():
    more = 'settings = { attack_share = 0.1, warm_up = 2024-03-03, min_rows = 60, length = "1d" }'
    scenario = cybercl.load_scenario(stream("", more))
    assert scenario.info.tasks == ["warm-up", "2024-03-03", "2024-03-05", "2024-03-07"]
    labels = np.concatenate([scenario.rows(task).truth.label for task in range(4)])
    assert sorted(np.unique(labels, return_counts=True)[1]) == [11, 12, 12, 320]
