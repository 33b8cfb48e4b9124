"""Puts an Avalanche strategy, an Avalanche plugin or a torch model on the board."""

import random
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Annotated, Any

import cybercl_avalanche.startup  # noqa: F401

# isort: split
import numpy as np
import torch
from avalanche.benchmarks import CLScenario, DatasetExperience, EagerCLStream
from avalanche.evaluation.metrics import accuracy_metrics, loss_metrics
from avalanche.training import Naive
from avalanche.training.plugins import EvaluationPlugin
from avalanche.training.plugins.clock import Clock
from avalanche.training.templates import SupervisedTemplate
from numpy.random import SeedSequence
from pydantic import Field, PositiveInt
from torch import Tensor, nn

import cybercl
from cybercl_avalanche import refusals
from cybercl_avalanche.batches import WholeBatches
from cybercl_avalanche.buffers import rows_in
from cybercl_avalanche.epochs import EPOCHS, StepFloor
from cybercl_avalanche.mends import mend
from cybercl_avalanche.network import mlp
from cybercl_avalanche.rows import Rows
from cybercl_avalanche.torch_private import import_compiler

__all__ = ["Adapter", "LearningRate", "seeded"]

LearningRate = Annotated[float, Field(gt=0, le=1), cybercl.Tune(1e-4, 1e-1, log=True)]

CHUNK = 1024
"""Rows predicted at once: few enough for the activations to stay in the processor's cache."""


class Adapter:
    """Fine-tunes the shared MLP with Adam. Override a ``make_`` method to change a part.

    ``__init__`` calls those methods, so a subclass sets what they read before it calls this one.
    """

    multiclass = True
    validation = 0.0
    """The share of each task's rows that is not trained on, and is evaluated after each epoch."""

    def __init_subclass__(cls) -> None:
        if not cls.__module__.startswith("cybercl_avalanche."):
            import_compiler()

    def __init__(
        self,
        setup: cybercl.Setup,
        *,
        lr: LearningRate = 1e-3,
        epochs: PositiveInt | None = None,
        batch_size: PositiveInt = 128,
    ) -> None:
        self.setup, self.lr, self.batch_size = setup, lr, batch_size
        self.epochs, self.step_floor = epochs or EPOCHS, epochs is None
        if not 0 <= self.validation < 1:
            raise cybercl.UserError(f"validation is a share below 1, not {self.validation!r}.")
        self.device = _device(setup.device)
        self.tasks_seen = 0
        self.classes_seen: set[int] = set()
        with seeded(setup.seed, 0, self.device), _quiet():
            self.restart()

    def make_model(self) -> nn.Module:
        """A module from (rows, ``setup.n_features``) to logits of (rows, ``setup.n_classes``)."""
        return mlp(self.setup.n_features, self.setup.n_classes)

    def make_optimizer(self, model: nn.Module) -> torch.optim.Optimizer:
        return torch.optim.Adam(model.parameters(), self.lr, fused=True)

    def make_strategy(self, **common: Any) -> SupervisedTemplate:
        """``common`` is the model, optimizer, criterion, sizes, epochs, device and evaluator."""
        return Naive(**common)

    def restart(self) -> None:
        """Builds ``self.strategy`` anew, with fresh weights."""
        model = self.make_model().to(self.device)
        idle = EvaluationPlugin()
        common = {
            "model": model,
            "optimizer": self.make_optimizer(model),
            "criterion": nn.CrossEntropyLoss(),
            "train_mb_size": self.batch_size,
            "train_epochs": self.epochs,
            "eval_mb_size": CHUNK,
            "device": self.device,
            "evaluator": idle,
        }
        if self.validation:
            metrics = accuracy_metrics(stream=True), loss_metrics(stream=True)
            common |= {"evaluator": EvaluationPlugin(*metrics, collect_all=False), "eval_every": 1}
        with refusals.explained():
            self.strategy = self.make_strategy(**common)
        refusals.check_built(self.strategy, self.setup)
        mend(self.strategy)
        # Even with no metrics, the evaluator copies the experience eight times a step.
        plugins = [plugin for plugin in self.strategy.plugins if plugin is not idle]
        self.strategy.plugins = [WholeBatches(), refusals.TaskChecks(), *plugins]
        # A strategy that was built with epochs of its own keeps them.
        if self.step_floor and self.strategy.train_epochs == EPOCHS:
            self.strategy.plugins.append(StepFloor())
        self.strategy.model.eval()

    def learn(self, task: cybercl.Task) -> None:
        rows = Rows.of(torch.tensor(task.x), torch.tensor(task.y))
        with seeded(self.setup.seed, self.tasks_seen + 1, self.device), _quiet():
            self.train(rows)
        self.strategy.model.eval()
        self.strategy.is_training = False
        self.tasks_seen += 1

    @property
    def rows_kept(self) -> int:
        """The rows now in its Avalanche buffers and datasets. Boards rank by this too."""
        return rows_in(self)

    def train(self, rows: Rows) -> None:
        """Gives the strategy one experience, in a benchmark of its own that shows no other task."""
        refusals.check_not_trained(self.strategy)
        if not self.validation:
            self.strategy.train(self._experience("train", rows))
        else:
            # Rows come shuffled. A task too small to spare one is evaluated on its training rows.
            held = int(self.validation * len(rows))
            valid = self._experience("valid", rows[:held] if held else rows)
            self.strategy.train(self._experience("train", rows[held:]), eval_streams=[[valid]])
        self.classes_seen |= rows.targets.uniques

    def _experience(self, stream_name: str, rows: Rows) -> DatasetExperience:
        experience = DatasetExperience(dataset=rows)
        stream = EagerCLStream(stream_name, [experience])
        stream.benchmark = CLScenario([stream])
        experience.current_experience = self.tasks_seen
        experience.task_label, experience.task_labels = 0, [0]
        classes = rows.targets.uniques
        experience.classes_in_this_experience = sorted(classes)
        experience.previous_classes = sorted(self.classes_seen)
        experience.classes_seen_so_far = sorted(self.classes_seen | classes)
        return experience

    def logits(self, x: Tensor) -> Tensor:
        """One iteration of the strategy's own evaluation, with no labels and so no loss."""
        strategy = self.strategy
        # Only these two have nothing to add to the answer, and both would change.
        plugins = [p for p in strategy.plugins if not isinstance(p, Clock | EvaluationPlugin)]

        def trigger(event: str) -> None:
            for plugin in plugins:
                if hasattr(plugin, event):
                    getattr(plugin, event)(strategy)

        zeros = torch.zeros(len(x), dtype=torch.int64, device=x.device)
        strategy.experience = SimpleNamespace(task_label=0, task_labels=[0])
        strategy.mbatch = [x, zeros, zeros]
        try:
            trigger("before_eval_iteration")
            trigger("before_eval_forward")
            strategy.mb_output = strategy.forward()
            trigger("after_eval_forward")
            trigger("after_eval_iteration")
            logits: Tensor = strategy.mb_output
            return logits
        finally:
            strategy.experience = strategy.mbatch = strategy.mb_output = None

    def predict(self, x: cybercl.Features, task: int | None) -> cybercl.Probabilities:
        # Classes that a growing head has not met keep -inf. Classes come first since softmax is
        # slow along a short last axis, and float64 keeps confident scores from tying at 0 or 1.
        logits = torch.full((self.setup.n_classes, len(x)), -torch.inf, dtype=torch.float64)
        with torch.no_grad():
            for start in range(0, len(x), CHUNK):
                part = self.logits(torch.tensor(x[start : start + CHUNK], device=self.device))
                logits[: part.shape[1], start : start + CHUNK] = part.t()
        return np.ascontiguousarray(logits.softmax(0).numpy().T)


