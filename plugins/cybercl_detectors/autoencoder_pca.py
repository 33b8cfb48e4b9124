"""PCA on the code of a continually trained autoencoder, after CND-IDS (Fuhrman et al. 2025)."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field
from sklearn.cluster import KMeans

from cybercl import Features, Flags, Floats, Integers, Setup, Task, Tune
from cybercl_detectors.detector import Detector
from cybercl_detectors.network import Adam, Network
from cybercl_detectors.pca import Subspace, Variance

BATCH = 128
MARGIN = 2.0
PERIOD_ROWS = 4000
"""The most rows of a period that are trained on."""

Weight = Annotated[float, Field(ge=0), Tune(0.01, 10, log=True)]


class AutoencoderPca(Detector):
    """The encoder learns from all traffic, and the PCA from the codes of usual rows alone.

    The loss has the paper's three terms: a triplet loss that separates the K-means clusters
    without a clean row from the others, ``reconstruction`` times the autoencoder's error, and
    ``stability`` times the distance from the codes that the last encoder gave. As in the paper,
    only the warm-up counts as usual, unless ``trust`` is set.
    """

    def __init__(
        self,
        setup: Setup,
        *,
        width: Annotated[int, Field(ge=1)] = 128,
        code: Annotated[int, Field(ge=2), Tune(16, 96)] = 86,
        clusters: Annotated[int, Field(ge=1), Tune(8, 96, log=True)] = 28,
        reconstruction: Weight = 0.0292,
        stability: Weight = 0.795,
        lr: Annotated[float, Field(gt=0), Tune(1e-4, 3e-3, log=True)] = 0.000123,
        steps: Annotated[int, Field(ge=1)] = 60,
        variance: Variance = 0.997,
        trust: Annotated[float, Field(ge=0, le=1)] = 0.0,
        **rest: Any,
    ) -> None:
        super().__init__(setup, trust=trust, **rest)
        self.clusters, self.lr, self.steps, self.variance = clusters, lr, steps, variance
        self.reconstruction, self.stability = reconstruction, stability
        # The networks may take three quarters of the room, and the components the rest.
        width = max(min(width, 3 * self.room // 4 // (16 * (setup.n_features + code + 2)) - 1), 1)
        self.encoder = Network(setup.n_features, width, code, self.rng)
        self.decoder = Network(code, width, setup.n_features, self.rng)

    def learn(self, task: Task) -> None:
        super().learn(task)
        usual = self.usual()
        # The first encoder has no codes to keep, and further to go.
        self.train(usual, np.zeros(len(usual), dtype=bool), None, 5 * self.steps)
        self.refit()

    def observe(self, x: Features) -> None:
        usual, period = self.usual(), self.sample(x, PERIOD_ROWS)
        rows = np.concatenate([usual, period])
        means = KMeans(min(self.clusters, len(period)), n_init=1, random_state=self.seed).fit(
            period
        )
        cluster = means.predict(rows)
        strange = ~np.isin(cluster, cluster[: len(usual)])
        self.train(rows, strange, self.encoder(rows), self.steps)
        # The scores have moved with the encoder, and so must the limit of trust.
        self.refit()
        if self.trust:
            super().observe(x)

    def train(self, x: Features, strange: Flags, earlier: Floats | None, steps: int) -> None:
        adam = Adam(self.encoder.weights + self.decoder.weights, self.lr)
        for _ in range(steps):
            rows = self.rng.integers(len(x), size=BATCH)
            triplets = draw_triplets(strange[rows], self.rng)
            adam.step(self.gradients(x[rows], triplets, None if earlier is None else earlier[rows]))

    def gradients(self, x: Features, triplets: Integers, earlier: Floats | None) -> list[Floats]:
        codes = self.encoder(x)
        error = 2 * self.reconstruction * (self.decoder(codes) - x) / x.size
        of_decoder, slope = self.decoder.backward(codes, error)
        slope += triplet_slope(codes, triplets)
        if earlier is not None:
            slope += 2 * self.stability * (codes - earlier) / codes.size
        return self.encoder.backward(x, slope)[0] + of_decoder

    def fit(self, usual: Features) -> None:
        self.subspace = Subspace(self.encoder(usual), self.variance, self.room // 4)

    def score(self, x: Features) -> Floats:
        return self.subspace.distance(self.encoder(x))


def draw_triplets(strange: Flags, rng: np.random.Generator) -> Integers:
    """Of shape (3, rows): each row, one of its kind, and one of the other kind, if both occur."""
    if strange.all() or not strange.any():
        return np.empty((3, 0), dtype=np.int64)
    draws = [rng.choice(np.flatnonzero(kind), len(strange)) for kind in (strange, ~strange)]
    same, other = np.where(strange, draws, draws[::-1])
    return np.array([np.arange(len(strange)), same, other])


def triplet_slope(codes: Floats, triplets: Integers) -> Floats:
    """The gradient of the mean of max(0, ‖anchor − same‖ − ‖anchor − other‖ + MARGIN)."""
    anchors, partners = triplets[0], triplets[1:]
    gaps = codes[anchors] - codes[partners]
    lengths = np.linalg.norm(gaps, axis=2, keepdims=True)
    pull, push = gaps / (lengths + 1e-12) * (lengths[0] - lengths[1] + MARGIN > 0)
    slope = np.zeros_like(codes)
    np.add.at(slope, triplets, np.array([pull - push, -pull, push]))
    return slope / len(codes)
