"""Every use of torch beyond its public interface, each for speed.

pyproject.toml bounds torch to the releases on which test_stock_parity.py has passed.
"""

import inspect
from collections.abc import Callable
from typing import Any

import torch
import torch.nested._internal.nested_tensor  # or from torch 2.16 each run's first backward does
from torch.utils.data._utils.collate import default_collate_fn_map

relu_backward = torch.ops.aten.threshold_backward.default


def collate_with(kind: type, collate: Callable[..., Any]) -> None:
    """Has ``default_collate`` hand over any batch whose rows are of this type."""
    default_collate_fn_map[kind] = collate


def import_compiler() -> None:
    """torch's optimisers import it on first use, which would be once in every run."""
    import torch._dynamo  # noqa: F401


class FlatAdam(torch.optim.Adam):
    """torch's fused Adam kernel on one parameter, without the wrappers that cost far more."""

    # The wrapper that this drops imports torch's compiler, which takes a second.
    add_param_group = inspect.unwrap(torch.optim.Adam.add_param_group)

    def zero_grad(self, set_to_none: bool = True) -> None:
        self.param_groups[0]["params"][0].grad = None

    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        (weights,) = group["params"]
        state = self.state[weights]
        if not state:
            state["step"] = torch.zeros((), device=weights.device)
            state["exp_avg"] = torch.zeros_like(weights)
            state["exp_avg_sq"] = torch.zeros_like(weights)
        torch._fused_adam_(
            [weights.detach()],
            [weights.grad],
            [state["exp_avg"]],
            [state["exp_avg_sq"]],
            [],
            [state["step"].add_(1)],
            lr=group["lr"],
            beta1=group["betas"][0],
            beta2=group["betas"][1],
            weight_decay=group["weight_decay"],
            eps=group["eps"],
            amsgrad=False,
            maximize=False,
        )

    step.hooked = True  # type: ignore[attr-defined]  # so torch adds no profiler scope
