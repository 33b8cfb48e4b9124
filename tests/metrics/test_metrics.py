import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

import cybercl
from cybercl import registry
from cybercl_metrics import base_rates


def metric(name):
    return registry.find(cybercl.MetricSpec, name).load()


def outcome(y, score, label=None, **more):
    y, score = np.asarray(y), np.asarray(score, float)
    label = np.where(y > 0, "Bot", cybercl.BENIGN) if label is None else np.asarray(label)
    truth = cybercl.Truth(y, label, **{key: np.asarray(value) for key, value in more.items()})
    return cybercl.Outcome(truth, np.column_stack([1 - score, score]), score, score > 0.5)


@st.composite
def outcomes(draw):
    """Both classes, with scores rounded so that many tie."""
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    y = np.r_[0, 1, rng.random(draw(st.sampled_from([0, 7, 150, 900]))) < 0.3].astype(int)
    return outcome(y, np.round(0.7 * rng.random(len(y)) + 0.3 * y, draw(st.integers(0, 4))))


def counts_of(result):
    tn, fp, fn, tp = reference.confusion_matrix(result.truth.y, result.flagged).ravel() * 1.0
    return cybercl.Counts(*(np.array([count]) for count in (tp, fp, fn, tn)))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
@given(outcomes())
def test_ratios_of_counts_match_scikit_learn(result):
    y, flagged = result.truth.y, result.flagged.astype(int)
    expected = {
        "accuracy": reference.accuracy_score(y, flagged),
        "balanced_accuracy": reference.balanced_accuracy_score(y, flagged),
        "mcc": reference.matthews_corrcoef(y, flagged),
        "f1": reference.f1_score(y, flagged),
        "precision": reference.precision_score(y, flagged),
        "detection_rate": reference.recall_score(y, flagged),
        "false_positive_rate": 1 - reference.recall_score(y, flagged, pos_label=0),
    }
    counts = counts_of(result)
    ours = {name: np.nan_to_num(metric(name)(counts))[0] for name in expected}
    assert ours == pytest.approx(expected)


@pytest.mark.filterwarnings("error")
def test_flagging_nothing_is_undefined_without_a_warning():
    counts = cybercl.Counts(*np.array([[[0.0]], [[0.0]], [[30.0]], [[70.0]]]))
    assert np.isnan(metric("mcc")(counts)).tolist() == [[True]]
    assert np.isnan(metric("precision")(counts)).tolist() == [[True]]
    assert metric("f1")(counts).tolist() == [[0]]
    assert metric("accuracy")(counts).tolist() == [[0.7]]


@given(outcomes())
def test_ranking_scores_match_scikit_learn(result):
    y, score = result.truth.y, result.score
    fpr, tpr, _ = reference.roc_curve(y, score, drop_intermediate=False)
    assert metric("roc_auc")(result) == pytest.approx(reference.roc_auc_score(y, score))
    assert metric("pr_auc")(result) == pytest.approx(reference.average_precision_score(y, score))
    assert metric("detection_at_1_fpr")(result) == pytest.approx(tpr[fpr <= 0.01].max())


def test_a_constant_score_ranks_nothing():
    result = outcome([1] * 60 + [0] * 140, [0.0] * 200)
    assert metric("roc_auc")(result) == 0.5
    assert metric("pr_auc")(result) == pytest.approx(0.3)
    assert metric("detection_at_1_fpr")(result) == 0


def test_one_false_alarm_in_a_hundred_is_allowed():
    result = outcome([0] * 100 + [1] * 4, [0.1] * 98 + [0.4, 0.9] + [0.3, 0.4, 0.5, 1.0])
    assert metric("detection_at_1_fpr")(result) == 0.5


def test_detection_by_type():
    label = [cybercl.BENIGN, "Bot", "Bot", "Bot", "Bot", "Hulk"]
    result = outcome([0, 1, 1, 1, 1, 1], [1, 1, 1, 1, 0, 0], label)
    assert metric("detection_by_type")(result) == {"Bot": 0.75, "Hulk": 0}


def test_macro_f1_is_over_the_attack_classes_that_have_test_rows():
    rng = np.random.default_rng(0)
    y = rng.choice([0, 1, 2, 4], 500)
    named = np.where(rng.random(500) < 0.6, y, rng.integers(0, 5, 500))
    confusion = reference.confusion_matrix(y, named, labels=range(5))
    expected = reference.f1_score(y, named, labels=[1, 2, 4], average="macro")
    assert metric("macro_f1")(confusion) == pytest.approx(expected)


def test_naming_every_attack_wrongly_scores_nothing():
    assert metric("macro_f1")(np.array([[70, 0, 0], [0, 0, 15], [0, 15, 0]])) == 0


def test_time_weighted_scores_on_a_worked_example():
    rows = [  # window, bot, verified, flagged
        (1, 1, True, 1),
        (1, 1, True, 0),
        (1, 0, True, 1),
        (1, 0, True, 0),
        (1, 0, True, 0),
        (1, 0, True, 0),
        (1, 0, False, 1),
        (100, 1, True, 1),
        (100, 0, True, 0),
        (200, 0, False, 1),
    ]
    window, y, verified, flagged = zip(*rows, strict=True)
    result = outcome(y, flagged, window=window, verified=verified)
    first, later = 1 + math.exp(-0.01), 1 + math.exp(-1)
    tp, fn, fp, tn = first / 2 + later, first / 2, 1 / 4, 3 / 4 + 1
    expected = {
        "tw_detection_rate": tp / (tp + fn),
        "tw_false_positive_rate": 1 / 8,
        "tw_precision": tp / (tp + fp),
        "tw_accuracy": (tp + tn) / (tp + tn + fp + fn),
        "tw_f1": 2 * tp / (2 * tp + fp + fn),
    }
    assert {name: metric(name)(result) for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("rows", [100, 1000])
def test_base_rates_equal_the_scores_of_a_sample_with_that_share_of_attacks(rows):
    counts = cybercl.Counts(*np.array([[270.0], [14], [30], [686]]))
    truth, flagged = [1, 0, 1, 0], [1, 1, 0, 0]
    weights = [90, 2 * (rows - 1), 10, 98 * (rows - 1)]
    scorers = {"mcc": reference.matthews_corrcoef, "precision": reference.precision_score}
    for name, score in scorers.items():
        ours = getattr(base_rates, f"{name}_at_1_in_{rows}")(counts)
        assert ours == pytest.approx(score(truth, flagged, sample_weight=weights))
    assert base_rates.false_alarms_per_100k(counts) == pytest.approx(2000)
