"""Deep streaming linear discriminant analysis (Hayes and Kanan 2020)."""

from typing import Annotated, Any

from cybercl_avalanche.adapter import LearningRate

# isort: split
import torch
from pydantic import Field
from torch import Tensor

from cybercl import Setup, Tune
from cybercl_avalanche.network import EMBEDDING
from cybercl_avalanche.rows import Rows
from cybercl_avalanche.strategies import Frozen


class SLDA(Frozen):
    """The first task trains the MLP. Its last hidden layer, frozen, gives the features.

    The means and covariance are those of Avalanche's ``StreamingLDA``, which takes single rows.
    """

    def __init__(
        self,
        setup: Setup,
        *,
        lr: LearningRate = 0.0007,
        shrinkage: Annotated[float, Field(gt=0, le=1), Tune(1e-6, 1, log=True)] = 1.87e-06,
        **rest: Any,
    ) -> None:
        super().__init__(setup, lr=lr, **rest)
        self.shrinkage = shrinkage
        self.counts = torch.zeros(setup.n_classes, dtype=torch.float64)
        self.means = self.counts.new_zeros((setup.n_classes, EMBEDDING))
        self.scatter = self.counts.new_zeros((EMBEDDING, EMBEDDING))
        self.directions, self.offsets = self.means.clone(), self.counts.clone()

    def train(self, rows: Rows) -> None:
        super().train(rows)
        x, y, _ = rows.columns
        self.update(self.features(x), y)
        covariance = (1 - self.shrinkage) * self.scatter / self.counts.sum()
        covariance.diagonal().add_(self.shrinkage)
        self.directions = torch.linalg.solve(covariance, self.means.t()).t()
        self.offsets = -0.5 * (self.directions * self.means).sum(1)
        self.offsets[self.counts == 0] = -torch.inf

    def update(self, features: Tensor, y: Tensor) -> None:
        """Each row is measured from the mean of its class's earlier rows."""
        rows_before = self.counts.sum() + torch.arange(len(y))
        residuals = torch.empty_like(features)
        for label in torch.unique(y):
            own = features[y == label]
            counts = self.counts[label] + torch.arange(1, len(own) + 1)
            means = (self.counts[label] * self.means[label] + own.cumsum(0)) / counts[:, None]
            residuals[y == label] = own - torch.cat([self.means[label][None], means[:-1]])
            self.counts[label], self.means[label] = counts[-1], means[-1]
        self.scatter += (residuals.t() * (rows_before / (rows_before + 1))) @ residuals

    def features(self, x: Tensor) -> Tensor:
        embedding: Tensor = self.strategy.model.embed(x.to(self.device))
        return embedding.cpu().double()

    def logits(self, x: Tensor) -> Tensor:
        return self.features(x) @ self.directions.t() + self.offsets
