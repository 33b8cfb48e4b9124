"""The four methods of the B-ELLA paper's Table 1. Each is told the task of a test row."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from cybercl import Features, Floats, Probabilities, Setup, Task, Tune
from cybercl_ella.basis import Basis
from cybercl_ella.task_model import Base, Sums, TaskModel, attack_probability, fit, with_constant

Rank = Annotated[int, Field(ge=1, le=64), Tune(1, 12)]
Ridge = Annotated[float, Field(gt=0), Tune(1e-5, 1, log=True)]
Penalty = Annotated[float, Field(gt=0), Tune(1e-8, 1e-1, log=True)]


class Stl:
    """Single-task learning: each task has a model, and they share nothing."""

    balanced = False

    def __init__(self, setup: Setup, *, base: Base = "linear", ridge: Ridge = 4.09e-05) -> None:
        self.base, self.ridge = base, ridge
        self.models: dict[int, TaskModel] = {}

    def learn(self, task: Task) -> None:
        x, known = with_constant(task.x), self.models.get(task.index)
        earlier = known.sums if known else Sums.empty(x.shape[1])
        self.models[task.index] = fit(x, task.y > 0, earlier, self.base, self.balanced, self.ridge)

    def theta(self, task: int) -> Floats:
        return self.models[task].theta

    def predict(self, x: Features, task: int | None) -> Probabilities:
        assert task is not None
        attack = attack_probability(with_constant(x) @ self.theta(task), self.base)
        return np.column_stack([1 - attack, attack])


class Ella(Stl):
    """Each task's model is a sparse mix of ``k`` shared ones."""

    def __init__(
        self,
        setup: Setup,
        *,
        k: Rank = 9,
        mu: Penalty = 3.56e-05,
        lam: Penalty = 1.56e-05,
        ridge: Ridge = 4.51e-05,
        **rest: Any,
    ) -> None:
        super().__init__(setup, ridge=ridge, **rest)
        self.basis = Basis(setup.n_features + 1, k, mu, lam, setup.seed)

    def learn(self, task: Task) -> None:
        earlier = self.models.get(task.index)
        super().learn(task)
        self.basis.update(task.index, self.models[task.index], earlier)

    def theta(self, task: int) -> Floats:
        return self.basis.theta(task)


class BalancedStl(Stl):
    balanced = True

    def __init__(self, setup: Setup, *, ridge: Ridge = 0.00555, **rest: Any) -> None:
        super().__init__(setup, ridge=ridge, **rest)


class BalancedElla(Ella):
    balanced = True

    def __init__(
        self,
        setup: Setup,
        *,
        k: Rank = 11,
        mu: Penalty = 0.000538,
        lam: Penalty = 2.01e-07,
        ridge: Ridge = 0.00129,
        **rest: Any,
    ) -> None:
        super().__init__(setup, k=k, mu=mu, lam=lam, ridge=ridge, **rest)
