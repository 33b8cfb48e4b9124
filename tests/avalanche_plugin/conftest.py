import numpy as np
import pytest

import cybercl
import cybercl_avalanche.startup  # noqa: F401
from cybercl.parameters import resolve
from cybercl.registry import find

N_FEATURES = 11


@pytest.fixture
def make_tasks():
    """Each task's attacks lie around a centre of their own. ``classes`` lists each task's."""

    def make(rows=(150, 150, 150), classes=None):
        random, tasks = np.random.default_rng(0), []
        for index, size in enumerate(rows):
            y = random.permutation(np.resize(classes[index] if classes else [0, 0, 1], size))
            x = random.normal(size=(size, N_FEATURES))
            x = (x + (y[:, None] > 0) * random.normal(size=N_FEATURES) * 2).astype(np.float32)
            x.flags.writeable = y.flags.writeable = False
            tasks.append(cybercl.Task(index, x, y))
        return tasks

    return make


@pytest.fixture
def train():
    """Builds a strategy, given by name or class, with small settings, and teaches it the tasks."""

    def train(strategy, tasks, *, seed=0, n_classes=2, device="cpu", max_state=None, **given):
        if isinstance(strategy, str):
            strategy = find(cybercl.StrategySpec, strategy).load()
        small = {"lr": 1e-3, "epochs": 2, "batch_size": 32}
        if "memory" in resolve(strategy, {}, "test"):
            small["memory"] = 80
        settings = resolve(strategy, small | given, "test")
        setup = cybercl.Setup(N_FEATURES, n_classes, seed, device, max_state)
        learner = strategy(setup, **settings)
        learner.given = settings
        for task in tasks:
            learner.learn(task)
        return learner

    return train
