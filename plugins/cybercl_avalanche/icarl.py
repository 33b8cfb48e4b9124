"""iCaRL (Rebuffi et al. 2017), for classes that come back, as benign traffic always does.

Where each class is in one task only, this is the paper's method.
"""

from collections import Counter
from copy import deepcopy
from typing import Any

from cybercl_avalanche.adapter import LearningRate

# isort: split
import numpy as np
import torch
from avalanche import training
from avalanche.training.plugins import SupervisedPlugin
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, normalize, one_hot

from cybercl import Setup
from cybercl_avalanche.rows import Rows, joined
from cybercl_avalanche.strategies import WithMemory


class ICaRL(WithMemory):
    def __init__(self, setup: Setup, *, lr: LearningRate = 0.00438, **rest: Any) -> None:
        self.loss = Distillation()
        self.exemplars: dict[int, Rows] = {}
        self.counts: Counter[int] = Counter()
        self.means: dict[int, Tensor] = {}
        super().__init__(setup, lr=lr, **rest)

    def make_strategy(self, **common: Any) -> Any:
        return training.Naive(**common | {"criterion": self.loss})

    def make_closed_form(self) -> None:
        return None

    def train(self, rows: Rows) -> None:
        present = rows.targets.uniques
        self.loss.absent = sorted(self.classes_seen - present)
        super().train(joined([rows, *self.exemplars.values()]))
        room, classes = self.room_for(self.memory), sorted(self.classes_seen)
        for place, label in enumerate(classes):
            share = room // len(classes) + (place < room % len(classes))
            if label in present:
                self.choose_exemplars(label, rows[rows.columns[1] == label], share)
            kept = self.exemplars[label] = self.exemplars[label][:share]  # algorithm 5
            if len(kept):
                self.means[label] = normalize(self.features(kept.columns[0]).mean(0), dim=0)

    def choose_exemplars(self, label: int, new: Rows, share: int) -> None:
        """Algorithm 4. In the class's mean, its exemplars stand for all its earlier rows."""
        old = self.exemplars.get(label, new[:0])
        candidates = new.concat(old)
        features = self.features(candidates.columns[0]).cpu()
        weights = torch.ones(len(candidates))
        weights[len(new) :] = self.counts[label] / max(1, len(old))
        mean = weights @ features / weights.sum()
        self.exemplars[label] = candidates.subset(herd(features, mean, share))
        self.counts[label] += len(new)

    def features(self, x: Tensor) -> Tensor:
        return normalize(self.strategy.model.embed(x.to(self.device)))

    def logits(self, x: Tensor) -> Tensor:
        """Algorithm 1: the nearest mean of exemplars."""
        if not self.means:
            return super().logits(x)
        logits = x.new_full((len(x), self.setup.n_classes), -torch.inf, dtype=torch.float64)
        means = torch.stack(list(self.means.values()))
        logits[:, list(self.means)] = -torch.cdist(self.features(x).double(), means.double())
        return logits


def herd(features: Tensor, mean: Tensor, count: int) -> list[int]:
    """Rows in turn, each the one that brings the chosen rows' mean nearest to ``mean``."""
    offsets = (features - mean).numpy()
    # Half of ‖offset + sum of the chosen offsets‖², less what all rows share.
    cost = 0.5 * np.square(offsets).sum(axis=1)
    chosen = []
    for _ in range(min(count, len(offsets))):
        best = int(cost.argmin())
        chosen.append(best)
        cost += offsets @ offsets[best]
        cost[best] = np.inf
    return chosen


class Distillation(SupervisedPlugin):
    """Algorithm 3's loss. Old classes that the task lacks learn the old network's outputs."""

    def __init__(self) -> None:
        super().__init__()
        self.absent: list[int] = []

    def before_training_exp(self, strategy: Any, **_: Any) -> None:
        self.teacher = deepcopy(strategy.model)

    def before_forward(self, strategy: Any, **_: Any) -> None:
        self.x = strategy.mb_x

    def __call__(self, logits: Tensor, y: Tensor) -> Tensor:
        targets = one_hot(y, logits.shape[1]).float()
        if self.absent:
            with torch.no_grad():
                targets[:, self.absent] = self.teacher(self.x)[:, self.absent].sigmoid()
        return binary_cross_entropy_with_logits(logits, targets)

    def after_training_exp(self, strategy: Any, **_: Any) -> None:
        del self.teacher, self.x
