import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier

from cybercl import Setup, Task
from cybercl_baselines.cbrs import BATCH, Cbrs, Reservoir
from cybercl_baselines.mlp import Mlp
from cybercl_baselines.pseudo_labels import PseudoLabels


def filled(labels, capacity, seed=0):
    """Each row holds its place in the stream."""
    reservoir = Reservoir(Setup(1, 4, 0), capacity, np.random.default_rng(seed))
    for place, label in enumerate(labels):
        reservoir.offer(np.float32([place]), label)
    return reservoir


@pytest.mark.parametrize("shuffle", [False, True])
def test_small_classes_are_kept_whole_and_the_others_share_the_rest(shuffle):
    labels = np.repeat([0, 1, 2, 3], [1000, 10, 300, 100])
    if shuffle:
        labels = np.random.default_rng(0).permutation(labels)
    reservoir = filled(labels, 100)
    assert np.bincount(reservoir.y).tolist() == [30, 10, 30, 30]
    assert np.array_equal(labels[reservoir.x[:, 0].astype(int)], reservoir.y)
    replayed = np.bincount(reservoir.sample(8000)[1]) / 8000
    assert replayed == pytest.approx([0.25] * 4, abs=0.02)


def test_each_row_of_a_class_is_as_likely_to_be_kept():
    kept = np.concatenate([filled([0] * 40, 10, seed).x[:, 0] for seed in range(400)])
    assert np.bincount(kept.astype(int)) / 400 == pytest.approx([10 / 40] * 40, abs=0.08)


def blobs(index, rows=400, label=1, shift=0.0):
    rng = np.random.default_rng([index, rows])
    y = (np.arange(rows) % 2) * label
    x = rng.normal(0, 0.3, size=(rows, 4))
    x[y > 0, label] += 2
    x[:, 0] += shift
    return Task(index, x.astype(np.float32), y)


@pytest.mark.parametrize(("classes", "filled_share"), [(2, 1), (5, 1), (2, 0.05), (5, 0.05)])
def test_the_network_is_scikit_learns(classes, filled_share):
    rng = np.random.default_rng(0)
    ours = Mlp(60, 16, classes, lr=0.01, seed=3)
    theirs = MLPClassifier(
        (16, 16), learning_rate_init=0.01, shuffle=False, random_state=np.random.RandomState(3)
    )
    for _ in range(20):
        x = rng.standard_normal((50, 60), np.float32) * (rng.random((50, 60)) < filled_share)
        x[:, 0] = 0  # Only the penalty moves its weights.
        y, weights = rng.integers(classes, size=50), rng.random(50)
        ours.step(x, y, weights / weights.sum())
        theirs.partial_fit(x, y, weights / weights.mean(), classes=np.arange(classes))
    assert ours.layers[0][:-1] == pytest.approx(theirs.coefs_[0], abs=1e-4)
    assert ours.predict(x) == pytest.approx(theirs.predict_proba(x), abs=1e-4)


def test_the_new_rows_carry_one_part_in_the_number_of_classes(monkeypatch):
    shares = []
    monkeypatch.setattr(Mlp, "step", lambda self, x, y, each: shares.append(each[:BATCH].sum()))
    learner = Cbrs(Setup(4, 4, 0), steps=1, min_steps=0)
    for label in 1, 2, 3:
        learner.learn(blobs(label, BATCH, label))
    assert shares == pytest.approx([1, 1 / 3, 1 / 4])


def test_replay_keeps_the_first_class():
    learner = Cbrs(Setup(4, 4, 0), memory=40)
    for label in 1, 2, 3:
        learner.learn(blobs(label, label=label))
    test = blobs(9, label=1)
    assert np.mean(learner.predict(test.x, None).argmax(axis=1) == test.y) > 0.95


def test_pseudo_labels_follow_a_slow_drift_that_cbrs_loses():
    def period(index):
        """Two clusters, which turn a quarter of a circle in twenty periods."""
        rng, angle = np.random.default_rng(index), np.pi / 2 * index / 20
        y = np.arange(512) % 2
        x = np.outer(4 * y - 2, [np.cos(angle), np.sin(angle)]) + rng.normal(0, 0.3, (512, 2))
        return Task(index, x.astype(np.float32), y)

    plain, semi = Cbrs(Setup(2, 2, 0), width=16), PseudoLabels(Setup(2, 2, 0), width=16, lr=0.01)
    plain.learn(period(0))
    semi.learn(period(0))
    for index in range(1, 20):
        semi.observe(period(index).x)
    last = period(20)
    assert np.mean(plain.predict(last.x, None).argmax(axis=1) == last.y) < 0.75
    assert np.mean(semi.predict(last.x, None).argmax(axis=1) == last.y) > 0.95
    assert semi.reservoir.met.sum() == 512
