import numpy as np
import ot
import pytest
import torch
from sklearn.metrics import cohen_kappa_score, log_loss, r2_score

from cybercl import RunError, Setup, ShiftSample, UserError, shift_between
from cybercl_shift.emulator import Emulator, emulator_cross_entropy

SETUP = Setup(6, 2, seed=0)


def task(seed, move=0.0, flip=False):
    y = np.arange(300) % 2
    x = np.random.default_rng(seed).normal(0.3, 0.03, (300, 6))
    x[:, 0] += 0.4 * y
    x[:, 1] += move
    return ShiftSample(x, 1 - y if flip else y)


def measures(other):
    own = task(0)
    names = "cosine", "wasserstein", "emulator_wasserstein", "emulator_cross_entropy", "label_shift"
    return {
        name: shift_between(
            own.x,
            other.x,
            name,
            labels=(own.y, other.y),
            **{"steps": 200} if "emul" in name else {},
        )
        for name in names
    }


@pytest.fixture(scope="module")
def unmoved():
    return measures(task(1))


def test_moving_x_alone_raises_the_distances(unmoved):
    moved = measures(task(1, move=0.6))
    assert moved["cosine"] < 0.9 < 0.99 < unmoved["cosine"]
    for name in "wasserstein", "emulator_wasserstein":
        assert moved[name] > 5 * unmoved[name]
    assert moved["label_shift"] == 0


def test_flipping_labels_alone_raises_only_the_cross_entropy(unmoved):
    flipped = measures(task(1, flip=True))
    assert unmoved["emulator_cross_entropy"] < 0.05 < 3 < flipped["emulator_cross_entropy"]
    assert flipped["emulator_wasserstein"] == pytest.approx(unmoved["emulator_wasserstein"], 0.25)
    for name in "cosine", "wasserstein", "label_shift":
        assert flipped[name] == unmoved[name]


def test_the_four_losses_are_the_papers():
    emulator, sample = Emulator(task(0), SETUP, steps=5), task(1)
    x, y = emulator._tensor(sample.x), torch.tensor(sample.y)
    mean, log_variance, rebuilt, logits = emulator._forward(x, torch.Generator().manual_seed(1))
    normal = torch.distributions.Normal
    divergence = torch.distributions.kl_divergence(
        normal(mean, (log_variance / 2).exp()), normal(0, 1)
    )
    expected = [
        log_loss(y, logits.detach().double().softmax(1)),
        6 * torch.nn.functional.mse_loss(rebuilt, x).item(),
        divergence.sum(1).mean().item(),
        ot.emd2([], [], ot.dist(x.double().numpy(), rebuilt.detach().double().numpy())) ** 0.5,
    ]
    losses = emulator.losses(x, y, torch.Generator().manual_seed(1))
    assert [each.item() for each in losses] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("index", range(4))
def test_each_weight_trains_its_own_loss(index):
    names = "classifier_weight", "reconstruction_weight", "kl_weight", "wasserstein_weight"

    def loss(weight):
        weights = dict.fromkeys(names, 0) | {names[index]: weight}
        emulator, sample = Emulator(task(0), SETUP, steps=60, **weights), task(1)
        x, y = emulator._tensor(sample.x), torch.tensor(sample.y)
        return emulator.losses(x, y, torch.Generator())[index].item()

    assert loss(1) < loss(0) / 2


def test_fit_scores_are_scikit_learns_and_show_a_bad_emulator():
    sample = task(1)
    bad, good = (Emulator(task(0), SETUP, steps=steps) for steps in (1, 200))
    rebuilt, logs = bad.emulate(sample.x)
    assert bad.fit_scores(sample) == pytest.approx(
        {
            "r2": r2_score(sample.x, rebuilt, multioutput="variance_weighted"),
            "kappa": cohen_kappa_score(sample.y, logs.argmax(1)),
        }
    )
    assert emulator_cross_entropy(bad, sample) == pytest.approx(
        log_loss(sample.y, np.exp(logs) / np.exp(logs).sum(1, keepdims=True)), rel=1e-5
    )
    assert bad.fit_scores(sample)["r2"] < 0.5 < 0.9 < min(good.fit_scores(sample).values())


def test_a_task_of_one_repeated_row_is_emulated_as_that_row():
    same = ShiftSample(np.full((20, 6), 0.1), np.ones(20, np.int64))
    emulator = Emulator(same, SETUP, steps=100)
    assert emulator.fit_scores(same) == {}
    np.testing.assert_allclose(emulator.emulate(same.x)[0], same.x, atol=0.02)


def test_it_depends_on_its_seed_alone():
    a, b, state = task(0).x, task(1).x, torch.get_rng_state()
    found = [shift_between(a, b, "emulator_wasserstein", steps=3, seed=s) for s in (0, 0, 1)]
    assert found[0] == found[1] != found[2]
    assert torch.equal(state, torch.get_rng_state())


def test_divergence_is_an_error():
    with pytest.raises(RunError, match="diverged"):
        Emulator(task(0), SETUP, learning_rate=1e9)


@pytest.mark.parametrize(("device", "message"), [("cuda:99", "CUDA GPU"), ("gpu", "Unknown")])
def test_a_missing_device_is_named(device, message):
    with pytest.raises(UserError, match=message):
        shift_between(task(0).x, task(1).x, "emulator_wasserstein", device=device)
