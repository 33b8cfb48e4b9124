"""The four methods of the B-ELLA paper's Table 1. Each is told the task of a test row."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from cybercl import Features, Floats, Probabilities, Setup, Task, Tune
from cybercl_ella.basis import Basis
from cybercl_ella.sizing import principal_axes, sizes_within
from cybercl_ella.task_model import Base, Sums, TaskModel, attack_probability, fit, with_constant

Dimensions = Annotated[int, Field(ge=1)] | None
Rank = Annotated[int, Field(ge=1, le=64), Tune(1, 12)]
Ridge = Annotated[float, Field(gt=0), Tune(1e-5, 1, log=True)]
Penalty = Annotated[float, Field(gt=0), Tune(1e-8, 1e-1, log=True)]


class Stl:
    """Single-task learning: each task has a model, and they share nothing.

    With ``dimensions``, rows are first projected on so many principal axes of the first task.
    """

    balanced = False

    def __init__(
        self,
        setup: Setup,
        *,
        base: Base = "linear",
        ridge: Ridge = 1.58e-05,
        dimensions: Dimensions = None,
    ) -> None:
        self.base, self.ridge = base, ridge
        self.inputs = min(dimensions or setup.n_features, setup.n_features)
        self.axes: Features | None = None
        self.thetas: dict[int, Floats] = {}
        self.models: dict[int, TaskModel] = {}
        """For a task that comes again. They are large, so under ``max_state`` none is kept."""
        self.keeps_models = setup.max_state is None

    def project(self, x: Features) -> Features:
        return x if self.axes is None else x @ self.axes

    def learn(self, task: Task) -> None:
        if self.axes is None and self.inputs < task.x.shape[1]:
            self.axes = principal_axes(task.x, self.inputs)
        x, known = with_constant(self.project(task.x)), self.models.get(task.index)
        earlier = known.sums if known else Sums.empty(x.shape[1])
        model = fit(x, task.y > 0, earlier, self.base, self.balanced, self.ridge)
        self.take_in(task.index, model)
        if self.keeps_models:
            self.models[task.index] = model

    def take_in(self, task: int, model: TaskModel) -> None:
        self.thetas[task] = model.theta

    def theta(self, task: int) -> Floats:
        return self.thetas[task]

    def predict(self, x: Features, task: int | None) -> Probabilities:
        assert task is not None
        attack = attack_probability(with_constant(self.project(x)) @ self.theta(task), self.base)
        return np.column_stack([1 - attack, attack])


class Ella(Stl):
    """Each task's model is a sparse mix of ``k`` shared ones."""

    squares = 0
    """How many square matrices of the inputs it keeps beside the basis."""

    def __init__(
        self,
        setup: Setup,
        *,
        k: Rank = 8,
        mu: Penalty = 0.00103,
        lam: Penalty = 3.22e-08,
        ridge: Ridge = 1.01e-05,
        dimensions: Dimensions = None,
        **rest: Any,
    ) -> None:
        inputs, k = sizes_within(setup, dimensions, k, self.squares)
        super().__init__(setup, ridge=ridge, dimensions=inputs, **rest)
        self.basis = Basis(inputs + 1, k, mu, lam, setup.seed)

    def take_in(self, task: int, model: TaskModel) -> None:
        self.basis.update(task, model, self.models.get(task))

    def theta(self, task: int) -> Floats:
        return self.basis.theta(task)


class BalancedStl(Stl):
    balanced = True


class BalancedElla(Ella):
    balanced = True
