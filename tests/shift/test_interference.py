import json
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.metrics import matthews_corrcoef

import cybercl
from cybercl import Setup, ShiftSample, UserError, shift_between
from cybercl.shift.sampling import draw_samples
from cybercl_shift.interference import Probes, interference, mean_mcc

Y = np.arange(200) % 2


def task(benign, attack, seed=0):
    """Benign rows and attacks, each about its own point."""
    noise = np.random.default_rng(seed).normal(0, 0.1, (len(Y), 2))
    return ShiftSample(np.array([benign, attack])[Y] + noise, Y)


def cost(a, b):
    return shift_between(a.x, b.x, "interference", labels=(a.y, b.y))


def test_the_probes_train_as_torchs_networks_do():
    random = np.random.default_rng(0)
    probes = Probes(Setup(5, 3, 0), 2, 4, random)
    first, _, second, _ = (torch.tensor(each) for each in probes._layers)
    twin = torch.nn.Sequential(torch.nn.Linear(5, 4), torch.nn.ReLU(), torch.nn.Linear(4, 3))
    starts = first[4:], torch.zeros(4), second[1], torch.zeros(3)
    twin.load_state_dict(dict(zip(twin.state_dict(), starts, strict=True)))
    adam = torch.optim.Adam(twin.parameters(), 0.02)
    for _ in range(20):
        x, y = random.normal(size=(16, 5)).astype(np.float32), random.integers(3, size=16)
        probes.step(x, y, 0.02)
        adam.zero_grad()
        torch.nn.functional.cross_entropy(twin(torch.tensor(x)), torch.tensor(y)).backward()
        adam.step()
    expected = twin(torch.tensor(x)).softmax(1).detach().numpy()
    np.testing.assert_allclose(probes.forward(x)[1][1].T, expected, atol=1e-4)


def test_the_score_is_scikit_learns_mcc():
    flagged = np.random.default_rng(0).random((3, 200)) < [[0.3], [0.6], [0]]
    expected = np.mean([matthews_corrcoef(Y, each) for each in flagged])
    assert mean_mcc(flagged, Y > 0) == pytest.approx(expected)


def test_the_same_task_costs_nothing_and_swapped_labels_cost_everything():
    first = task([-1, 0], [1, 0])
    assert cost(task([-1, 0], [1, 0], seed=1), first) == 0
    assert cost(task([1, 0], [-1, 0]), first) == pytest.approx(2, abs=0.05)


def test_each_direction_has_its_own_cost():
    """One task's benign rows are half of the other's attacks."""
    one, other = task([0, 2], [2, 0]), task([-1, -1], [2, 0])
    other.x[1::4] = other.x[1::4, ::-1]
    assert cost(other, one) == pytest.approx(1, abs=0.05)
    assert cost(one, other) == pytest.approx(1 - 3**-0.5, abs=0.05)


def test_benign_is_the_class_that_is_not_flagged_whatever_it_sorts_after():
    a, b = task([0, 0], [2, 0]), task([0, 0], [-2, 0])
    named = np.array(["Benign", "Alarm"])[Y], np.array(["Benign", "Abuse"])[Y]
    found = shift_between(a.x, b.x, "interference", labels=named)
    assert found == shift_between(a.x, b.x, "interference", labels=(2 * Y, Y)) > 0


def test_it_is_undefined_without_attacks_or_past_float32():
    a = task([0, 0], [2, 0])
    with pytest.raises(UserError, match="benign rows and attacks"):
        shift_between(a.x, a.x, "interference", labels=(Y, 0 * Y))
    assert np.isnan(interference([ShiftSample(a.x * 1e39, Y)], Setup(2, 2, 0))).all()


def test_the_map_has_the_learnt_task_in_the_row_and_is_printed_whole(cli):
    words = "shift", "--scenario", "infil-8", "--metric", "interference"
    values = np.array(json.loads(cli(*words, "--json").stdout)["maps"]["interference"], float)
    frozen = cybercl.load_scenario("infil-8")
    drawn = draw_samples(frozen, 1000, False, False, "cpu").whole
    rows = [cybercl.Rows(frozen, index, positions) for index, positions in drawn.items()]
    tasks = [ShiftSample(each.x, each.y) for each in rows]
    setup = Setup(tasks[0].x.shape[1], 2, 0)
    forward, backward = interference(tasks, setup), interference(tasks[::-1], setup)[::-1, ::-1]
    expected = np.where(np.tri(8), forward, backward)
    np.testing.assert_allclose(values, expected, atol=1e-6)
    assert np.nanmax(abs(values - values.T)) > 0.05
    assert f"{values[0, 1]:.2f}" in cli(*words).stdout
    assert "row's task on" in Path("results/shift/infil-8.cic-demo/interference.svg").read_text()


def test_it_predicts_what_naive_forgets_on_the_real_dos_tasks(stock, cli):
    stock("cic-ids2018-sample")
    on = "--scenario", "dos-10", "--data", "cic-ids2018-sample"
    cli("run", *on, "--strategy", "naive", "--seeds", 3)
    cli("shift", *on, "--metric", "interference")
    [report] = json.loads(cli("report", *on, "--json").stdout)
    assert report["correlations"]["naive"]["Interference"] > 0.5
