"""The isolation forest of Liu, Ting and Zhou (2008)."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field
from sklearn.ensemble import IsolationForest

from cybercl import Features, Floats, Setup, Tune
from cybercl_detectors.detector import Detector, Trust


class Isolation(Detector):
    """Each of ``trees`` trees cuts ``tree_rows`` rows at random. A short path is a strange row."""

    def __init__(
        self,
        setup: Setup,
        *,
        trees: Annotated[int, Field(ge=1), Tune(50, 200)] = 116,
        tree_rows: Annotated[int, Field(ge=2), Tune(32, 1024, log=True)] = 703,
        trust: Trust = 0.954,
        **rest: Any,
    ) -> None:
        super().__init__(setup, trust=trust, **rest)
        self.trees, self.tree_rows = trees, tree_rows

    def fit(self, usual: Features) -> None:
        rows = min(self.tree_rows, len(usual))
        # A tree has at most two nodes for each row, and two numbers for each column.
        trees = max(min(self.trees, self.room // (1000 + 2 * 120 * rows + 16 * usual.shape[1])), 1)
        self.forest = IsolationForest(
            n_estimators=trees, max_samples=rows, random_state=self.seed
        ).fit(usual)

    def score(self, x: Features) -> Floats:
        return np.asarray(-self.forest.score_samples(x))
