import numpy as np
import pytest
from sklearn import metrics

import cybercl
from cybercl.running.entries import strategy_spec
from cybercl.running.scoring import Scoresheet, metric_specs, summarise
from cybercl.running.trial import Trial, checked, run_trial
from cybercl.scenarios.loading import choose

MATRIX = np.array([[0.5, 0.5, 0.4], [0.8, 0.6, 0.1], [0.9, 0.7, 0.2], [0.3, 0.6, 0.9]])


def test_summaries_of_a_worked_example():
    assert summarise(MATRIX) == pytest.approx(
        {
            "": (0.3 + 0.6 + 0.9) / 3,
            ".over_time": (0.8 + (0.9 + 0.7) / 2 + 0.6) / 3,
            ".forgetting": ((0.9 - 0.3) + (0.7 - 0.6)) / 2,
            ".backward_transfer": ((0.3 - 0.8) + (0.6 - 0.7)) / 2,
            ".forward_transfer": ((0.6 - 0.5) + (0.2 - 0.4)) / 2,
            ".unseen": (0.6 + 0.1 + 0.2) / 3,
        }
    )


def test_forgetting_keeps_its_sense_where_lower_is_better():
    errors, right = summarise(1 - MATRIX, sign=-1), summarise(MATRIX)
    for name in (".forgetting", ".backward_transfer", ".forward_transfer"):
        assert errors[name] == pytest.approx(right[name])
    assert summarise(np.array([[0.0], [0.7]])) == {"": 0.7, ".over_time": 0.7}


def test_only_labels_decide_which_tasks_enter_a_mean():
    ys = [np.array(y) for y in ([0, 0, 1, 1], [0, 0, 1, 1], [0, 0, 0, 0])]
    truths = [cybercl.Truth(y, np.where(y, "scan", "Benign")) for y in ys]
    sheet = Scoresheet(truths, 2, metric_specs())
    for task, flags in enumerate([ys[0], [0, 0, 0, 0], [1, 0, 0, 0]]):
        sheet.add(3, task, np.eye(2)[flags])
    scores = sheet.finish()[2]
    assert scores["mcc"] == scores["f1"] == scores["precision"] == 0.5
    assert scores["false_positive_rate"] == pytest.approx(0.25 / 3)


class Recorder:
    multiclass = True

    def __init__(self, setup):
        type(self).calls, self.classes = [], setup.n_classes

    def learn(self, task):
        self.w = np.random.default_rng(task.index).normal(size=(task.x.shape[1], self.classes))

    def predict(self, x, task):
        self.calls.append((x, task))
        odds = np.exp(np.tanh(x @ self.w / 20) * 4)
        odds[:, 0] *= self.classes - 1
        return odds / odds.sum(1, keepdims=True)


@pytest.mark.parametrize("name", ["dos-10", "all-20-types"])
def test_a_run_scores_as_scikit_learn_does_on_mixed_test_rows(name):
    frozen = choose(name).open().load()
    measured = run_trial(frozen, Trial(strategy_spec(Recorder), {}, metric_specs(), seed=1))
    scenario, (mixed, told) = frozen.draw(1), Recorder.calls[0]
    assert told is None and len(mixed) == 1000 * len(scenario.test)
    first = set(map(bytes, scenario.test[0].x[scenario.test[0].y > 0]))
    assert sum(bytes(row) in first for row in mixed[:1000]) < 150

    model = Recorder(cybercl.Setup(0, len(scenario.classes), 0))
    model.learn(scenario.train[-1])
    pairs = [(task.y, model.predict(task.x, None)) for task in scenario.test]
    mcc = np.mean([metrics.matthews_corrcoef(y > 0, 1 - p[:, 0] > 0.5) for y, p in pairs])
    auc = np.mean([metrics.roc_auc_score(y > 0, 1 - p[:, 0]) for y, p in pairs])
    assert (measured.scores["mcc"], measured.scores["roc_auc"]) == pytest.approx(
        (mcc, auc), abs=1e-5
    )
    if name == "all-20-types":
        y, p = map(np.concatenate, zip(*pairs, strict=True))
        f1 = metrics.f1_score(y, p.argmax(1), labels=range(1, y.max() + 1), average="macro")
        assert measured.scores["macro_f1"] == pytest.approx(f1)


def test_a_strategy_told_the_task_is_tested_only_on_tasks_seen():
    told = type("Told", (Recorder,), {"task_aware": True})
    frozen = choose("infil-8").open().load()
    measured = run_trial(frozen, Trial(strategy_spec(told), {}, metric_specs(), seed=0))
    assert [task for _, task in told.calls] == [j for i in range(8) for j in range(i + 1)]
    assert "mcc.forgetting" in measured.scores
    assert not {"mcc.forward_transfer", "mcc.unseen"} & measured.scores.keys()


@pytest.mark.parametrize(
    "answer", [None, "no", [0.5, 0.5], [[np.nan, 1]], [[-0.5, 1.5]], [[0.4, 0.4]], [[1, 0, 0]]]
)
def test_bad_probabilities_are_refused(answer):
    with pytest.raises(cybercl.RunError, match="predict must return"):
        checked(answer, 1, 2)


def fails_on_alarms(outcome):
    return 1 / int(not outcome.flagged.any())


def test_a_metric_that_fails_midway_is_reported_and_gives_no_number(capsys):
    odd = [
        cybercl.MetricSpec("odd", f"{__name__}:fails_on_alarms"),
        cybercl.MetricSpec("absent", "nowhere:metric", reads="counts"),
    ]
    y = np.array([0, 1])
    sheet = Scoresheet(
        [cybercl.Truth(y, np.array(["Benign", "scan"]))] * 2, 2, metric_specs() + odd
    )
    sheet.add(2, 0, np.eye(2)[[0, 0]])
    sheet.add(2, 1, np.eye(2)[y])
    scores = sheet.finish()[2]
    assert scores["mcc"] == 0.5 and not {"odd", "absent"} & scores.keys()
    told = capsys.readouterr().err
    assert "'odd': ZeroDivisionError" in told and "'absent'" in told
