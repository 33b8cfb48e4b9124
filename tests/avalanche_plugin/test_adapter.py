"""Other people's strategies, plugins and models, and the dataset that they are handed."""

import warnings
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from avalanche import training
from avalanche.benchmarks.utils import AvalancheDataset
from avalanche.benchmarks.utils.data_loader import MultiDatasetDataLoader
from avalanche.models import IncrementalClassifier
from avalanche.training import plugins
from avalanche.training.storage_policy import ParametricBuffer
from torch import nn
from torch.utils.data import DataLoader, default_collate

import cybercl
from cybercl_avalanche.adapter import Adapter
from cybercl_avalanche.batches import WholeBatches
from cybercl_avalanche.network import FlatMLP, mlp
from cybercl_avalanche.rows import Rows
from cybercl_avalanche.strategies import LwF, Replay


def adapter_of(make):
    return type("Mine", (Adapter,), {"make_strategy": lambda self, **common: make(**common)})


def with_plugin(make):
    return lambda **common: training.Naive(plugins=[make(common)], **common)


STOCK = {
    "ewc": lambda **common: training.EWC(ewc_lambda=1e3, **common),
    "der": lambda **common: training.DER(mem_size=60, **common),
    "replay": lambda **common: training.Replay(mem_size=60, **common),
    "agem": lambda **common: training.AGEM(patterns_per_exp=30, **common),
    "mir": lambda **common: training.MIR(mem_size=60, subsample=40, batch_size_mem=8, **common),
    "rwalk": with_plugin(lambda _: plugins.RWalkPlugin(ewc_lambda=10, delta_t=2)),
    "by class": with_plugin(
        lambda _: plugins.ReplayPlugin(60, storage_policy=ParametricBuffer(60, "class"))
    ),
    "schedule": with_plugin(
        lambda common: plugins.LRSchedulerPlugin(
            torch.optim.lr_scheduler.StepLR(common["optimizer"], 1, 0.5)
        )
    ),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", STOCK)
def test_stock_strategies_and_plugins_act_as_on_a_stock_dataset(name, make_tasks, train):
    class Slow(adapter_of(STOCK[name])):
        def train(self, rows):
            super().train(rows._shallow_clone_dataset())

    tasks = make_tasks([70] * 3, [[0, 1], [0, 2], [0, 3]])
    fast, slow, naive = (
        train(each, tasks, n_classes=4).predict(tasks[0].x, None)
        for each in (adapter_of(STOCK[name]), Slow, Adapter)
    )
    assert np.array_equal(fast, slow)
    assert not np.array_equal(fast, naive)


def test_a_plugin_sees_one_task_and_its_warnings_are_shown(make_tasks, train):
    seen = []

    class Watch(plugins.SupervisedPlugin):
        def before_training_exp(self, strategy, **kwargs):
            each = strategy.experience
            reachable = len(each.origin_stream.benchmark.train_stream)
            seen.append((each.current_experience, each.previous_classes, reachable))
            warnings.warn("mine", stacklevel=1)

    tasks = make_tasks([20, 20], [[0, 1], [0, 2]])
    with pytest.warns(UserWarning, match="mine"):
        train(adapter_of(with_plugin(lambda _: Watch())), tasks, n_classes=3)
    assert seen == [(0, [], 1), (1, [0, 1], 1)]


def test_a_model_with_dropout_and_a_growing_head(make_tasks, train):
    class Mine(Adapter):
        def make_model(self):
            hidden = nn.Linear(self.setup.n_features, 16), nn.ReLU(), nn.Dropout(0.2)
            return nn.Sequential(*hidden, IncrementalClassifier(16))

    first, second = make_tasks([200, 200], [[0, 1], [0, 2]])
    learner = train(Mine, [first], n_classes=3, lr=0.03)
    assert (learner.predict(second.x, None)[:, 2] == 0).all()
    learner.learn(second)
    probabilities = learner.predict(second.x, None)
    assert (probabilities.argmax(1) == second.y).mean() > 0.9
    assert np.array_equal(learner.predict(second.x, None), probabilities)


def test_the_flat_network_has_autograds_gradients():
    torch.manual_seed(0)
    layers, x = mlp(7, 3).double(), torch.randn(9, 7, dtype=torch.float64, requires_grad=True)
    gradients = []
    for model in (layers, FlatMLP(layers)):
        parts = torch.autograd.grad(model(x).sin().sum(), [x, *model.parameters()])
        gradients.append(torch.cat([part.flatten() for part in parts]))
    torch.testing.assert_close(*gradients)


def test_rows_take_transforms_wrappers_and_collate_functions():
    x, y = torch.arange(12.0).view(6, 2), torch.tensor([0, 1, 1, 0, 2, 0])
    rows = Rows.of(x, y)
    doubled = rows.replace_current_transform_group(lambda features: features * 2)

    def load(dataset, **options):
        return next(iter(DataLoader(dataset, batch_size=12, **options)))

    assert torch.equal(load(rows.concat(doubled))[0], torch.cat([x, 2 * x]))
    assert torch.equal(load(AvalancheDataset([rows], indices=[4, 1]))[1], y[[4, 1]])
    assert torch.equal(load(rows[1:3])[0], x[1:3])
    assert torch.equal(
        load(rows, collate_fn=lambda batch: default_collate([*batch][::2]))[0], x[::2]
    )
    assert rows.targets.val_to_idx == {0: [0, 3, 5], 1: [1, 2], 2: [4]}


@pytest.mark.parametrize("leading", [-1, 0, 1, 2])
@pytest.mark.parametrize("oversample", [False, True])
@pytest.mark.parametrize("settings", [{"shuffle": True}, {"shuffle": True, "drop_last": True}, {}])
def test_whole_batches_are_those_of_stocks_loader(leading, oversample, settings):
    parts = [Rows.of(torch.rand(size, 2), torch.arange(size)) for size in (23, 9, 40)]

    def two_epochs(plugins):
        torch.manual_seed(0)
        loader = MultiDatasetDataLoader(parts, [5, 4, 3], leading, oversample, **settings)
        for plugin in plugins:
            plugin.before_training_epoch(SimpleNamespace(dataloader=loader))
        return [(batch, torch.rand(1)) for _ in range(2) for batch in loader]

    torch.testing.assert_close(two_epochs([WholeBatches()]), two_epochs([]), rtol=0, atol=0)


@pytest.mark.parametrize("base", [LwF, Replay])
def test_a_built_in_learns_as_its_subclass_does_by_autograd_even_with_more_loss(base, make_tasks):
    class Shrink(plugins.SupervisedPlugin):
        def before_backward(self, strategy, **_):
            strategy.loss += 10 * strategy.mb_output.square().mean()
            strategy.loss += 0.01 * strategy.model.weights.square().sum()

    def answers(make, *added):
        tasks = make_tasks()
        learner = make(cybercl.Setup(tasks[0].x.shape[1], 2, 0), epochs=2, lr=0.01)
        learner.strategy.plugins += added
        for task in tasks:
            learner.learn(task)
        return learner.predict(tasks[0].x, None)

    mine = type("Mine", (base,), {})
    np.testing.assert_allclose(answers(mine), answers(base), atol=1e-3)
    np.testing.assert_allclose(answers(mine, Shrink()), answers(base, Shrink()), atol=1e-3)
    assert answers(base, Shrink()).std() < answers(base).std() / 2
