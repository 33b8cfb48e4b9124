import itertools
import subprocess
import sys

import numpy as np
import ot
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, jensenshannon

import cybercl
from cybercl import RunError, UserError, shift_between
from cybercl_shift import transport


def cloud(rows, features=5, seed=0):
    return np.random.default_rng(seed).random((rows, features))


@given(st.integers(2, 12), st.integers(2, 12), st.integers(0, 99))
def test_cosine_is_the_papers_double_sum(n, m, seed):
    def coss(pairs):
        return np.mean([u @ v / np.linalg.norm(u) / np.linalg.norm(v) for u, v in pairs])

    a, b = cloud(n, seed=seed), cloud(m, seed=seed + 100) ** 3
    within = coss(itertools.permutations(a, 2)) * coss(itertools.permutations(b, 2))
    expected = coss(itertools.product(a, b)) / np.sqrt(within)
    assert shift_between(a, b, "cosine") == pytest.approx(expected, rel=1e-10)


def test_cosine_passes_over_rows_of_zeros_and_says_when_it_is_undefined():
    a, b = cloud(9), cloud(9, seed=1)
    padded = np.vstack([a, np.zeros((4, 5))])
    assert shift_between(padded, b, "cosine") == pytest.approx(shift_between(a, b, "cosine"))
    with pytest.raises(UserError, match="undefined"):
        shift_between(a - a.mean(0), np.vstack([b, -b]), "cosine")


@pytest.mark.parametrize("order", [1, 1.5, 2, 3])
@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_wasserstein_of_a_moved_copy_is_the_length_of_the_move(order, unit):
    a = (cloud(450) + 1e4) * unit
    b = (a + unit * np.array([0.3, 0, 0.4, 0, 0]))[::-1]
    assert shift_between(a, b, "wasserstein", order=order) == pytest.approx(0.5 * unit, rel=1e-7)
    assert shift_between(a, a[::-1], "wasserstein", order=order) == 0


@pytest.mark.parametrize("order", [1, 2, 4])
def test_wasserstein_on_a_line_pairs_the_quantiles(order):
    a, b = cloud(420, 1)[:, 0] ** 2, 3 * cloud(630, 1, seed=1)[:, 0]
    gaps = np.abs(np.repeat(np.sort(a), 3) - np.repeat(np.sort(b), 2))
    expected = np.mean(gaps**order) ** (1 / order)
    assert shift_between(a, b, "wasserstein", order=order) == pytest.approx(expected, rel=1e-9)


@given(st.integers(0, 99), st.floats(1, 5))
def test_wasserstein_is_the_best_of_all_matchings(seed, order):
    a, b = cloud(5, seed=seed), cloud(5, seed=seed + 100)
    costs = cdist(a, b) ** order
    best = min(costs[range(5), each].mean() for each in itertools.permutations(range(5)))
    assert shift_between(a, b, "wasserstein", order=order) == pytest.approx(best ** (1 / order))


def test_wasserstein_at_6000_rows_is_the_uncapped_solve():
    a = cloud(6000, 40)
    b = a[::-1] + 0.7 * cloud(6000, 40, seed=1)
    costs = ot.dist(a, b)
    exact = ot.emd2([], [], costs, numItermax=10**12) ** 0.5
    with pytest.warns(UserWarning, match="numItermax"):
        assert ot.emd2([], [], costs) ** 0.5 != pytest.approx(exact, rel=1e-6)
    del costs
    assert shift_between(a, b, "wasserstein") == pytest.approx(exact, rel=1e-10)


def test_a_solver_that_did_not_converge_is_an_error(monkeypatch):
    monkeypatch.setattr(transport, "ITERATIONS", 20)
    with pytest.raises(RunError, match="did not converge"):
        shift_between(cloud(60), cloud(60, seed=1), "wasserstein")


def test_label_shift_is_scipys_jensen_shannon():
    labels = ["ok"] * 7 + ["dos"] * 3, ["ok"] * 2 + ["bot"] * 2 + ["dos"]
    found = shift_between(cloud(10), cloud(5), "label_shift", labels=labels)
    assert found == pytest.approx(jensenshannon([0.7, 0.3, 0], [0.4, 0.2, 0.4], base=2) ** 2)


@pytest.mark.parametrize(
    ("a", "b", "metric", "more", "message"),
    [
        (cloud(5), cloud(5), "wasserstien", {}, "Did you mean 'wasserstein'"),
        (cloud(5), cloud(5), "wasserstein", {"oder": 1}, "Did you mean 'order'"),
        (cloud(5), cloud(5), "wasserstein", {"order": 0.5}, "greater than or equal to 1"),
        (cloud(5), cloud(5, 4), "cosine", {}, "5 features and b has 4"),
        (cloud(1), cloud(5), "cosine", {}, "2 or more rows"),
        (cloud(5), cloud(5) * np.nan, "cosine", {}, "b holds NaN"),
        ([["x"], ["y"]], cloud(5), "cosine", {}, "array of numbers"),
        (cloud(5), cloud(5), "label_shift", {}, "needs labels"),
        (cloud(5), cloud(5), "label_shift", {"labels": ([0], [1])}, "two lists"),
        (pd.DataFrame(cloud(5)), pd.DataFrame(cloud(5)).iloc[:, ::-1], "cosine", {}, "order"),
        (cloud(10_001), cloud(10_001), "wasserstein", {}, "at most 10,000"),
    ],
)
def test_mistakes_are_named(a, b, metric, more, message):
    with pytest.raises(UserError, match=message):
        cybercl.shift_between(a, b, metric, **more)


def test_only_pot_brings_torch_and_it_is_the_users_own_pot():
    code = """
import sys, cybercl
for metric in "cosine", "interference", "label_shift":
    cybercl.shift_between([1, 2], [2, 5], metric, labels=([1, 1], [0, 1]))
assert "torch" not in sys.modules
assert cybercl.shift_between([1, 2], [2, 3], "wasserstein") == 1
ot = sys.modules["ot"]
assert "torch" in [each.__name__ for each in ot.backend.get_backend_list()]
"""
    subprocess.run([sys.executable, "-c", code], check=True)
