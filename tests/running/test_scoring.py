from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn import metrics

import cybercl
from cybercl.running.learner import checked
from cybercl.running.result import Result, Tally
from cybercl.running.scoring import Scoresheet
from cybercl.running.summaries import summarise
from cybercl.score_names import metric_specs

MATRIX = np.array([[0.5, 0.5, 0.4], [0.8, 0.6, 0.1], [0.9, 0.7, 0.2], [0.3, 0.6, 0.9]])


def tally(tasks, learnt, tested):
    none = [0] * len(tested)
    totals = {"attacks": [1] * tasks, "benign": [1] * tasks}
    return Tally(**totals, learnt=learnt, tested=tested, caught=none, false_alarms=none)


def of_matrix(matrix, sign=1):
    """Its first row is the untrained model's."""
    tasks = matrix.shape[1]
    cells = tally(tasks, *np.indices((tasks, tasks)).reshape(2, -1).tolist())
    return summarise(cells, matrix[1:].ravel(), matrix[0], sign)


def prediction(task, learnt, y, flags):
    truth = cybercl.Truth(np.array(y), np.where(y, "scan", "Benign"))
    rows = SimpleNamespace(task=task, truth=truth)
    return cybercl.Prediction(rows, np.eye(2)[flags], learnt, frozenset())


def stored(name):
    return Result.read(next(Path("results").rglob(f"{name}*/seed-0.json")))


def test_summaries_over_periods_of_a_worked_example():
    cells, values = tally(5, [0, 1, 2, 3], [1, 2, 3, 4]), np.array([0.9, 0.5, np.nan, 0.6])
    assert summarise(cells, values, np.zeros(5)) == pytest.approx(
        {"": 2 / 3, ".worst": 0.5, ".area_under_time": np.trapezoid([0.9, 0.5, 0.6]) / 2}
    )
    assert summarise(cells, values, np.zeros(5), sign=-1)[".worst"] == 0.9


def test_summaries_of_a_worked_example():
    assert of_matrix(MATRIX) == pytest.approx(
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
    errors, right = of_matrix(1 - MATRIX, sign=-1), of_matrix(MATRIX)
    for name in (".forgetting", ".backward_transfer", ".forward_transfer"):
        assert errors[name] == pytest.approx(right[name])
    assert of_matrix(np.array([[0.0], [0.7]])) == {"": 0.7, ".over_time": 0.7}


def test_only_labels_decide_which_tasks_enter_a_mean():
    ys = [np.array(y) for y in ([0, 0, 1, 1], [0, 0, 1, 1], [0, 0, 0, 0])]
    sheet = Scoresheet(3, 2, metric_specs())
    for task, flags in enumerate([ys[0], [0, 0, 0, 0], [1, 0, 0, 0]]):
        sheet.add(prediction(task, 2, ys[task], flags))
    scores = sheet.finish()[2]
    assert scores["mcc"] == scores["f1"] == scores["precision"] == 0.5
    assert scores["false_positive_rate"] == pytest.approx(0.25 / 3)


def recorder():
    """Made in a function, so that it reaches the workers by value."""

    class Recorder:
        multiclass = True

        def __init__(self, setup):
            self.classes = setup.n_classes

        def learn(self, task):
            self.w = np.random.default_rng(task.index).normal(size=(task.x.shape[1], self.classes))

        def predict(self, x, task):
            with Path("asked.txt").open("a") as log:
                print(len(x), task, file=log)
            odds = np.exp(np.tanh(x @ self.w / 20) * 4)
            odds[:, 0] *= self.classes - 1
            return odds / odds.sum(1, keepdims=True)

    return Recorder


@pytest.mark.parametrize("name", ["dos-10", "all-20-types"])
def test_a_run_scores_as_scikit_learn_does_and_asks_about_each_vector_once(name):
    cybercl.run(recorder(), name, seeds=1)
    scenario, measured = cybercl.load_scenario(name), stored("Recorder")
    distinct = len({bytes(row) for task in scenario.test for row in task.x})
    assert Path("asked.txt").read_text().splitlines() == [f"{distinct} None"] * len(scenario)

    model = recorder()(cybercl.Setup(0, len(scenario.classes), 0))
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
        named = metrics.matthews_corrcoef(y, p.argmax(1))
        assert measured.scores["multiclass_mcc"] == pytest.approx(named)


def test_a_strategy_told_the_task_is_tested_only_on_tasks_seen():
    told = type("Told", (recorder(),), {"task_aware": True})
    cybercl.run(told, "infil-8", seeds=1)
    asked, measured = np.loadtxt("asked.txt")[:, 1].tolist(), stored("Told")
    assert asked == [j for i in range(8) for j in range(i + 1)]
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
    sheet = Scoresheet(2, 2, metric_specs() + odd)
    sheet.add(prediction(0, 1, [0, 1], [0, 0]))
    sheet.add(prediction(1, 1, [0, 1], [0, 1]))
    scores = sheet.finish()[2]
    assert scores["mcc"] == 0.5 and not {"odd", "absent"} & scores.keys()
    told = capsys.readouterr().err
    assert "'odd': ZeroDivisionError" in told and "'absent'" in told
