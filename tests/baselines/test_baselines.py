from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import Ridge
from sklearn.metrics import balanced_accuracy_score, roc_curve

from cybercl import Setup, Task
from cybercl_baselines.analytic import SHARPNESS, Analytic
from cybercl_baselines.boosted_trees import BoostedTrees
from cybercl_baselines.constant import Constant
from cybercl_baselines.memory import even_shares
from cybercl_baselines.nearest import Nearest
from cybercl_baselines.stump import Stump
from cybercl_baselines.trees import Trees


def task(index, rows=400, label=1, gap=6, seed=0):
    """A fifth of the rows are an attack that shows in feature ``index`` alone."""
    rng = np.random.default_rng([index, seed])
    attack = rng.permutation(rows) < rows // 5
    x = rng.normal(size=(rows, 5))
    x[attack, index] += gap
    return Task(index, (x / 2).astype(np.float32), label * attack.astype(np.int64))


def taught(method, tasks, classes=2, **settings):
    learner = method(Setup(5, classes, seed=0), **settings)
    for each in tasks:
        learner.learn(each)
    return learner


def pooled(tasks):
    return np.vstack([each.x for each in tasks]), np.concatenate([each.y for each in tasks])


def named(learner, x):
    return learner.predict(x, None).argmax(axis=1)


def test_constant_calls_everything_benign():
    learner = taught(Constant, [task(0)], classes=3)
    assert learner.predict(task(0).x[:2], None).tolist() == [[1, 0, 0], [1, 0, 0]]


@pytest.mark.parametrize("gap", [1.5, -1.5])
def test_the_stump_finds_the_best_threshold_on_all_rows_so_far(gap):
    tasks = [task(3, rows=2000, gap=gap), task(1, gap=gap)]
    x, y = pooled(tasks)
    curves = [roc_curve(y, column) for column in x.T]
    best = max((1 + np.abs(tpr - fpr).max()) / 2 for fpr, tpr, _ in curves)
    stump = taught(Stump, tasks)
    assert stump.feature == 3
    assert balanced_accuracy_score(y, named(stump, x)) == pytest.approx(best, abs=0.01)


def test_the_stump_cuts_in_the_middle_of_a_gap():
    x = np.zeros((4, 5), np.float32)
    x[:, 2] = -1, -1, 1, 1
    stump = taught(Stump, [Task(0, x, np.array([0, 0, 1, 1]))])
    assert named(stump, x / 4).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("method", [Trees, BoostedTrees])
def test_trees_remember_through_their_memory(method):
    tasks, test = [task(index) for index in range(3)], task(0, seed=1)
    attacks = test.x[test.y == 1]
    assert named(taught(method, tasks, memory=120), attacks).mean() > 0.9
    assert named(taught(method, tasks, memory=0), attacks).mean() < 0.2


def test_the_memory_is_shared_evenly_by_tasks_and_classes():
    learner = taught(Trees, [task(index) for index in range(3)], memory=120)
    firsts = [task(index).x[task(index).y == label][:20] for index in range(3) for label in (0, 1)]
    assert np.array_equal(learner.memory.x, np.vstack(firsts))
    assert learner.memory.y.tolist() == ([0] * 20 + [1] * 20) * 3


@given(st.lists(st.integers(0, 50), min_size=1, max_size=9), st.integers(0, 200))
def test_even_shares_waste_nothing_and_favour_nobody(sizes, total):
    sizes = np.array(sizes)
    shares = even_shares(sizes, total)
    assert shares.sum() == min(total, sizes.sum())
    assert (shares <= sizes).all()
    assert (shares[shares < sizes] >= shares.max() - 1).all()


@pytest.mark.parametrize(
    "method",
    [
        Trees,
        # The defaults are tuned for dozens of columns, and these tasks have five.
        partial(Analytic, fan_in=6, slope=7.65, spread=0.351, ridge=0.0041, margin=0.0711),
        partial(BoostedTrees, rounds=50, leaves=12, rate=0.2, leaf_rows=5, feature_share=0.5),
        Nearest,
    ],
)
def test_classes_that_arrive_over_time_are_named(method):
    labels = [3, 1, 4]
    learner = taught(method, [task(i, label=label) for i, label in enumerate(labels)], classes=5)
    x, y = pooled([task(i, label=label, seed=1) for i, label in enumerate(labels)])
    assert balanced_accuracy_score(y, named(learner, x)) > 0.95
    assert not learner.predict(x, None)[:, 2].any()


def test_boosted_trees_are_scikit_learns_with_balanced_classes():
    rows = task(0, gap=1.5)
    x = rows.x.round().clip(-1, 1)  # so few values that no binning merges any
    settings = {"learning_rate": 0.2, "min_samples_leaf": 5, "l2_regularization": 1}
    expected = HistGradientBoostingClassifier(
        max_iter=10, max_leaf_nodes=6, class_weight="balanced", **settings
    ).fit(x, rows.y)
    ours = taught(
        BoostedTrees,
        [Task(0, x, rows.y)],
        rounds=10,
        leaves=6,
        rate=0.2,
        leaf_rows=5,
        feature_share=1.0,
    )
    assert ours.predict(x, None) == pytest.approx(expected.predict_proba(x), abs=1e-6)


def test_analytic_is_weighted_ridge_on_all_rows_at_once():
    tasks = [task(0, rows=3000), task(1, rows=50, label=2), task(2)]
    learner = taught(Analytic, tasks, classes=3, width=40, ridge=0.01, margin=0.2)
    x, y = pooled(tasks)
    h, weight = learner.features(x).astype(float), (np.array([0.5, 0.25, 0.25]) / np.bincount(y))[y]
    outputs = Ridge(alpha=0.01, fit_intercept=False).fit(h, np.eye(3)[y], weight).predict(h)
    outputs[:, 0] += 0.2
    assert learner.predict(x, None) == pytest.approx(softmax(SHARPNESS * outputs, 1), abs=1e-5)


@given(st.permutations(range(4)))
def test_analytic_gives_the_same_answer_in_any_order(order):
    tasks, x = [task(i, label=1 + i % 2) for i in range(4)], task(0, seed=1).x
    usual, other = (
        taught(Analytic, each, classes=3, width=64).predict(x, None)
        for each in (tasks, [tasks[i] for i in order])
    )
    assert other == pytest.approx(usual, abs=1e-6)