def _device(name: str) -> torch.device:
    device = torch.device(name)
    if device.type == "cpu":
        return device
    number, count = device.index or 0, torch.cuda.device_count()
    if number >= count:
        raise cybercl.UserError(
            f"The device {name!r} was asked for, but torch {torch.__version__} finds "
            f"{count or 'no'} CUDA GPU here. Use --device cpu, or check the NVIDIA driver and "
            "that torch is a CUDA build."
        )
    return torch.device("cuda", number)


@contextmanager
def seeded(seed: int, step: int, device: torch.device) -> Iterator[None]:
    """Seeds the global generators, which Avalanche draws from, and puts them back afterwards."""
    value = int(SeedSequence([seed, step]).generate_state(1)[0])
    gpus = [device.index] if device.type == "cuda" else []
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    with torch.random.fork_rng(gpus, device_type="cuda"):
        random.seed(value)
        np.random.seed(value)  # noqa: NPY002
        torch.default_generator.manual_seed(value)
        for gpu in gpus:
            torch.cuda.default_generators[gpu].manual_seed(value)
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)  # noqa: NPY002


@contextmanager
def _quiet() -> Iterator[None]:
    """Drops Avalanche's deprecations of its own calls. Some lift any filter before they warn."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("ignore", "No loggers specified")
        # It says so of a metric that it has just read. TaskChecks refuses one that is missing.
        warnings.filterwarnings("ignore", "Metric .* used by the EarlyStopping plugin")
        warnings.simplefilter("ignore", DeprecationWarning)
        yield
    for each in caught:
        if each.category is not DeprecationWarning:
            warnings.showwarning(each.message, each.category, each.filename, each.lineno)
