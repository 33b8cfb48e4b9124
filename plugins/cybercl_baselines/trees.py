"""What a practitioner would try first: a forest, refitted on each task and a small memory."""

import pickle
from typing import Annotated

import numpy as np
from pydantic import Field
from sklearn.ensemble import ExtraTreesClassifier

from cybercl import Features, Probabilities, Setup, Task, Tune
from cybercl_baselines.memory import OVERHEAD, Memory, memory_bytes, memory_rows
from cybercl_baselines.rows import cheapest

MEMORY = 500


class Trees:
    """Extremely randomised trees, with a memory shared evenly by each class of each task."""

    def __init__(
        self,
        setup: Setup,
        *,
        memory: Annotated[int, Field(ge=0)] = MEMORY,
        trees: Annotated[int, Field(ge=1), Tune(10, 60)] = 25,
        feature_share: Annotated[float, Field(gt=0, le=1), Tune(0.05, 0.6, log=True)] = 0.0604,
        leaf_rows: Annotated[int, Field(ge=1), Tune(1, 8, log=True)] = 1,
    ) -> None:
        self.n_classes = setup.n_classes
        self.memory = Memory(setup.n_features, memory_rows(setup, memory, MEMORY, share=0.5))
        leaves = None
        if setup.max_state is not None:
            held = min(memory_bytes(setup, self.memory.capacity), setup.max_state // 2)
            trees, leaves = forest_within(setup, setup.max_state - OVERHEAD - held, trees)
        self.forest = ExtraTreesClassifier(
            trees,
            max_features=feature_share,
            min_samples_leaf=leaf_rows,
            max_leaf_nodes=leaves,
            random_state=setup.seed,
        )

    def learn(self, task: Task) -> None:
        self.memory.add(task.x, task.y)
        self.forest.fit(cheapest(self.memory.x), self.memory.y, self.memory.weights())
        # The forest keeps a weight for each row, which only bootstrapping would read again.
        self.forest._sample_weight = None
        self.memory.trim()

    def predict(self, x: Features, task: int | None) -> Probabilities:
        probabilities = np.zeros((len(x), self.n_classes))
        probabilities[:, self.forest.classes_] = self.forest.predict_proba(x)
        return probabilities


def forest_within(setup: Setup, room: int, trees: int) -> tuple[int, int]:
    """How many trees of how many leaves fit. Trees go before they have under 2 leaves a class."""
    smallest = tree_bytes(setup, 2)
    leaf = tree_bytes(setup, 3) - smallest
    bare = smallest - 2 * leaf + 16  # Larger numbers take a few more bytes.
    trees = max(min(trees, room // (bare + 2 * setup.n_classes * leaf)), 1)
    return trees, max((room // trees - bare) // leaf, 2)


def tree_bytes(setup: Setup, leaves: int) -> int:
    """What one more tree adds to a pickle. It is measured, as scikit-learn's releases differ."""
    rows = np.arange(4 * setup.n_classes)
    forest = ExtraTreesClassifier(2, max_leaf_nodes=leaves, random_state=0)
    forest.fit(np.outer(rows, np.ones(setup.n_features)), rows % setup.n_classes)
    return len(pickle.dumps(forest.estimators_)) - len(pickle.dumps(forest.estimators_[:1]))
