"""The distribution emulator of Lian et al., figure 1: a VAE with a classifier on its latent."""

import math
from itertools import pairwise
from typing import Annotated

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor
from torch.nn import functional
from torch.optim.adam import adam

from cybercl import Floats, RunError, Setup, ShiftSample, UserError
from cybercl_shift.transport import MOST_ROWS, Order, distance, optimal_moves

Width = Annotated[int, Field(ge=1, le=4096)]


class Emulator:
    """Trained on λ1·cross entropy + λ2·reconstruction + λ3·KL + λ4·Wasserstein."""

    def __init__(
        self,
        sample: ShiftSample,
        setup: Setup,
        *,
        classifier_weight: NonNegativeFloat = 1.0,
        reconstruction_weight: NonNegativeFloat = 1.0,
        kl_weight: NonNegativeFloat = 0.001,
        wasserstein_weight: NonNegativeFloat = 1.0,
        steps: PositiveInt = 400,
        batch_size: Annotated[int, Field(ge=1, le=MOST_ROWS)] = 64,
        learning_rate: PositiveFloat = 0.01,
        hidden: Width = 64,
        latent: Width = 16,
        standardise: bool = True,
    ) -> None:
        self._device, self._seed = _device(setup.device), setup.seed
        self._centre, self._scale = np.zeros(setup.n_features), 1.0
        if standardise:
            self._centre = sample.x.mean(0)
            # One scale for all features keeps their geometry, and frees the weights of their unit.
            if np.ptp(sample.x, axis=0).any():
                self._scale = math.sqrt(sample.x.var(0).sum())
        random = torch.Generator().manual_seed(setup.seed)
        self._encoder = self._layers(random, setup.n_features, hidden, 2 * latent)
        self._decoder = self._layers(random, latent, hidden, setup.n_features)
        self._classifier = self._layers(random, latent, hidden, setup.n_classes)
        weights = classifier_weight, reconstruction_weight, kl_weight, wasserstein_weight
        x, y = self._tensor(sample.x), torch.tensor(sample.y, device=self._device)
        tensors = [*self._encoder, *self._decoder, *self._classifier]
        means, squares = ([torch.zeros_like(each) for each in tensors] for _ in range(2))
        counts = [torch.zeros((), device=self._device) for _ in tensors]
        for step in range(steps):
            batch = torch.randperm(len(x), generator=random)[:batch_size]
            with torch.enable_grad():
                losses = torch.stack(self.losses(x[batch], y[batch], random))
                total = losses @ losses.new_tensor(weights)
            # The function, because the optimiser class imports a compiler, which takes seconds.
            adam(
                *(tensors, list(torch.autograd.grad(total, tensors)), means, squares, [], counts),
                lr=learning_rate * min(1, 2 * (1 - step / steps)),
                beta1=0.9,
                beta2=0.99,
                eps=1e-8,
                weight_decay=0,
                amsgrad=False,
                maximize=False,
                fused=True,
            )

    def losses(self, x: Tensor, y: Tensor, random: torch.Generator) -> list[Tensor]:
        """The four losses of a batch, in the paper's order."""
        mean, log_variance, rebuilt, logits = self._forward(x, random)
        # The plan is held fixed: at the optimum its own gradient vanishes.
        sources, targets, shares = optimal_moves(_array(x), _array(rebuilt), 2)
        moves = (x[sources] - rebuilt[targets]).square().sum(1)
        return [
            functional.cross_entropy(logits, y),
            (x - rebuilt).square().sum(1).mean(),
            (mean.square() + log_variance.exp() - 1 - log_variance).sum(1).mean() / 2,
            (moves @ moves.new_tensor(shares) + 1e-12).sqrt(),
        ]

    @torch.no_grad()
    def emulate(self, x: Floats) -> tuple[Floats, Floats]:
        """The rows as this emulator rebuilds them, and the logs of their labels' probabilities."""
        random = torch.Generator().manual_seed(self._seed)
        *_, rebuilt, logits = self._forward(self._tensor(x), random)
        return _array(rebuilt) * self._scale + self._centre, _array(logits.log_softmax(1))

    def fit_scores(self, sample: ShiftSample) -> dict[str, float]:
        """The share of variance that it rebuilds, and Cohen's kappa of its labels.

        A score is left out where the rows, or their labels, are all alike.
        """
        rebuilt, logs = self.emulate(sample.x)
        scores = {}
        if np.ptp(sample.x, axis=0).any():
            scores["r2"] = 1 - np.square(sample.x - rebuilt).mean(0).sum() / sample.x.var(0).sum()
        if np.ptp(sample.y):
            guess = logs.argmax(1)
            true, guessed = (np.bincount(y, minlength=logs.shape[1]) for y in (sample.y, guess))
            chance = true @ guessed / len(guess) ** 2
            scores["kappa"] = (np.mean(guess == sample.y) - chance) / (1 - chance)
        return scores

    def _forward(self, x: Tensor, random: torch.Generator) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        mean, log_variance = _through(self._encoder, x).chunk(2, dim=1)
        # Starting with little noise lets the few training steps go on the fit.
        log_variance = log_variance - 4
        noise = torch.randn(mean.shape, generator=random).to(self._device)
        z = mean + noise * (log_variance / 2).exp()
        return mean, log_variance, _through(self._decoder, z), _through(self._classifier, z)

    def _layers(self, random: torch.Generator, *widths: int) -> list[Tensor]:
        tensors = []
        for inputs, outputs in pairwise(widths):
            tensors += [torch.randn(outputs, inputs, generator=random) / math.sqrt(inputs)]
            tensors += [torch.zeros(outputs)]
        return [each.to(self._device).requires_grad_() for each in tensors]

    def _tensor(self, x: Floats) -> Tensor:
        scaled = (x - self._centre) / self._scale
        return torch.tensor(scaled, dtype=torch.float32, device=self._device)


def _through(layers: list[Tensor], x: Tensor) -> Tensor:
    # A bounded unit keeps the answer near the emulator's own task, however far away the input.
    return functional.linear(functional.linear(x, *layers[:2]).tanh(), *layers[2:])


def _array(values: Tensor) -> Floats:
    array = values.detach().cpu().numpy().astype(np.float64)
    if not np.isfinite(array).all():
        raise RunError("The emulator's training diverged. Set a lower learning_rate.")
    return array


def _device(name: str) -> torch.device:
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= (count := torch.cuda.device_count()):
        raise UserError(
            f"The emulator cannot train on {name!r}: torch finds {count or 'no'} CUDA GPU here. "
            "Use --device cpu."
        )
    return device


def emulator_wasserstein(emulator: Emulator, other: ShiftSample, *, order: Order = 2.0) -> float:
    return distance(emulator.emulate(other.x)[0], other.x, order)


def emulator_cross_entropy(emulator: Emulator, other: ShiftSample) -> float:
    """In nats."""
    logs = emulator.emulate(other.x)[1]
    return float(0 - logs[np.arange(len(logs)), other.y].mean())
