"""kernel-memory as a learner of tasks and of streams."""

import pickle
import subprocess
import sys

import cloudpickle
import numpy as np
import pytest

import cybercl
from cybercl import Setup, Task
from cybercl_kernel import machine, strategy
from cybercl_kernel.strategy import KernelMemory

FEATURES = 40


def around(centres, rows, binary=False, draw=0):
    """Rows near each numbered centre, and the centre of each."""
    rng = np.random.default_rng([draw, *centres])
    centre = rng.permutation(np.repeat(centres, rows))
    x = np.random.default_rng(0).standard_normal((20, FEATURES))[centre]
    x += 0.4 * rng.standard_normal(x.shape)
    return (x > 0.5 if binary else x).astype(np.float32), centre


def taught(tasks, classes=2, max_state=None, **settings):
    learner = KernelMemory(Setup(FEATURES, classes, 0, max_state=max_state), **settings)
    for index, (x, y) in enumerate(tasks):
        learner.learn(Task(index, x, y))
    return learner


def accuracy(learner, x, y):
    return np.mean(learner.predict(x, None).argmax(axis=1) == y)


def test_it_needs_no_torch():
    code = "import sys, cybercl_kernel.strategy; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("binary", [False, True])
def test_classes_that_arrive_in_turn_are_all_remembered(binary):
    tasks = [around(pair, 150, binary) for pair in [(0, 1), (2, 3), (4, 5)]]
    learner = taught(tasks, classes=7, memory=200)
    x, y = around(range(6), 50, binary, draw=1)
    assert len(learner.rows) == 200
    assert accuracy(learner, x, y) > 0.97
    assert not learner.predict(x, None)[:, 6].any()


def test_with_room_for_every_row_tasks_and_slices_end_as_one_fit(monkeypatch):
    x, _ = around([0], 600)
    y = (x[:, 0] > np.median(x[:, 0])).astype(np.int64)
    unseen, _ = around([0], 100, draw=1)
    monkeypatch.setattr(machine, "TOLERANCE", 1e-3)
    joint = taught([(x, y)]).predict(unseen, None)
    monkeypatch.setattr(strategy, "SLICE", 130)
    in_turn = taught([(x[:300], y[:300]), (x[300:], y[300:])]).predict(unseen, None)
    assert in_turn == pytest.approx(joint, abs=0.01)


@pytest.mark.parametrize("classes", [2, 20])
@pytest.mark.parametrize("kinds", [(False, False), (True, True), (True, False)])
def test_the_state_fills_max_state_and_never_passes_it(classes, kinds):
    learner = taught([], classes, max_state=6000)
    for index, binary in enumerate(kinds):
        x, centre = around(range(10), 60, binary, draw=index)
        learner.learn(Task(index, x, centre % classes))
        assert 4000 < len(cloudpickle.dumps(learner)) <= 6000
    copy = pickle.loads(cloudpickle.dumps(learner))
    assert np.array_equal(copy.predict(x, None), learner.predict(x, None))


def test_a_max_state_too_small_for_one_row_is_refused():
    with pytest.raises(cybercl.UserError, match="max_state of"):
        taught([around([0, 1], 5)], max_state=500)


def test_a_support_too_large_for_the_memory_is_not_cut_down_to_its_wrong_labels():
    x, y = around([0, 1], 500)
    y[:100] = 1 - y[:100]
    assert accuracy(taught([(x, y)], memory=100), *around([0, 1], 100, draw=1)) > 0.9


def test_a_row_with_both_labels_gets_the_commoner():
    x, _ = around([0], 1)
    once, often = (x, np.array([1])), (x.repeat(9, axis=0), np.zeros(9, np.int64))
    assert accuracy(taught([once]), x, 1) == 1
    assert accuracy(taught([once, often]), x, 0) == accuracy(taught([often, once]), x, 0) == 1


@pytest.mark.parametrize("binary", [False, True])
def test_it_asks_once_about_each_new_kind_of_row(binary):
    learner = taught([around([0, 1], 100, binary)])
    x, centre = around(range(5), 40, binary, draw=1)
    assert sorted(centre[learner.choose(x, 3)]) == [2, 3, 4]


def test_it_asks_about_a_much_repeated_row_first():
    learner = taught([around([0, 1], 100)])
    x, _ = around([2, 3], 10)
    x = np.concatenate([x, x[7:8].repeat(100, axis=0)])
    assert np.array_equal(x[learner.choose(x, 1)], x[7:8])


@pytest.mark.parametrize("tasks", [[], [around([0], 3)], [around([0, 1], 10)]])
@pytest.mark.parametrize("budget", [0, 5, 1000])
def test_it_spends_the_budget_on_distinct_rows(tasks, budget):
    x = around([0, 1], 10)[0].repeat(3, axis=0)
    picks = taught(tasks).choose(x, budget)
    assert len(picks) == len(np.unique(x[picks], axis=0)) == min(budget, 20)


def test_bit_decay_applies_until_a_feature_is_neither_0_nor_1(monkeypatch):
    monkeypatch.setattr(machine, "TOLERANCE", 1e-3)
    bits, values = around([0, 1], 30, binary=True), around([2], 5)[0]

    def answers(tasks, **settings):
        return taught(tasks, **settings).predict(bits[0], None).tolist()

    assert answers([bits], decay=9) == answers([bits]) != answers([bits], bit_decay=9)
    mixed = [bits, (values, np.ones(5, np.int64)), bits]
    # The first fit is where the later ones start, so it leaves a trace within their tolerance.
    assert np.allclose(answers(mixed, bit_decay=9), answers(mixed), rtol=0.05, atol=0)
    assert not np.allclose(answers(mixed, decay=9), answers(mixed), rtol=0.05, atol=0)
