import numpy as np
import pytest
from scipy.stats import multivariate_normal

from cybercl import Setup, Task
from cybercl_ella.blind import BlindElla, Router, log_density
from cybercl_ella.strategies import BalancedElla


def task(index, seed=0):
    """Two networks, far apart. What is an attack on one is the usual traffic of the other."""
    rng = np.random.default_rng([index, seed])
    y = (rng.random(600) < 0.3).astype(int)
    x = rng.normal(size=(600, 3)) + np.column_stack([6 * (y ^ index), 0 * y + 10 * index, 0 * y])
    return Task(index, x.astype(np.float32), y)


def test_the_router_holds_each_class_and_task_as_a_gaussian():
    router, tasks = Router(3, floor=0.01), [task(0), task(1), task(0, seed=1)]
    for each in tasks:
        router.learn(each)
    x = task(1, seed=2).x[:5].astype(float)
    for label, (indices, means, whiten) in enumerate(router.gaussians()):
        groups = [
            np.vstack([t.x[t.y == label] for t in tasks if t.index == index]).astype(float)
            for index in indices
        ]
        centred = np.vstack([group - group.mean(axis=0) for group in groups])
        covariance = centred.T @ centred / len(centred) + 0.01 * np.eye(3)
        expected = [multivariate_normal(g.mean(axis=0), covariance).logpdf(x) for g in groups]
        constant = 1.5 * np.log(2 * np.pi)
        assert log_density(x, means, whiten) - constant == pytest.approx(np.array(expected))


def test_routing_succeeds_where_the_maximum_over_task_models_fails():
    blind = BlindElla(Setup(3, 2, 0))
    for index in 0, 1:
        blind.learn(task(index))
    x = np.vstack([task(index, seed=1).x for index in (0, 1)])
    y = np.concatenate([task(index, seed=1).y for index in (0, 1)])
    any_model = np.max([BalancedElla.predict(blind, x, index)[:, 1] for index in (0, 1)], axis=0)
    assert np.mean(any_model[y == 0] > 0.5) > 0.3
    assert np.mean(blind.predict(x, None).argmax(axis=1) == y) > 0.98


def test_with_one_task_it_is_b_ella():
    settings = {"base": "linear", "ridge": 0.01, "k": 2, "mu": 1e-6, "lam": 1e-7}
    blind, told = BlindElla(Setup(3, 2, 0), **settings), BalancedElla(Setup(3, 2, 0), **settings)
    blind.learn(task(0))
    told.learn(task(0))
    x = np.vstack([task(0, seed).x for seed in range(4)])
    assert blind.predict(x, None) == pytest.approx(told.predict(x, 0))
