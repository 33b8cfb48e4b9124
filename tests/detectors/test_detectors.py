import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score

from cybercl import Setup, Task
from cybercl_detectors.autoencoder_pca import MARGIN, AutoencoderPca, draw_triplets
from cybercl_detectors.isolation_forest import Isolation
from cybercl_detectors.knn_distance import KnnDistance
from cybercl_detectors.network import Adam
from cybercl_detectors.pca import Pca

DETECTORS = [Isolation, Pca, KnnDistance, AutoencoderPca]


def traffic(seed, rows=1000, shift=0.0):
    """Benign rows lie near a plane in six dimensions, and ``shift`` moves rows off it."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 6)) * [3, 2, 0.1, 0.1, 0.1, 0.1]
    x[:, 2:] += shift
    return x.astype(np.float32)


def warmed(method, rows=2000, **settings):
    detector = method(Setup(6, 2, 0), **settings)
    detector.learn(Task(0, traffic(0, rows), None))
    return detector


def alarm(detector, x):
    return 1 - detector.predict(x, None)[:, 0]


@pytest.mark.parametrize("method", DETECTORS)
def test_through_mixed_traffic_it_keeps_its_rate_of_false_alarms_and_finds_attacks(method):
    detector = warmed(method, false_alarms=0.05)
    for period in range(1, 4):
        detector.observe(np.vstack([traffic(period, 400), traffic(10 + period, 100, shift=2)]))
    benign, attacks = alarm(detector, traffic(8)), alarm(detector, traffic(9, shift=2))
    assert 0.02 < np.mean(benign > 0.5) < 0.09
    assert np.mean(attacks > 0.5) > 0.95
    assert roc_auc_score([0] * 1000 + [1] * 1000, [*benign, *attacks]) > 0.98


@pytest.mark.parametrize("method", [Pca, KnnDistance, AutoencoderPca])
def test_far_outliers_stay_in_order(method):
    x = np.outer(np.logspace(1, 9, 30), np.ones(6)).astype(np.float32)
    assert (np.diff(alarm(warmed(method), x)) > 0).all()


@pytest.mark.parametrize("method", DETECTORS)
def test_only_rows_that_look_usual_are_kept(method):
    detector, usual = warmed(method, memory=400, trust=0.9), traffic(1, 200)
    detector.observe(traffic(2, 200, shift=5))
    assert len(detector.recent) == 0
    for _ in range(3):
        detector.observe(np.vstack([usual, traffic(2, 200, shift=5)]))
    assert (len(detector.clean), len(detector.recent)) == (300, 100)
    assert cdist(detector.recent, usual).min(axis=1).max() == 0


def test_updating_follows_a_slow_drift():
    def false_alarms(trust):
        detector = warmed(KnnDistance, trust=trust)
        for period in range(1, 41):
            detector.observe(traffic(period, 500, shift=period / 40))
        return np.mean(alarm(detector, traffic(50, shift=1)) > 0.5)

    assert false_alarms(0.9) < false_alarms(0) / 3


def test_scores_equal_the_textbook_ones():
    x = traffic(1, 50, shift=0.3)
    pca, knn = warmed(Pca, variance=0.9), warmed(KnnDistance, neighbours=3)
    forest, usual = warmed(Isolation, trees=20, tree_rows=64), pca.usual()
    stock = PCA(0.9, svd_solver="full").fit(usual)
    errors = np.linalg.norm(x - stock.inverse_transform(stock.transform(x)), axis=1)
    assert pca.score(x) == pytest.approx(errors, rel=1e-4)
    assert knn.score(x) == pytest.approx(np.sort(cdist(x, usual))[:, :3].mean(axis=1), rel=1e-4)
    stock = IsolationForest(n_estimators=20, max_samples=64, random_state=0).fit(usual)
    assert forest.score(x) == pytest.approx(-stock.score_samples(x))


def test_the_autoencoder_trains_as_torch_would():
    ours = AutoencoderPca(Setup(6, 2, 0), width=8, code=4, reconstruction=0.3, stability=0.7)
    rng, x = np.random.default_rng(0), traffic(0, 32).astype(float)
    strange, earlier = rng.random(32) < 0.3, rng.normal(size=(32, 4))
    triplets = draw_triplets(strange, rng)
    assert np.array_equal(strange[triplets], [strange, strange, ~strange])
    weights = ours.encoder.weights + ours.decoder.weights
    copies = [torch.tensor(each, requires_grad=True) for each in weights]
    adam, stock, rows = Adam(weights, 0.01), torch.optim.Adam(copies, 0.01), torch.tensor(x)
    losses = torch.nn.functional
    for _ in range(5):
        adam.step(ours.gradients(x, triplets, earlier))
        codes = (rows @ copies[0] + copies[1]).relu() @ copies[2] + copies[3]
        rebuilt = (codes @ copies[4] + copies[5]).relu() @ copies[6] + copies[7]
        loss = losses.triplet_margin_loss(*codes[torch.tensor(triplets)], margin=MARGIN, eps=0)
        loss = loss + 0.3 * losses.mse_loss(rebuilt, rows)
        loss = loss + 0.7 * losses.mse_loss(codes, torch.tensor(earlier))
        stock.zero_grad()
        loss.backward()
        stock.step()
    for mine, theirs in zip(weights, copies, strict=True):
        assert mine == pytest.approx(theirs.detach().numpy(), abs=1e-6)
