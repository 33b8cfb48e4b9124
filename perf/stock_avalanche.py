"""The peer of training.py: an ordinary Avalanche script, which imports nothing of cybercl.

    python perf/stock_avalanche.py SETTINGS.json THREADS ROWS.npz...

It trains each strategy in SETTINGS on each file of rows, and tests every task after each. It has
no loggers, computes accuracy alone, and reads rows that are already drawn and scaled.
"""

import json
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import torch
from avalanche import training
from avalanche.benchmarks import benchmark_from_datasets, with_task_labels
from avalanche.benchmarks.utils import DataAttribute, concat_datasets
from avalanche.benchmarks.utils.classification_dataset import (
    TaskAwareSupervisedClassificationDataset,
)
from avalanche.benchmarks.utils.data_attribute import TaskLabels
from avalanche.evaluation.metrics import accuracy_metrics
from avalanche.training.plugins import EvaluationPlugin, ReplayPlugin, RWalkPlugin
from avalanche.training.storage_policy import ClassBalancedBuffer, ExperienceBalancedBuffer
from torch import nn
from torch.utils.data import TensorDataset


def dataset(x, y):
    return TaskAwareSupervisedClassificationDataset(
        [TensorDataset(torch.tensor(x), torch.tensor(y))],
        data_attributes=[DataAttribute(y.tolist(), "targets"), TaskLabels([0] * len(y))],
    )


def stream(datasets):
    return with_task_labels(benchmark_from_datasets(train=datasets)).train_stream


def build(name, settings, n_features, n_classes, n_tasks):
    model = nn.Sequential(
        nn.Linear(n_features, 128),
        nn.ReLU(),
        nn.Linear(128, 64),
        nn.ReLU(),
        nn.Linear(64, n_classes),
    )
    common = {
        "model": model,
        "optimizer": torch.optim.Adam(model.parameters(), lr=settings["lr"]),
        "criterion": nn.CrossEntropyLoss(),
        "train_mb_size": settings["batch_size"],
        "train_epochs": settings["epochs"],
        "eval_mb_size": 1024,
        "evaluator": EvaluationPlugin(accuracy_metrics(experience=True), loggers=[]),
    }
    memory, alpha = settings.get("memory"), settings.get("alpha")
    match name:
        case "naive" | "frozen":
            return training.Naive(**common)
        case "ewc":
            return training.EWC(ewc_lambda=settings["ewc_lambda"], **common)
        case "mas":
            return training.MAS(lambda_reg=settings["mas_lambda"], alpha=alpha, **common)
        case "si":
            strength, eps = settings["si_lambda"], settings["eps"]
            return training.SynapticIntelligence(si_lambda=strength, eps=eps, **common)
        case "rwalk":
            plugin = RWalkPlugin(settings["ewc_lambda"], alpha, settings["delta_t"])
            return training.Naive(plugins=[plugin], **common)
        case "lwf":
            return training.LwF(alpha=alpha, temperature=settings["temperature"], **common)
        case "replay":
            return training.Replay(mem_size=memory, **common)
        case "balanced-replay":
            plugin = ReplayPlugin(memory, storage_policy=ClassBalancedBuffer(memory))
            return training.Naive(plugins=[plugin], **common)
        case "der":
            return training.DER(mem_size=memory, alpha=alpha, beta=settings["beta"], **common)
        case "er-ace":
            return training.ER_ACE(mem_size=memory, batch_size_mem=settings["batch_size"], **common)
        case "agem":
            each, sample = memory // n_tasks, max(settings["sample_size"], n_tasks)
            return training.AGEM(patterns_per_exp=each, sample_size=sample, **common)
        case "gem":
            each, margin = memory // n_tasks, settings["margin"]
            return training.GEM(patterns_per_exp=each, memory_strength=margin, **common)
        case "mir":
            drawn = settings["subsample"]
            replayed = round(settings["share"] * drawn)
            return training.MIR(mem_size=memory, subsample=drawn, batch_size_mem=replayed, **common)
        case "gdumb":
            return training.GDumb(mem_size=memory, **common)
        case "cumulative":
            return training.Cumulative(**common)
        case "joint" | "joint-pool":
            return training.JointTraining(**common)
    raise ValueError(name)


def steps(name, settings, train, n_classes):
    """Yields the strategy before any task, and then after each."""
    shape = len(train[0][0][0]), n_classes, len(train)
    strategy = build(name, settings, *shape)
    pool = ExperienceBalancedBuffer(max(map(len, train)))
    yield strategy
    for number, experience in enumerate(stream(train)):
        if name == "joint":
            strategy = build(name, settings, *shape)
            strategy.train(stream([concat_datasets(train[: number + 1])]))
        elif name == "joint-pool":
            pool.post_adapt(strategy, experience)
            strategy = build(name, settings, *shape)
            strategy.train(stream([pool.buffer]))
        elif name != "frozen" or number == 0:
            strategy.train(experience)
        yield strategy


def run(name, settings, rows):
    train = [dataset(x, y) for x, y in zip(rows["train_x"], rows["train_y"], strict=True)]
    test = stream([dataset(x, y) for x, y in zip(rows["test_x"], rows["test_y"], strict=True)])
    strategies = steps(name, settings, train, int(rows["train_y"].max()) + 1)
    next(strategies)
    for number, strategy in enumerate(strategies, start=1):
        if number % rows["test_every"] == 0:
            accuracies = strategy.eval(test)
    return float(np.mean(list(accuracies.values())))


if __name__ == "__main__":
    warnings.showwarning = lambda *_: None
    torch.set_num_threads(int(sys.argv[2]))
    for name, settings in json.loads(Path(sys.argv[1]).read_text()).items():
        for seed, path in enumerate(sys.argv[3:]):
            torch.manual_seed(seed)
            rows = dict(np.load(path))
            start = time.perf_counter()
            accuracy = run(name, settings, rows)
            seconds = time.perf_counter() - start
            print(json.dumps({"strategy": name, "seconds": seconds, "accuracy": accuracy}))
