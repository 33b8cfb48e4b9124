"""Each strategy and plugin that Avalanche exports answers as its own eval does, or is refused."""

import inspect
import re
import runpy
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from avalanche import models, training
from avalanche.core import BasePlugin
from avalanche.training import plugins
from avalanche.training.templates import BaseTemplate
from torch import nn
from torch.optim.lr_scheduler import ReduceLROnPlateau, StepLR

import cybercl
from cybercl_avalanche.adapter import Adapter

pytestmark = pytest.mark.filterwarnings("ignore")

ROOT = Path(__file__).parents[2]
STOCK = runpy.run_path(str(ROOT / "perf" / "stock_avalanche.py"))
EXPORTED = {
    name: kind
    for module in (training, plugins)
    for name, kind in vars(module).items()
    if inspect.isclass(kind) and issubclass(kind, BaseTemplate | BasePlugin)
}
CLASSES = [[0, 1], [0, 2], [0, 3]]


def body():
    return nn.Sequential(nn.Linear(11, 16), nn.Softplus())


class WithFeatures(nn.Sequential, models.BaseModel):
    def __init__(self):
        super().__init__(body(), nn.Linear(16, 4))

    def get_features(self, x):
        return self[0](x)


class Gaussian(nn.Module):
    """A generator, and the strategy that trains it."""

    model = property(lambda self: self)

    def train(self, experience=None):
        if hasattr(experience, "dataset"):
            self.mean = experience.dataset.columns[0].mean(0)

    def generate(self, rows):
        return self.mean + torch.randn(rows, 11)


def adapter_of(name, settings=None, *, model=None, validation=0.0):
    """An adapter of that strategy, or of Naive with that plugin. Settings may read ``common``."""

    class Mine(Adapter):
        def make_model(self):
            return model() if model else super().make_model()

        def make_strategy(self, **common):
            own = settings(common) if callable(settings) else settings or {}
            if issubclass(EXPORTED[name], BaseTemplate):
                return EXPORTED[name](**own, **common)
            if name in ("MaskedCrossEntropy", "ICaRLLossPlugin"):
                return training.Naive(**common | {"criterion": EXPORTED[name](**own)})
            return training.Naive(plugins=[EXPORTED[name](**own)], **common)

    Mine.validation = validation
    return Mine


def lda(common):
    del common["model"], common["optimizer"]
    return {"slda_model": nn.Identity(), "input_size": 11, "num_classes": 4}


def contrastive(common):
    del common["criterion"]
    return {"mem_size": 60, "batch_size_mem": 16}


def ncm():
    return models.TrainEvalModel(body(), nn.Linear(16, 4), models.NCMClassifier())


def fecam():
    return models.TrainEvalModel(body(), nn.Linear(16, 4), models.FeCAMClassifier())


def with_features():
    return models.FeatureExtractorModel(body(), nn.Linear(16, 4))


def generated(_):
    return {"generator_strategy": Gaussian()}


