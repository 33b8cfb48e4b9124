"""From the same seeds, stock Avalanche's loaders, layers and optimiser reach the same weights."""

import runpy
from pathlib import Path

import pytest
import torch
from avalanche.training.plugins import AGEMPlugin, SynapticIntelligencePlugin
from avalanche.training.storage_policy import ExperienceBalancedBuffer
from torch.nn.utils import parameters_to_vector
from torch.utils.data import default_collate

from cybercl_avalanche import cybercl_strategies
from cybercl_avalanche.adapter import seeded

pytestmark = pytest.mark.filterwarnings("ignore")

STOCK = runpy.run_path(str(Path(__file__).parents[2] / "perf" / "stock_avalanche.py"))
SETTINGS = {
    "ewc": {"ewc_lambda": 300},
    "mas": {"mas_lambda": 3, "alpha": 0.3},
    "si": {"si_lambda": 3000, "eps": 0.1},
    "lwf": {"alpha": 2, "temperature": 3},
    "der": {"alpha": 0.2, "beta": 0.7},
    "agem": {"sample_size": 20},
}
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


@pytest.mark.parametrize("n_classes", CLASSES)
@pytest.mark.parametrize("name", [spec.name for spec in cybercl_strategies()])
def test_same_weights_as_stock(name, n_classes, make_tasks, train, monkeypatch):
    tasks = make_tasks([150, 100, 140, 70], CLASSES[n_classes])
    if name == "joint-pool":
        tasks = make_tasks([150] * 4, CLASSES[n_classes])
    ours = train(name, tasks, n_classes=n_classes, **SETTINGS.get(name, {}))
    if name == "si":
        copy_si_weights(monkeypatch)
    if name == "agem":
        bound_agem_memory(monkeypatch)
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
