import random
from typing import get_args

import cloudpickle
import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy

import cybercl
from cybercl.parameters import keywords
from cybercl_avalanche import cybercl_strategies, gem
from cybercl_avalanche.memories import StableACE

pytestmark = pytest.mark.filterwarnings("error")

SPECS = {spec.name: spec for spec in cybercl_strategies()}
BOUNDED = [name for name in SPECS if SPECS[name].stored_rows != "all"]
each_strategy = pytest.mark.parametrize("name", SPECS)


def search_space(name):
    return {
        key: mark
        for key, parameter in keywords(SPECS[name].load()).items()
        for mark in get_args(parameter.annotation)
        if isinstance(mark, cybercl.Tune)
    }


@each_strategy
def test_every_hyperparameter_changes_the_result(name, make_tasks, train):
    tasks = make_tasks()
    ranges = {key: (tune.low, tune.high) for key, tune in search_space(name).items()}
    assert "lr" in ranges
    assert not ranges.keys() & {"memory", "epochs", "batch_size"}
    ranges |= {"epochs": (1, 2), "batch_size": (32, 64)}
    if SPECS[name].stored_rows == "memory":
        ranges["memory"] = (10, 80)
    for key, ends in ranges.items():
        low, high = (train(name, tasks, **{key: end}).predict(tasks[0].x, None) for end in ends)
        assert np.abs(low - high).max() > 1e-4, key


@each_strategy
def test_the_seed_alone_decides_the_bits(name, make_tasks, train):
    tasks = make_tasks()
    alone = train(name, tasks)
    same, other = train(name, []), train(name, [], seed=1)
    for task in tasks:
        other.learn(task)
        torch.rand(3), random.random()
        same.predict(task.x, None)
        same.learn(task)
        same = cloudpickle.loads(cloudpickle.dumps(same))
    expected = alone.predict(tasks[0].x, None)
    assert np.array_equal(same.predict(tasks[0].x, None), expected)
    assert not np.allclose(other.predict(tasks[0].x, None), expected)


def test_the_callers_generators_are_left_alone(make_tasks, train):
    before = torch.get_rng_state(), random.getstate()
    train("replay", make_tasks())
    assert torch.equal(torch.get_rng_state(), before[0])
    assert random.getstate() == before[1]


@each_strategy
def test_the_state_holds_the_declared_rows_and_no_more(name, make_tasks, train):
    tasks = make_tasks([150] * 4)
    learner = train(name, tasks)
    state = cloudpickle.dumps(learner)
    held = sum(state.count(row.tobytes()) for task in tasks for row in task.x)
    assert held == {0: 0, "memory": 80, "task": 150, "all": 600}[SPECS[name].stored_rows]
    assert learner.rows_kept == held


@pytest.mark.parametrize("name", BOUNDED)
def test_state_does_not_grow_with_the_tasks(name, make_tasks, train):
    tasks = make_tasks([120] * 12)
    early, late = (train(name, part, epochs=1) for part in (tasks[:2], tasks))
    assert len(cloudpickle.dumps(late)) < len(cloudpickle.dumps(early)) * 1.01


@pytest.mark.parametrize("n_classes", [2, 20])
@pytest.mark.parametrize("name", BOUNDED)
def test_the_state_fits_the_limit_and_a_memory_fills_it(name, n_classes):
    spec, random = SPECS[name], np.random.default_rng(0)
    memory = {"memory": 5000} if spec.stored_rows == "memory" else {}
    setup = cybercl.Setup(76, n_classes, 0, max_state=512_000)
    learner = spec.load()(setup, epochs=1, batch_size=500, **memory)
    for index in range(2):
        x = random.normal(size=(2000, 76)).astype(np.float32)
        learner.learn(cybercl.Task(index, x, np.arange(2000) % n_classes))
        size = len(cloudpickle.dumps(learner))
        assert size <= 512_000
        assert size > 0.9 * 512_000 or spec.stored_rows == 0


def test_a_limit_with_room_to_spare_or_none_at_all_changes_nothing(make_tasks, train):
    tasks = make_tasks()
    answers = [
        train("replay", tasks, max_state=limit).predict(tasks[0].x, None)
        for limit in (None, 10**6, 100)
    ]
    assert np.array_equal(answers[0], answers[1])
    assert np.array_equal(answers[0], answers[2])


@pytest.mark.parametrize(
    ("name", "rows", "epochs", "steps"),
    [
        ("naive", 50, None, 80),
        ("naive", 300, None, 81),
        ("naive", 2000, None, 80),
        ("naive", 2500, None, 100),
        ("naive", 50, 5, 5),
        ("replay", 50, None, 80),
        ("gdumb", 2000, None, 80),
        ("gdumb", 2000, 5, 5),
        ("cumulative", 1280, None, 100),
    ],
)
def test_steps_have_a_floor_unless_epochs_is_set(name, rows, epochs, steps, make_tasks, train):
    learner = train(name, make_tasks([rows] * 2), epochs=epochs, batch_size=128)
    assert learner.strategy.clock.train_exp_iterations == steps


