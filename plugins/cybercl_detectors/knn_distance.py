"""The mean distance to the nearest usual rows (Angiulli and Pizzuti 2002)."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field
from sklearn.neighbors import NearestNeighbors

from cybercl import Features, Floats, Setup, Tune
from cybercl_detectors.detector import Detector, Trust


class KnnDistance(Detector):
    def __init__(
        self,
        setup: Setup,
        *,
        neighbours: Annotated[int, Field(ge=1), Tune(1, 30, log=True)] = 1,
        trust: Trust = 0.971,
        **rest: Any,
    ) -> None:
        super().__init__(setup, trust=trust, **rest)
        self.neighbours = neighbours

    def fit(self, usual: Features) -> None:
        """The kept rows are the model. An index of them would only double the state."""

    def score(self, x: Features) -> Floats:
        usual = self.usual()
        index = NearestNeighbors(n_neighbors=min(self.neighbours, len(usual)), algorithm="brute")
        distances, _ = index.fit(usual).kneighbors(x)
        return np.asarray(distances.mean(axis=1, dtype=np.float64))
