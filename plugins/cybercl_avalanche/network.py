"""The shared MLP."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector

from cybercl_avalanche.torch_private import relu_backward

HIDDEN, EMBEDDING = 128, 64
"""The widths of the two hidden layers."""


def mlp(n_features: int, n_classes: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(n_features, HIDDEN),
        nn.ReLU(),
        nn.Linear(HIDDEN, EMBEDDING),
        nn.ReLU(),
        nn.Linear(EMBEDDING, n_classes),
    )


def n_weights(n_features: int, n_classes: int) -> int:
    return (n_features + 1) * HIDDEN + (HIDDEN + 1) * EMBEDDING + (EMBEDDING + 1) * n_classes


class FlatMLP(nn.Module):
    """The same function as the given ``mlp``, with all its weights in one parameter.

    Avalanche's penalties and the optimiser then make one pass a step, not one for each tensor.
    """

    def __init__(self, layers: nn.Module) -> None:
        super().__init__()
        self.shapes = [tuple(each.shape) for each in layers.parameters()][::2]
        self.weights = nn.Parameter(parameters_to_vector(layers.parameters()).detach())

    def forward(self, x: Tensor) -> Tensor:
        if not torch.is_grad_enabled():
            return self.forward_with(self.weights, x)
        logits: Tensor = _Pass.apply(self.weights, x, self.shapes)
        return logits

    def forward_with(self, weights: Tensor, x: Tensor) -> Tensor:
        return activations(x, layers_of(weights, self.shapes))[-1]

    def embed(self, x: Tensor) -> Tensor:
        """The last hidden layer, without gradients."""
        return activations(x, layers_of(self.weights.detach(), self.shapes))[-2]


Layers = list[tuple[Tensor, Tensor]]


def layers_of(flat: Tensor, shapes: list[tuple[int, ...]]) -> Layers:
    """Each layer's matrix, as (inputs, outputs), and its bias: views of the flat tensor."""
    layers, start = [], 0
    for outputs, inputs in shapes:
        matrix = flat.as_strided((inputs, outputs), (1, inputs), start)
        start += inputs * outputs
        layers.append((matrix, flat.as_strided((outputs,), (1,), start)))
        start += outputs
    return layers


def activations(x: Tensor, layers: Layers) -> list[Tensor]:
    """Each layer's input, then the logits."""
    values = [x]
    for matrix, bias in layers[:-1]:
        values.append(torch.addmm(bias, values[-1], matrix).relu_())
    matrix, bias = layers[-1]
    return [*values, torch.addmm(bias, values[-1], matrix)]


def backpropagate(delta: Tensor, inputs: list[Tensor], layers: Layers, gradient: Layers) -> Tensor:
    """Fills ``gradient`` from the logits' ``delta``, and returns the first layer's delta."""
    for depth in reversed(range(len(layers))):
        matrix, bias = gradient[depth]
        torch.mm(inputs[depth].t(), delta, out=matrix)
        torch.sum(delta, 0, out=bias)
        if depth:
            delta = relu_backward(delta.mm(layers[depth][0].t()), inputs[depth], 0)
    return delta


class _Pass(torch.autograd.Function):
    """The whole network as one autograd node, which writes its gradient as one flat tensor."""

    @staticmethod
    def forward(context: Any, flat: Tensor, x: Tensor, shapes: list[tuple[int, ...]]) -> Tensor:
        context.flat, context.shapes, context.layers = flat, shapes, layers_of(flat, shapes)
        *context.inputs, logits = activations(x, context.layers)
        return logits

    @staticmethod
    def backward(context: Any, delta: Tensor) -> tuple[Tensor, Tensor | None, None]:
        gradient = torch.empty_like(context.flat)
        parts = layers_of(gradient, context.shapes)
        delta = backpropagate(delta, context.inputs, context.layers, parts)
        x_gradient = delta.mm(context.layers[0][0].t()) if context.needs_input_grad[1] else None
        return gradient, x_gradient, None
