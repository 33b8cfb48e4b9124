"""The kernel, the solver and the cover, each against an answer found another way."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.svm import LinearSVC

from cybercl_kernel import machine
from cybercl_kernel.cover import greedy_cover
from cybercl_kernel.kernel import similarity
from cybercl_kernel.levels import pack, to_levels, unpack


def bits(rows, features=37):
    return (np.random.default_rng(rows).random((rows, features)) < 0.3).astype(np.float32)


def normal(rows, features=5):
    return np.random.default_rng(rows).standard_normal((rows, features), np.float32)


@pytest.mark.parametrize(("others", "features"), [(70, 37), (71, 37), (71, 3000)])
def test_on_bits_the_distance_is_jaccards(others, features):
    a, b = bits(150, features), bits(others, features)
    a[0] = b[0] = 0
    expected = np.exp(-2 * cdist(a > 0, b > 0, "jaccard"))
    assert similarity(to_levels(a), to_levels(b), 2) == pytest.approx(expected, abs=5e-3)


@pytest.mark.parametrize(("features", "shift"), [(5, 0), (600, 0), (600, 1e30), (600, -1e30)])
def test_on_signed_values_the_distance_is_normalised_l1(features, shift):
    a, b = (to_levels(normal(rows, features) + shift) for rows in (150, 70))
    apart = cdist(a, b, "cityblock")
    sizes = np.abs(a).sum(axis=1)[:, None] + np.abs(b).sum(axis=1)
    expected = np.exp(-2 * apart / (sizes + apart + 1))
    assert similarity(a, b, 1) == pytest.approx(expected, abs=1e-5)


def test_bits_are_as_alike_in_a_batch_that_holds_other_values():
    a, b = to_levels(bits(20)), to_levels(bits(30))
    mixed = np.concatenate([a, to_levels(normal(1, 37))])
    assert np.array_equal(similarity(mixed, b, 1)[:-1], similarity(a, b, 1))


def test_levels_keep_their_order_out_to_any_value():
    levels = to_levels(np.array([-3e38, -40, -20, -1, 0, 0.03, 1, 20, 40, 3e38], np.float32))
    assert np.all(np.diff(levels.astype(int)) > 0)


@pytest.mark.parametrize(("x", "width"), [(bits(9), 5), (normal(9, 37), 37)])
def test_packing_loses_nothing(x, width):
    packed = pack(to_levels(x))
    assert packed.nbytes == 9 * width
    assert np.array_equal(unpack(packed, 37), to_levels(x))


@pytest.mark.parametrize("warm", [False, True])
def test_the_machine_is_scikit_learns_squared_hinge_svm(warm, monkeypatch):
    monkeypatch.setattr(machine, "TOLERANCE", 1e-3)
    monkeypatch.setattr(machine, "NEWCOMERS", 40)
    x = normal(300)
    rows, ridges = to_levels(x), np.linspace(0.02, 0.2, 300, dtype=np.float32)
    signs = np.sign(np.column_stack([x[:, 0] * x[:, 1], x[:, 2] - 1]))
    start = np.zeros_like(signs)
    if warm:
        start, _ = machine.fit(rows, -signs[::-1], ridges, start, 1)
    coefficients, margins = machine.fit(rows, signs, ridges, start, 1)

    # A linear machine on a square root of the kernel matrix solves the same problem.
    root = np.linalg.cholesky(similarity(rows, rows, 1).astype(float))
    svm = LinearSVC(C=0.5, fit_intercept=False, dual=False, tol=1e-8)
    expected = np.column_stack(
        [svm.fit(root, sign, 1 / ridges).decision_function(root) for sign in signs.T]
    )
    assert machine.outputs(rows, rows, coefficients, 1) == pytest.approx(expected, abs=5e-3)
    assert margins == pytest.approx((signs * expected).min(axis=1), abs=5e-3)
    assert not coefficients[signs * expected > 1.01].any()


@pytest.mark.parametrize("seed", range(5))
def test_the_cover_is_the_brute_force_greedy_one(seed):
    rng = np.random.default_rng(seed)
    alike, weights, covered = rng.random((40, 40)), rng.random(40), rng.random(40) / 2

    def worth(picks):
        return weights @ np.vstack([covered, alike[picks]]).max(axis=0)

    expected = []
    for _ in range(10):
        expected.append(max(range(40), key=lambda row: worth([*expected, row])))
    assert greedy_cover(alike, weights, covered, 10).tolist() == expected
