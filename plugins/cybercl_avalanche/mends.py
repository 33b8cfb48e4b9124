"""Makes two of Avalanche's plugins do on any machine what they do on their authors'."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from avalanche.training.plugins import GEMPlugin, SynapticIntelligencePlugin
from avalanche.training.utils import ParamData
from torch import Tensor


def mend(strategy: Any) -> None:
    for plugin in list(strategy.plugins):
        if isinstance(plugin, SynapticIntelligencePlugin):
            strategy.plugins.append(CopySavedWeights(plugin))
        if getattr(type(plugin), "solve_quadprog", None) is GEMPlugin.solve_quadprog:
            plugin.solve_quadprog = partial(_project, plugin)


def _project(plugin: GEMPlugin, gradient: Tensor) -> Tensor:
    from cybercl_avalanche.projection import project  # SciPy's solvers are slow to import.

    return project(gradient, plugin.G, plugin.memory_strength)


class CopySavedWeights:
    """On a CPU, SI's saved weights alias the live ones, so its penalty is always zero."""

    def __init__(self, plugin: SynapticIntelligencePlugin) -> None:
        self.plugin = plugin

    def before_training_exp(self, strategy: Any, **_: Any) -> None:
        _unalias(self.plugin.ewc_data[0])

    def before_training_iteration(self, strategy: Any, **_: Any) -> None:
        _unalias(self.plugin.syn_data["old_theta"])


def _unalias(saved: Mapping[str, ParamData]) -> None:
    for each in saved.values():
        each.data = each.data.clone()
