"""What a practitioner would try first: a forest, refitted on each task and a small memory."""

from typing import Annotated

import numpy as np
from pydantic import Field
from sklearn.ensemble import ExtraTreesClassifier

from cybercl import Features, Integers, Probabilities, Setup, Task, Tune


class Trees:
    """Extremely randomised trees, with a memory shared evenly by each class of each task."""

    def __init__(
        self,
        setup: Setup,
        *,
        memory: Annotated[int, Field(ge=0)] = 500,
        trees: Annotated[int, Field(ge=1), Tune(10, 60)] = 51,
        feature_share: Annotated[float, Field(gt=0, le=1), Tune(0.05, 0.6, log=True)] = 0.585,
        leaf_rows: Annotated[int, Field(ge=1), Tune(1, 8, log=True)] = 5,
    ) -> None:
        self.n_classes, self.memory = setup.n_classes, memory
        self.rng = np.random.default_rng(setup.seed)
        self.groups: list[tuple[Features, int]] = []
        self.forest = ExtraTreesClassifier(
            trees, max_features=feature_share, min_samples_leaf=leaf_rows, random_state=setup.seed
        )

    def learn(self, task: Task) -> None:
        self.groups += [(task.x[task.y == label], int(label)) for label in np.unique(task.y)]
        sizes = np.array([len(x) for x, _ in self.groups])
        y = np.repeat([label for _, label in self.groups], sizes)
        # Each group weighs the same, however few of its rows are left.
        weight = np.repeat(1 / np.maximum(sizes, 1), sizes)
        self.forest.fit(np.concatenate([x for x, _ in self.groups]), y, weight)
        # A task's rows arrive shuffled, so the first ones are a random sample.
        kept = zip(self.groups, even_shares(sizes, self.memory), strict=True)
        self.groups = [(x[:share].copy(), label) for (x, label), share in kept if share]

    def predict(self, x: Features, task: int | None) -> Probabilities:
        probabilities = np.zeros((len(x), self.n_classes))
        probabilities[:, self.forest.classes_] = self.forest.predict_proba(x)
        return probabilities


def even_shares(sizes: Integers, total: int) -> Integers:
    """Divides ``total`` evenly among groups. What a small group cannot take goes to the rest."""
    shares = np.zeros_like(sizes)
    for served, group in enumerate(np.argsort(sizes, kind="stable")):
        shares[group] = min(sizes[group], total // (len(sizes) - served))
        total -= shares[group]
    return shares