MEMORY = {"mem_size": 60}
GSS = MEMORY | {"input_size": [11]}
MIR = MEMORY | {"subsample": 40, "batch_size_mem": 8}
COPE = MEMORY | {"n_classes": 4, "p_size": 4}
STOPPING = {"patience": 1, "val_stream_name": "valid"}
# Each one's settings, the rows that it keeps of three tasks of 70, and the adapter's options.
WORKS = {
    "AGEM": ({"patterns_per_exp": 20}, 60, {}),
    "AGEMPlugin": ({"patterns_per_experience": 20, "sample_size": 16}, 60, {}),
    "CWRStar": ({"cwr_layer_name": None}, 0, {}),
    "CWRStarPlugin": (lambda common: {"model": common["model"]}, 0, {}),
    "CoPEPlugin": (COPE | {"max_it_cnt": 100}, 60, {}),
    "Cumulative": ({}, 210, {}),
    "CurrentDataFeCAMUpdate": ({}, 0, {"model": fecam}),
    "CurrentDataNCMUpdate": ({}, 0, {"model": ncm}),
    "DER": (MEMORY, 60, {}),
    "ER_ACE": (MEMORY, 60, {}),
    "ER_AML": (
        lambda common: {"feature_extractor": common["model"][:-1], "mem_size": 132},
        132,
        {},
    ),
    "EWC": ({"ewc_lambda": 1e3}, 0, {}),
    "EWCPlugin": ({"ewc_lambda": 1e3}, 0, {}),
    "EarlyStoppingPlugin": (STOPPING, 0, {"validation": 0.2}),
    "FeCAMOracle": ({}, 210, {"model": fecam}),
    "FeatureDistillationPlugin": ({"alpha": 100}, 0, {"model": with_features}),
    "FeatureReplay": (MEMORY | {"last_layer_name": "4"}, 60, {}),
    "FromScratchTraining": ({}, 0, {}),
    "FromScratchTrainingPlugin": ({}, 0, {}),
    "GDumb": (MEMORY, 60, {}),
    "GDumbPlugin": (MEMORY, 60, {}),
    "GEM": ({"patterns_per_exp": 20}, 60, {}),
    "GEMPlugin": ({"patterns_per_experience": 20, "memory_strength": 0.5}, 60, {}),
    "GSS_greedy": (GSS | {"mem_size": 70}, 70, {}),
    "GSS_greedyPlugin": (GSS | {"mem_size": 70}, 70, {}),
    "GenerativeReplay": (generated, 0, {}),
    "LFL": ({"lambda_e": 1}, 0, {"model": WithFeatures}),
    "LFLPlugin": ({"lambda_e": 1}, 0, {"model": WithFeatures}),
    "LRSchedulerPlugin": (lambda common: {"scheduler": StepLR(common["optimizer"], 1)}, 0, {}),
    "LwF": ({"alpha": 1, "temperature": 2}, 0, {}),
    "LwFPlugin": ({}, 0, {}),
    "MAS": ({}, 0, {}),
    "MASPlugin": ({}, 0, {}),
    "MER": (MEMORY | {"n_inner_steps": 1}, 60, {}),
    "MIR": (MIR, 60, {}),
    "MIRPlugin": (MIR, 60, {}),
    "MaskedCrossEntropy": ({}, 0, {}),
    "MemoryFeCAMUpdate": (MEMORY, 60, {"model": fecam}),
    "MemoryNCMUpdate": (MEMORY, 60, {"model": ncm}),
    "NCMOracle": ({}, 210, {"model": ncm}),
    "RARPlugin": (MEMORY | {"batch_size_mem": 32}, 60, {}),
    "RWalkPlugin": ({"delta_t": 2}, 0, {}),
    "Replay": ({"mem_size": 100_000}, 210, {}),
    "ReplayPlugin": (MEMORY, 60, {}),
    "SCR": (contrastive, 60, {"model": lambda: models.SCRModel(body(), nn.Linear(16, 8))}),
    "StreamingLDA": (lda, 0, {}),
    "SynapticIntelligence": ({"si_lambda": 1e4}, 0, {}),
    "SynapticIntelligencePlugin": ({"si_lambda": 1e4}, 0, {}),
}
PLAIN = {"Naive", "SupervisedPlugin"}
PARTS_OF_GENERATIVE_REPLAY = {"GenerativeReplayPlugin", "TrainGeneratorAfterExpPlugin"}
REFUSED = {
    "AETraining": ({}, "autoencoder"),
    "AR1": ({}, "for images"),
    "BiC": ({}, "each class in one task"),
    "BiCPlugin": ({}, "each class in one task"),
    "CoPE": (COPE, "after one step"),
    "ExpertGateStrategy": ({}, "for images"),
    "ICaRL": ({}, "built-in icarl"),
    "ICaRLLossPlugin": ({}, "built-in icarl"),
    "JointTraining": ({}, "built-in joint"),
    "LearningToPrompt": ({"model_name": "any"}, "for images"),
    "PNNStrategy": ({}, "test row's task"),
    "PackNet": ({"post_prune_epochs": 1, "prune_proportion": 0.5}, "test row's task"),
    "VAETraining": ({}, "autoencoder"),
}


def plateau(common):
    scheduler = ReduceLROnPlateau(common["optimizer"], patience=0, threshold=0.9)
    return {"scheduler": scheduler, "metric": "val_loss", "reset_lr": False}


MISUSED = [
    ("MIR", MIR, "equals naive"),
    ("DER", {"mem_size": 10}, "replays nothing"),
    (
        "ER_AML",
        lambda common: {"feature_extractor": common["model"], "mem_size": 20},
        "every class",
    ),
    ("FeatureReplay", {"last_layer_name": "4", "mem_size": 4}, "batch_size_mem rows"),
    ("AGEM", {"patterns_per_exp": 5, "sample_size": 2}, "number of tasks"),
    ("GSS_greedy", {}, "input_size"),
    ("GenerativeReplay", {}, "makes images"),
    ("GenerativeReplayPlugin", {}, "generator_strategy"),
    ("LFL", {"lambda_e": 1}, "BaseModel"),
    ("NCMOracle", {}, "NCMClassifier"),
    ("FeCAMOracle", {}, "FeCAMClassifier"),
    ("FeatureDistillationPlugin", {}, "FeatureExtractorModel"),
    ("FeatureDistillationPlugin", {"mode": "mse"}, "cosine"),
    ("EarlyStoppingPlugin", STOPPING, "validation = 0.2"),
    ("LRSchedulerPlugin", plateau, "validation = 0.2"),
]


