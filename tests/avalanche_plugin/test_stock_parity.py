"""From the same seeds, stock Avalanche's loaders, layers and optimiser reach the same weights."""

import runpy
from copy import deepcopy
from itertools import count, product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import qpsolvers
import torch
from avalanche.training import ICaRLLossPlugin, StreamingLDA
from avalanche.training.plugins import AGEMPlugin, GEMPlugin, MIRPlugin, SynapticIntelligencePlugin
from avalanche.training.storage_policy import ExperienceBalancedBuffer, HerdingSelectionStrategy
from torch.nn.functional import normalize
from torch.nn.utils import parameters_to_vector
from torch.utils.data import default_collate

from cybercl_avalanche import cybercl_strategies
from cybercl_avalanche.adapter import seeded
from cybercl_avalanche.icarl import herd
from cybercl_avalanche.memories import TaskMemory
from cybercl_avalanche.rows import Rows

pytestmark = pytest.mark.filterwarnings("ignore")

STOCK = runpy.run_path(str(Path(__file__).parents[2] / "perf" / "stock_avalanche.py"))
SETTINGS = {
    "ewc": {"ewc_lambda": 300},
    "mas": {"mas_lambda": 3, "alpha": 0.3},
    "si": {"si_lambda": 3000, "eps": 0.1},
    "lwf": {"alpha": 2, "temperature": 3},
    "der": {"alpha": 0.2, "beta": 0.7},
    "agem": {"sample_size": 20},
    "rwalk": {"ewc_lambda": 3, "alpha": 0.6, "delta_t": 3},
    "gem": {"margin": 0.3},
    "mir": {"subsample": 40, "share": 0.25},
}
NAMES = [spec.name for spec in cybercl_strategies() if spec.name not in ("icarl", "slda")]
CLASSES = {2: None, 5: [[0, 0, 1], [0, 2], [0, 3, 1], [0, 4]]}


def weights(strategy):
    return parameters_to_vector(strategy.model.parameters()).detach().clone()


def stock_weights(name, settings, tasks, n_classes=2):
    datasets = [STOCK["dataset"](task.x, task.y) for task in tasks]
    steps = STOCK["steps"](name, settings, datasets, n_classes)
    for step in range(len(tasks) + 1):
        with seeded(0, step, torch.device("cpu")):
            strategy = next(steps)
    return weights(strategy)


def copy_si_weights(monkeypatch):
    """What stock SI does on a GPU, where ``.cpu()`` makes a copy."""

    def extract(model, target, _):
        for name, parameter in model.named_parameters():
            target[name].data = parameter.detach().flatten().clone()

    monkeypatch.setattr(SynapticIntelligencePlugin, "extract_weights", staticmethod(extract))


def bound_agem_memory(monkeypatch):
    """Gives stock A-GEM the reference batches of a memory of fixed size."""
    memory = ExperienceBalancedBuffer(80)

    def remember(plugin, strategy):
        memory.post_adapt(strategy, strategy.experience)
        plugin.buffers = [memory.buffer]

    def sample(plugin):
        (rows,) = plugin.buffers
        return default_collate([rows[i] for i in torch.randperm(len(rows))[:20].tolist()])

    monkeypatch.setattr(AGEMPlugin, "after_training_exp", remember)
    monkeypatch.setattr(AGEMPlugin, "sample_from_memory", sample)


def bound_gem_memory(monkeypatch):
    """Gives stock GEM a memory of fixed size, and a solver that is not the one under test."""
    memory = ExperienceBalancedBuffer(80)

    def remember(plugin, strategy):
        memory.post_adapt(strategy, strategy.experience)
        for task, rows in enumerate(memory.buffer_datasets):
            parts = default_collate(list(rows))
            plugin.memory_x[task], plugin.memory_y[task], plugin.memory_tid[task] = parts

    def solve(P, q, G, h, solver):
        """Tries every set of tight constraints, for the one that meets the KKT conditions."""
        assert np.array_equal(G, -np.eye(len(q)))
        for free in map(np.array, product([False, True], repeat=len(q))):
            v = -h
            v[free] -= np.linalg.solve(P[free][:, free], (P @ v + q)[free])
            if (v >= -h).all() and (P @ v + q >= -1e-9).all():
                return v

    monkeypatch.setattr(GEMPlugin, "after_training_exp", remember)
    monkeypatch.setattr(qpsolvers, "solve_qp", solve)


