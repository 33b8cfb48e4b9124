"""What holds for all the strategies that need no torch."""

import pickle

import cloudpickle
import numpy as np
import pytest

import cybercl_baselines
import cybercl_detectors
import cybercl_ella
from cybercl import Setup, Task
from cybercl_baselines.analytic import Analytic
from cybercl_baselines.trees import Trees

PLUGINS = cybercl_baselines, cybercl_detectors, cybercl_ella
SPECS = {spec.name: spec for plugin in PLUGINS for spec in plugin.cybercl_strategies()}
BOARDS = {"flows": (76, 2, 512_000), "types": (76, 13, 512_000), "wide": (400, 8, 1_500_000)}


def noise(index, features, classes, rows):
    """Labels that say nothing make the largest trees and tables."""
    rng = np.random.default_rng(index)
    x = rng.normal(size=(rows, features)).astype(np.float32)
    return Task(index, x, rng.integers(classes, size=rows))


@pytest.mark.parametrize(
    ("name", "board"),
    [
        (name, board)
        for name, spec in SPECS.items()
        for board in BOARDS
        if spec.stored_rows != "all" and (spec.multiclass or board != "types")
    ],
)
def test_the_defaults_stay_within_the_boards_bytes(name, board):
    spec, (features, classes, limit) = SPECS[name], BOARDS[board]
    classes = classes if spec.multiclass else 2
    learner = spec.load()(Setup(features, classes, 0, max_state=limit))
    small_tasks = [30] * 19 if spec.module.startswith("cybercl_ella") else [30]
    for index, rows in enumerate([1600, *small_tasks]):
        task = noise(index, features, classes, rows)
        if spec.labels or not index:
            learner.learn(task)
        else:
            learner.observe(noise(index, features, classes, 1000).x)
        saved = cloudpickle.dumps(learner)
        assert len(saved) <= limit
    told = 0 if spec.task_aware else None
    assert np.array_equal(pickle.loads(saved).predict(task.x, told), learner.predict(task.x, told))


def test_analytic_fills_the_bytes_and_a_size_that_is_set_stands():
    def size(method, **settings):
        learner = method(Setup(76, 2, 0, max_state=200_000), **settings)
        learner.learn(noise(0, 76, 2, 800))
        return len(cloudpickle.dumps(learner))

    assert 190_000 < size(Analytic) <= 200_000 < size(Analytic, width=200)
    assert size(Trees) <= 200_000 < size(Trees, memory=800)
