import tracemalloc

import numpy as np
import pytest

from cybercl import Setup, Task, UserError
from cybercl_ella.blind import BlindElla
from cybercl_ella.strategies import BalancedElla, BalancedStl


def task(index, features, rows=300):
    """Every task's rows span the same five directions."""
    rng = np.random.default_rng(index)
    y = np.arange(rows) % 2
    hidden = rng.normal(size=(rows, 5)) + 5 * np.outer(y, np.eye(5)[index % 5])
    mixing = np.random.default_rng(99).normal(size=(5, features)) / np.sqrt(features)
    return Task(index, (hidden @ mixing).astype(np.float32), y)


def test_a_basis_too_large_is_refused_before_any_row_and_the_remedy_works():
    with pytest.raises(UserError, match=r"2,000 features with k=11.*GB.*dimensions=453"):
        BalancedElla(Setup(2000, 2, 0), k=11)
    assert BalancedElla(Setup(2000, 2, 0), k=11, dimensions=453).basis.columns.shape == (454, 11)


def test_axes_that_span_the_rows_lose_nothing():
    answers = []
    for dimensions in None, 8:
        learner = BalancedStl(Setup(60, 2, 0), dimensions=dimensions)
        for index in range(2):
            learner.learn(task(index, 60))
        answers.append(learner.predict(task(6, 60).x, 1))
    assert answers[1] == pytest.approx(answers[0], abs=1e-4)


def test_the_blind_learner_takes_2000_features_in_little_memory():
    tracemalloc.start()
    learner = BlindElla(Setup(2000, 2, 0))
    for index in range(12):
        learner.learn(task(index, 2000, rows=100))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    test = task(20, 2000)
    assert peak < 150e6
    assert np.mean(learner.predict(test.x, None).argmax(axis=1) == test.y) > 0.9


def test_a_limit_that_the_basis_fits_changes_no_answer():
    answers = []
    for limit in None, 512_000:
        learner = BalancedElla(Setup(20, 2, 0, max_state=limit), k=3)
        for index in range(5):
            learner.learn(task(index, 20))
        answers.append(learner.predict(task(6, 20).x, 1))
    assert np.array_equal(*answers)