def test_every_export_is_covered_here_and_in_the_manual():
    assert {*WORKS, *REFUSED, *PLAIN, *PARTS_OF_GENERATIVE_REPLAY} == EXPORTED.keys()
    listed = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "avalanche.md").read_text("utf-8")))
    for name in EXPORTED.keys() - {"SupervisedPlugin"}:
        assert {name, name.removesuffix("Plugin")} & listed, name


def evaluated(strategy, x, y):
    """The outputs that Avalanche's metrics are given, on a stock dataset."""
    outputs = []

    class Record:
        def after_eval_iteration(self, strategy, **_):
            outputs.append(strategy.mb_output)

    strategy.plugins.append(Record())
    stream = STOCK["stream"]([STOCK["dataset"](x, y)])
    (experience,) = stream
    experience.classes_in_this_experience = np.unique(y).tolist()
    strategy.eval(experience)
    return torch.cat(outputs)


@pytest.mark.parametrize("name", WORKS)
def test_it_answers_as_avalanches_evaluation_and_its_rows_are_counted(name, make_tasks, train):
    settings, rows, options = WORKS[name]
    tasks = make_tasks([70] * 3, CLASSES)
    x, y = (np.concatenate([getattr(task, part) for task in tasks]) for part in "xy")
    learner = train(adapter_of(name, settings, **options), tasks, n_classes=4)
    ours = learner.predict(x, None)
    assert learner.rows_kept == rows
    expected = evaluated(learner.strategy, x, y).double().softmax(1)
    np.testing.assert_allclose(ours, expected, atol=1e-5, equal_nan=False)
    if name != "SCR":  # Naive cannot train its model.
        naive = train(adapter_of("Naive", model=options.get("model")), tasks, n_classes=4)
        if not isinstance(naive.strategy.model, models.TrainEvalModel):
            assert np.abs(ours - naive.predict(x, None)).max() > 1e-4


@pytest.mark.parametrize(
    ("name", "settings", "reason"), [*((name, *rest) for name, rest in REFUSED.items()), *MISUSED]
)
def test_it_is_refused_with_the_reason(name, settings, reason, make_tasks, train, monkeypatch):
    for downloads in "ar1.MobilenetV1", "l2p.create_model":
        monkeypatch.setattr(f"avalanche.training.supervised.{downloads}", Mock(side_effect=OSError))
    with pytest.raises(cybercl.UserError, match=f"is refused: .*{reason}"):
        train(adapter_of(name, settings), make_tasks([70] * 3))


def test_a_fault_of_the_users_own_is_not_disguised(train):
    with pytest.raises(TypeError, match="mem_sise"):
        train(adapter_of("Replay", {"mem_sise": 1}), [])


def test_stock_si_and_gem_train_as_the_built_ins_do(make_tasks, train):
    tasks = make_tasks([40] * 3)
    pairs = [
        ("si", {"si_lambda": 3e3, "eps": 0.1}, "SynapticIntelligence", None),
        ("gem", {"memory": 200, "batch_size": 40}, "GEM", {"patterns_per_exp": 40}),
    ]
    for name, settings, stock_name, stock_settings in pairs:
        ours = train(name, tasks, **settings)
        stock = adapter_of(stock_name, stock_settings or settings)
        stock = train(stock, tasks, batch_size=ours.batch_size)
        x = tasks[0].x
        np.testing.assert_allclose(stock.predict(x, None), ours.predict(x, None), atol=1e-4)


def test_validation_rows_are_evaluated_and_never_trained_on(make_tasks, train):
    seen = {"train": set(), "valid": set()}

    class Watch:
        def after_forward(self, strategy, **_):
            seen[strategy.experience.origin_stream.name].update(strategy.mb_x[:, 0].tolist())

        after_eval_forward = after_forward

    task, single = make_tasks([100, 1])
    learner = train(adapter_of("Naive", validation=0.25), [])
    learner.strategy.plugins.append(Watch())
    learner.learn(task)
    assert (len(seen["train"]), len(seen["valid"])) == (75, 25)
    assert seen["train"] | seen["valid"] == set(task.x[:, 0].tolist())
    learner.learn(single)
    assert len(seen["train"]) == 76
    with pytest.raises(cybercl.UserError, match="share below 1"):
        train(adapter_of("Naive", validation=20), [])


def test_early_stopping_and_a_plateau_schedule_fire(make_tasks, train):
    (task,) = make_tasks([100])
    noise = cybercl.Task(0, task.x, np.random.default_rng(1).permutation(task.y))
    loss = STOPPING | {"metric_name": "Loss_Stream", "mode": "min"}
    stopped = train(adapter_of("EarlyStoppingPlugin", loss, validation=0.2), [noise], epochs=200)
    assert 0 < stopped.strategy.clock.train_exp_epochs < 50
    slowed = train(adapter_of("LRSchedulerPlugin", plateau, validation=0.2), [task], epochs=3)
    assert slowed.strategy.optimizer.param_groups[0]["lr"] == pytest.approx(1e-5)