def draw_mir_from_every_class(monkeypatch):
    def remember(plugin, strategy):
        plugin.storage_policy.post_adapt(strategy, strategy.experience)
        rows = plugin.storage_policy.buffer
        plugin.replay_loader = (
            default_collate([rows[i] for i in torch.randperm(len(rows))[:40].tolist()])
            for _ in count()
        )

    monkeypatch.setattr(MIRPlugin, "after_training_exp", remember)


MENDS = {
    "si": copy_si_weights,
    "agem": bound_agem_memory,
    "gem": bound_gem_memory,
    "mir": draw_mir_from_every_class,
}


@pytest.mark.parametrize("n_classes", CLASSES)
@pytest.mark.parametrize("name", NAMES)
def test_same_weights_as_stock(name, n_classes, make_tasks, train, monkeypatch):
    tasks = make_tasks([150, 100, 140, 70], CLASSES[n_classes])
    if name == "joint-pool":
        tasks = make_tasks([150] * 4, CLASSES[n_classes])
    ours = train(name, tasks, n_classes=n_classes, **SETTINGS.get(name, {}))
    if name in MENDS:
        MENDS[name](monkeypatch)
    stock = stock_weights(name, ours.given, tasks, n_classes)
    torch.testing.assert_close(weights(ours.strategy), stock, rtol=0, atol=2e-5)
    if name != "naive":
        naive = train("naive", tasks, n_classes=n_classes)
        assert (weights(naive.strategy) - stock).abs().max() > 1e-3


def test_stock_si_is_naive_on_a_cpu_and_ours_is_not(make_tasks, train):
    tasks = make_tasks()
    ours = train("si", tasks, si_lambda=1e6)
    naive = stock_weights("naive", ours.given, tasks)
    assert torch.equal(stock_weights("si", ours.given, tasks), naive)
    assert (weights(ours.strategy) - naive).abs().max() > 1e-3


def test_slda_scores_as_stock_does_from_single_rows(make_tasks, train):
    tasks = make_tasks([60, 50, 1, 40], CLASSES[5])
    ours = train("slda", tasks, n_classes=5, shrinkage=0.01)
    assert torch.equal(
        weights(ours.strategy), weights(train("frozen", tasks, n_classes=5).strategy)
    )
    stock = StreamingLDA(
        slda_model=torch.nn.Identity(),
        criterion=torch.nn.CrossEntropyLoss(),
        input_size=64,
        num_classes=5,
        shrinkage_param=0.01,
    )
    embed = ours.strategy.model.embed
    for task in tasks:
        for row, label in zip(embed(torch.tensor(task.x)), torch.tensor(task.y), strict=True):
            stock.fit(row[None], label[None])
    x, seen = torch.tensor(tasks[0].x), stock.cK > 0
    expected = stock.predict(embed(x))[:, seen].softmax(1)
    np.testing.assert_allclose(ours.predict(tasks[0].x, None)[:, seen], expected, atol=1e-3)


def test_icarl_has_stocks_loss_where_classes_do_not_return(make_tasks, train):
    first, second = make_tasks([60, 60], [[0, 1], [2, 3]])
    learner = train("icarl", [first], n_classes=4, lr=0.01)
    stock, losses = ICaRLLossPlugin(), []
    stock.old_model, stock.old_classes = deepcopy(learner.strategy.model), [0, 1]

    class Compare:
        def before_backward(self, strategy, **_):
            stock.before_forward(strategy)
            losses.append((strategy.loss.item(), stock(strategy.mb_output, strategy.mb_y).item()))

    learner.strategy.plugins.append(Compare())
    learner.learn(second)
    assert len(losses) == 2 * 4  # The task's 60 rows and 60 exemplars, in batches of 32.
    np.testing.assert_allclose(*zip(*losses, strict=True), rtol=1e-4)


def test_icarl_herds_as_stock_does():
    features = normalize(torch.randn(60, 8, generator=torch.Generator().manual_seed(0)))
    expected = HerdingSelectionStrategy.make_sorted_indices_from_features(None, features)
    assert herd(features, features.mean(0), 25) == expected[:25]


def test_the_task_memory_keeps_stocks_rows_even_with_more_tasks_than_rows(make_tasks):
    ours, stock = TaskMemory(7), ExperienceBalancedBuffer(7)
    for task in make_tasks([9, 1, 5, 2, 8, 3, 3, 4, 6, 2]):
        rows = Rows.of(torch.tensor(task.x), torch.tensor(task.y))
        for memory in ours, stock:
            with seeded(0, task.index, torch.device("cpu")):
                memory.post_adapt(None, SimpleNamespace(dataset=rows))
        assert torch.equal(ours.buffer.columns[0], stock.buffer.columns[0])