@pytest.mark.parametrize("name", ["gem", "icarl", "mir", "slda"])
def test_two_classes_that_move_are_remembered(name, train):
    """The second task's benign rows are on the first task's attacks' side of feature 0."""
    random, tasks = np.random.default_rng(0), []
    for index, sign in enumerate([1, -1]):
        y = np.arange(200) % 2
        x = random.normal(size=(200, 11)) * 0.2
        x[:, 0] += sign * (2 * y - 1)
        x[:, 1] += index
        x[:, 2 + index] += y
        tasks.append(cybercl.Task(index, x.astype(np.float32), y))
    ours, naive = (train(each, tasks, epochs=12, lr=0.003) for each in (name, "naive"))
    assert (naive.predict(tasks[0].x, None).argmax(1) == tasks[0].y).mean() < 0.6
    for task in tasks:
        assert (ours.predict(task.x, None).argmax(1) == task.y).mean() > 0.8


def test_gem_has_no_more_constraints_than_it_is_allowed(make_tasks, train, monkeypatch):
    counts = []
    monkeypatch.setattr(gem, "project", lambda g, past, _: counts.append(len(past)) or g)
    train("gem", make_tasks([40] * 8), constraints=3)
    assert max(counts) == 3


@each_strategy
def test_tiny_and_one_class_tasks_and_new_classes(name, make_tasks, train, capsys):
    classes = [[3], [0], *([0, new] for new in range(1, 13)), [5]]
    tasks = make_tasks([1, 7, 2, 50, 33, *[9] * 9, 1], classes)
    memory = {"memory": 10} if SPECS[name].stored_rows == "memory" else {}
    learner = train(name, [], n_classes=13, **memory)
    for task in tasks:
        learner.learn(task)
        probabilities = learner.predict(tasks[3].x, None)
        assert probabilities.shape == (50, 13)
        np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert tuple(capsys.readouterr()) == ("", "")


def test_prediction_is_the_models_softmax_across_chunks(make_tasks, train):
    task, large = make_tasks([100, 2500])
    learner = train("naive", [task])
    expected = learner.strategy.model(torch.tensor(large.x)).softmax(1).detach()
    np.testing.assert_allclose(learner.predict(large.x, None), expected, atol=1e-6)
    assert learner.predict(large.x[:0], None).shape == (0, 2)


@pytest.mark.parametrize("name", ["der", "er-ace"])
def test_a_memory_smaller_than_a_batch_is_replayed(name, make_tasks, train):
    tasks = make_tasks([60, 60], [[0, 1], [0, 2]])
    learner = train(name, tasks, n_classes=3, memory=20, batch_size=128, epochs=60, lr=0.01)
    assert (learner.predict(tasks[0].x, None).argmax(1) == tasks[0].y).mean() > 0.85


def test_asymmetric_loss_stays_finite_on_confident_logits():
    out, y = torch.tensor([[200.0, 0, 900], [0, 200, 900]]), torch.tensor([0, 1])
    assert StableACE()(out, y, out, y) == cross_entropy(out, y) / 2


@pytest.mark.parametrize("name", ["mas", "agem", "gem", "rwalk"])
def test_a_perfect_fit_breaks_nothing(name, make_tasks, train):
    tasks = make_tasks([64] * 4, [[0], [0], [1], [0]])
    learner = train(name, tasks, lr=0.1, epochs=5)
    assert np.isfinite(learner.predict(tasks[0].x, None)).all()


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("ewc", {"ewc_lambda": -1}),
        ("der", {"memory": 0}),
        ("naive", {"lr": 0}),
        ("mas", {"alpha": 2}),
    ],
)
def test_settings_out_of_bounds_are_refused(name, setting, train):
    with pytest.raises(cybercl.UserError, match=next(iter(setting))):
        train(name, [], **setting)


def test_a_missing_gpu_is_explained(train, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    with pytest.raises(cybercl.UserError, match=r"no CUDA GPU.*--device cpu"):
        train("naive", [], device="cuda")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@each_strategy
def test_a_gpu_gives_the_cpus_answers(name, make_tasks, train):
    tasks = make_tasks()
    cpu, gpu = (train(name, tasks, device=d).predict(tasks[0].x, None) for d in ("cpu", "cuda"))
    np.testing.assert_allclose(gpu, cpu, atol=1e-2)
