"""The built-in strategies. Each names an Avalanche class and gives it its settings."""

from types import SimpleNamespace
from typing import Annotated, Any

from cybercl_avalanche.adapter import Adapter, LearningRate

# isort: split
import torch
from avalanche import training
from avalanche.training.plugins import GDumbPlugin, ReplayPlugin
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import nn

from cybercl import Setup, Tune
from cybercl_avalanche import closed_form, memories, penalties
from cybercl_avalanche.network import FlatMLP, n_weights
from cybercl_avalanche.rows import Rows
from cybercl_avalanche.torch_private import FlatAdam


class OnFlatMLP(Adapter):
    """The shared MLP as one flat parameter, which all the built-in methods train."""

    def make_model(self) -> nn.Module:
        return FlatMLP(super().make_model())

    def make_optimizer(self, model: nn.Module) -> FlatAdam:
        return FlatAdam(model.parameters(), self.lr)

    @property
    def built_in(self) -> bool:
        """Someone else's subclass may read or change the loss, and so keeps autograd."""
        return type(self).__module__.startswith("cybercl_avalanche.")

    def make_closed_form(self) -> closed_form.CrossEntropy | None:
        """The gradient of the strategy's whole loss, or None to leave that to autograd."""
        return closed_form.CrossEntropy()

    def restart(self) -> None:
        super().restart()
        if self.built_in and (plugin := self.make_closed_form()):
            self.strategy.plugins.append(plugin)

    def room_for(self, rows: int, *, networks: int = 3, logits: bool = False) -> int:
        """``rows``, or fewer if only those fit in ``max_state`` beside so many weight vectors.

        It counts and does not pickle, since a tensor's pickle holds an address of varying length.
        """
        setup = self.setup
        if setup.max_state is None:
            return rows
        network = 4 * n_weights(setup.n_features, setup.n_classes)
        free = setup.max_state - networks * network - 8000 - 1500 * setup.n_classes
        # A row has its features, a label, a task label and a reservoir key.
        row = 4 * setup.n_features + 8 + 8 + 4 + (4 * setup.n_classes if logits else 0)
        # Where the network alone is too large, no smaller memory would help.
        return min(rows, free // row) if free >= row else rows


class Naive(OnFlatMLP):
    def __init__(self, setup: Setup, *, lr: LearningRate = 0.000132, **rest: Any) -> None:
        super().__init__(setup, lr=lr, **rest)


class Frozen(OnFlatMLP):
    def __init__(self, setup: Setup, *, lr: LearningRate = 0.00443, **rest: Any) -> None:
        super().__init__(setup, lr=lr, **rest)

    def train(self, rows: Rows) -> None:
        if self.tasks_seen == 0:
            super().train(rows)
            self.strategy.optimizer.state.clear()


class EWC(OnFlatMLP):
    """Kirkpatrick et al. 2017."""

    def __init__(
        self,
        setup: Setup,
        *,
        lr: LearningRate = 0.00187,
        ewc_lambda: Annotated[NonNegativeFloat, Tune(1e-1, 1e8, log=True)] = 65000.0,
        **rest: Any,
    ) -> None:
        self.plugin = penalties.SummedEWC(ewc_lambda)
        super().__init__(setup, lr=lr, **rest)

    def make_strategy(self, **common: Any) -> Any:
        return training.Naive(plugins=[self.plugin], **common)


class MAS(OnFlatMLP):
    """Aljundi et al. 2018. ``alpha`` is the share of the old importances kept after a task."""

    def __init__(
        self,
        setup: Setup,
        *,
        lr: LearningRate = 0.00431,
        mas_lambda: Annotated[NonNegativeFloat, Tune(1e-4, 1e3, log=True)] = 0.0924,
        alpha: Annotated[float, Field(ge=0, le=1), Tune(0, 1)] = 0.646,
        **rest: Any,
    ) -> None:
        self.plugin = penalties.DirectMAS(mas_lambda, alpha)
        super().__init__(setup, lr=lr, **rest)

    def make_strategy(self, **common: Any) -> Any:
        return training.Naive(plugins=[self.plugin], **common)


class SI(OnFlatMLP):
    """Zenke et al. 2017. ``eps`` damps the importance of weights that hardly moved."""

    def __init__(
        self,
        setup: Setup,
        *,
        lr: LearningRate = 0.000343,
        si_lambda: Annotated[NonNegativeFloat, Tune(1e-1, 1e6, log=True)] = 30.2,
        eps: Annotated[PositiveFloat, Tune(1e-7, 1, log=True)] = 0.0172,
        **rest: Any,
    ) -> None:
        self.plugin = penalties.DirectSI(si_lambda, eps)
        super().__init__(setup, lr=lr, **rest)

    def make_strategy(self, **common: Any) -> Any:
        return training.Naive(plugins=[self.plugin], **common)


class LwF(OnFlatMLP):
    """Li and Hoiem 2016. ``alpha`` weighs the distillation loss."""

    def __init__(
        self,
        setup: Setup,
        *,
        lr: LearningRate = 0.000215,
        alpha: Annotated[NonNegativeFloat, Tune(1e-2, 1e2, log=True)] = 0.449,
        temperature: Annotated[PositiveFloat, Tune(0.5, 10, log=True)] = 4.84,
        **rest: Any,
    ) -> None:
        self.loss = closed_form.Distillation(alpha, temperature)
        super().__init__(setup, lr=lr, **rest)

    def make_strategy(self, **common: Any) -> Any:
        if self.built_in:
            return training.Naive(**common)
        return training.LwF(alpha=self.loss.alpha, temperature=self.loss.temperature, **common)

    def make_closed_form(self) -> closed_form.CrossEntropy:
        return self.loss

    def train(self, rows: Rows) -> None:
        if self.built_in and self.classes_seen:
            self.loss.hidden = torch.full((self.setup.n_classes,), -torch.inf, device=self.device)
            self.loss.hidden[list(self.classes_seen)] = 0
            with torch.no_grad():
                logits = self.strategy.model(rows.columns[0].to(self.device))
            rows = Rows(*rows.columns, self.loss.softened(logits).cpu())
        super().train(rows)


class WithMemory(OnFlatMLP):
    def __init__(self, setup: Setup, *, memory: PositiveInt = 500, **rest: Any) -> None:
        self.memory = memory
        super().__init__(setup, **rest)


class Replay(WithMemory):
    def __init__(self, setup: Setup, *, lr: LearningRate = 0.000827, **rest: Any) -> None:
        super().__init__(setup, lr=lr, **rest)

    def make_strategy(self, **common: Any) -> Any:
        memory = memories.TaskMemory(self.room_for(self.memory))
        plugin = ReplayPlugin(memory.max_size, storage_policy=memory)
        return training.Naive(plugins=[plugin], **common)


class BalancedReplay(WithMemory):
    def __init__(self, setup: Setup, *, lr: LearningRate = 0.000897, **rest: Any) -> None:
        super().__init__(setup, lr=lr, **rest)

    def make_strategy(self, **common: Any) -> Any:
        memory = memories.ClassMemory(self.room_for(self.memory))
        plugin = ReplayPlugin(memory.max_size, storage_policy=memory)
        return training.Naive(plugins=[plugin], **common)


class DER(WithMemory):
    """Buzzega et al. 2020. ``alpha`` weighs the stored logits and ``beta`` the stored labels."""

    def __init__(
        self,
        setup: Setup,
        *,
        lr: LearningRate = 0.00141,
        alpha: Annotated[NonNegativeFloat, Tune(1e-4, 10, log=True)] = 0.909,
        beta: Annotated[NonNegativeFloat, Tune(1e-2, 10, log=True)] = 0.386,
        **rest: Any,
    ) -> None:
        self.alpha, self.beta = alpha, beta
        super().__init__(setup, lr=lr, **rest)

    def make_strategy(self, **common: Any) -> Any:
        strategy = training.DER(mem_size=self.memory, alpha=self.alpha, beta=self.beta, **common)
        strategy.storage_policy = memories.LogitMemory(self.room_for(self.memory, logits=True))
        strategy.batch_size_mem = 1  # The memory sets it, once it has rows.
        return strategy

    def make_closed_form(self) -> None:
        return None

    def train(self, rows: Rows) -> None:
        super().train(rows)
        self.strategy.batch_logits = None


class ERACE(WithMemory):
    """Caccia et al. 2022."""

    def __init__(self, setup: Setup, *, lr: LearningRate = 0.000897, **rest: Any) -> None:
        super().__init__(setup, lr=lr, **rest)

    def make_strategy(self, **common: Any) -> Any:
        strategy = training.ER_ACE(mem_size=self.memory, **common)
        strategy.storage_policy = memories.BatchMemory(self.room_for(self.memory))
        strategy.batch_size_mem = 1  # The memory sets it, once it has rows.
        strategy.ace_criterion = memories.StableACE()
        return strategy

    def make_closed_form(self) -> None:
        return None

    def train(self, rows: Rows) -> None:
        super().train(rows)
        for part in ("x", "y", "tid", "out"):
            setattr(self.strategy, f"mb_buffer_{part}", None)


class AGEM(WithMemory):
    """Chaudhry et al. 2019. ``sample_size`` rows of the memory give the reference gradient."""

    def __init__(
        self,
        setup: Setup,
        *,
        lr: LearningRate = 0.00205,
        sample_size: Annotated[PositiveInt, Tune(16, 500, log=True)] = 344,
        **rest: Any,
    ) -> None:
        self.sample_size = sample_size
        super().__init__(setup, lr=lr, **rest)

    def make_strategy(self, **common: Any) -> Any:
        plugin = memories.BoundedAGEM(self.room_for(self.memory), self.sample_size)
        return training.Naive(plugins=[plugin], **common)


class GDumb(WithMemory):
    """Prabhu et al. 2020."""

    def __init__(self, setup: Setup, *, lr: LearningRate = 0.0139, **rest: Any) -> None:
        super().__init__(setup, lr=lr, **rest)

    def make_strategy(self, **common: Any) -> Any:
        plugin = GDumbPlugin(self.memory)
        plugin.storage_policy = memories.ClassMemory(self.room_for(self.memory, networks=2))
        return training.Naive(plugins=[plugin], **common)

    def train(self, rows: Rows) -> None:
        super().train(rows)
        self.strategy.optimizer.state.clear()  # The next task starts from fresh weights.


class Cumulative(OnFlatMLP):
    def __init__(self, setup: Setup, *, lr: LearningRate = 0.000827, **rest: Any) -> None:
        super().__init__(setup, lr=lr, **rest)

    def make_strategy(self, **common: Any) -> Any:
        return training.Cumulative(**common)


class Retrained(OnFlatMLP):
    """``JointTraining`` trains only once, so each step has a new one, from fresh weights."""

    def make_strategy(self, **common: Any) -> Any:
        return training.JointTraining(**common)

    def train(self, rows: Rows) -> None:
        self.restart()
        super().train(rows)
        # It does not clean up after itself, and its optimiser is not used again.
        self.strategy._train_cleanup()
        self.strategy._experiences = []
        self.strategy.optimizer.state.clear()


class Joint(Retrained):
    def __init__(self, setup: Setup, *, lr: LearningRate = 0.00438, **rest: Any) -> None:
        self.rows: Rows | None = None
        super().__init__(setup, lr=lr, **rest)

    def train(self, rows: Rows) -> None:
        self.rows = rows if self.rows is None else self.rows.concat(rows)
        super().train(self.rows)


class JointPool(Retrained):
    """Lian et al.'s "Joint Learning": the tasks so far share a pool the size of the largest."""

    def __init__(self, setup: Setup, *, lr: LearningRate = 0.00443, **rest: Any) -> None:
        self.pool = memories.TaskMemory(0)
        super().__init__(setup, lr=lr, **rest)

    def train(self, rows: Rows) -> None:
        self.pool.max_size = self.room_for(max(self.pool.max_size, len(rows)), networks=1)
        self.pool.post_adapt(self.strategy, SimpleNamespace(dataset=rows))
        super().train(self.pool.buffer)
