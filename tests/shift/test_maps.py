import csv
import json
import os
import subprocess
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.stats import wasserstein_distance

import cybercl
from cybercl.shift.features import informative, moved_most
from cybercl.shift.record import ShiftMaps
from cybercl.shift.sampling import draw_samples, split_task
from cybercl.workers.local import LocalWorkers
from made import CYBERCL, install

FOLDER = Path("results/shift/mine.ours")


def matched(a, b):
    costs = cdist(a.x, b.x, "sqeuclidean")
    return costs[linear_sum_assignment(costs)].mean() ** 0.5


@given(st.integers(0, 300), st.integers(2, 200))
def test_a_tasks_two_samples_are_disjoint_and_keep_its_make_up(count, rows):
    whole, first, second = split_task(np.arange(count), rows)
    assert len(set(whole)) == min(rows, count)
    assert len(first) == len(second) == min(rows, count // 2) == len({*first, *second}) / 2
    for sample in whole, first, second:
        assert abs(np.sum(sample < 0.3 * count) - 0.3 * len(sample)) <= 1.5


def test_test_rows_play_no_part(scenario):
    frozen = cybercl.load_scenario(scenario)
    raw = frozen.store.raw(np.arange(len(frozen.store.rows)))
    raw[np.concatenate([pool["test"] for pool in frozen.pools.values()])] = np.nan
    blinded = replace(frozen, store=replace(frozen.store, values=raw.tobytes()))
    samples, _ = draw_samples(blinded, 1000, False, True, "cpu")
    every = [*samples.whole.values(), *(each for two in samples.halves.values() for each in two)]
    assert all(((each.x >= 0) & (each.x <= 1)).all() for each in every)


def test_the_command_gives_every_map_in_every_form(scenario, cli):
    words = "shift", "--scenario", scenario, "--rows", 80, "--set", "steps=150"
    found = json.loads(cli(*words, "--json").stdout)
    maps = {name: np.array(values) for name, values in found["maps"].items()}
    assert {"cosine", "wasserstein", "emulator_wasserstein", "emulator_cross_entropy"} < set(maps)
    assert all(each.shape == (4, 4) and (each == each.T).all() for each in maps.values())
    assert (maps["cosine"].diagonal() == 1).all()
    samples, _ = draw_samples(cybercl.load_scenario(scenario), 80, False, False, "cpu")
    whole = list(samples.whole.values())
    expected = [[matched(a, b) for b in whole] for a in whole]
    np.testing.assert_allclose(maps["wasserstein"], expected, atol=1e-12)
    floors = [matched(*two) for two in samples.halves.values()]
    np.testing.assert_allclose(found["noise_floor"]["wasserstein"], floors)
    assert maps["label_shift"][0, 1] == 0 < maps["label_shift"][0, 2]
    labels = whole[0].y, whole[2].y
    both = cybercl.shift_between(
        whole[0].x, whole[2].x, "emulator_cross_entropy", labels=labels, steps=150
    )
    assert maps["emulator_cross_entropy"][0, 2] == pytest.approx(both, rel=0.05)
    assert all(fit["r2"] > 0.8 for fit in found["fit"]["emulator_wasserstein"])
    assert any("no attack in task 4" in line for line in found["cautions"])

    table = list(csv.reader((FOLDER / "wasserstein.csv").read_text().splitlines()))
    assert table[0][0] == "mine on ours" and table[1][0] == "1 =1+1 <b>$x^$"
    cells = np.array([row[1:] for row in table[1:]], float)
    np.testing.assert_allclose(cells, np.c_[expected, floors], rtol=1e-5, atol=1e-12)
    assert (FOLDER / "cosine.png").read_bytes().startswith(b"\x89PNG")
    assert (FOLDER / "cosine.pdf").read_bytes().startswith(b"%PDF")
    drawn = "".join(ElementTree.parse(FOLDER / "label_shift.svg").getroot().itertext())
    assert "=1+1 <b>$x^$" in drawn and f"{maps['label_shift'][0, 2]:.3f}" in drawn

    printed = cli(*words).stdout
    assert f"{expected[0][2]:.2f}" in printed and "floor" in printed and "kappa" in printed


def test_maps_are_cached_by_what_decides_them(scenario, monkeypatch):
    jobs, run = [], LocalWorkers.run
    monkeypatch.setattr(LocalWorkers, "run", lambda self, new: jobs.extend(new) or run(self, new))

    def maps(metric="cosine", **options):
        jobs.clear()
        return cybercl.shift_maps(scenario, metric, out="results", **options).maps[metric]

    first = maps(jobs=1)
    assert maps() == first and not jobs
    for path in Path(os.environ["CYBERCL_HOME"], "cache", "shift").iterdir():
        path.write_text(path.read_text().replace("0", "7"))
    assert maps(jobs=2) == first and jobs
    assert maps("wasserstein").values != maps("wasserstein", set={"order": 1}).values
    stored = ShiftMaps.read(Path(f"{FOLDER}.json"))
    assert list(stored.maps) == ["cosine", "wasserstein"]
    assert stored.maps["wasserstein"].settings == {"order": 1}
    assert maps(rows=20).values != first.values
    assert not list(FOLDER.glob("wasserstein.*")), "they were of other samples"


def test_attack_rows_alone_with_pruning(scenario, cli):
    words = "--metric", "label_shift,cosine", "--attacks-only", "--prune"
    done = cli("shift", "--scenario", scenario, *words)
    maps = ShiftMaps.read(Path(f"{FOLDER}.attacks-only.pruned.json"))
    assert [(task.rows, task.floor_rows) for task in maps.tasks] == [
        (60, 30),
        (60, 30),
        (100, 50),
        (0, 0),
    ]
    assert maps.maps["label_shift"].values[0] == [0, 0, 1, None]
    assert "twin" in maps.pruned and "twin" not in [each.name for each in maps.moved]
    assert "Too few rows" in done.stderr and "two halves" in done.stderr


def test_pruning_keeps_the_more_varied_of_two_near_copies():
    a, b, noise = np.random.default_rng(0).random((3, 200))
    assert informative(np.c_[a / 2, np.ones(200), b, noise / 50 - a]).tolist() == [2, 3]


def test_moved_features_are_ranked_by_scipys_distance():
    rng = np.random.default_rng(0)
    tasks = {i: rng.random((n, 2)) + np.array([0, i]) for i, n in [(0, 60), (2, 30), (5, 60)]}
    moved = moved_most(tasks, ["still", "moving"])
    assert [each.name for each in moved] == ["moving", "still"] and moved[0].farthest == (0, 5)
    pairs = [(0, 2), (0, 5), (2, 5)]
    gaps = [wasserstein_distance(tasks[i][:, 0], tasks[j][:, 0]) for i, j in pairs]
    assert moved[1].distance == pytest.approx(np.mean(gaps))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--metric", "cosin"], "Did you mean 'cosine'"),
        (["--metric", "cosine", "--set", "order=1"], "Unknown setting"),
        (["--metric", "wasserstein", "--set", "order=0"], "order"),
        (["--rows", 1], "2 or more"),
    ],
)
def test_mistakes_are_named(cli, words, message):
    assert message in cli("shift", "--scenario", "infil-8", *words, status=2).stderr
    assert not Path("results").exists()


def test_twenty_tasks_fit_80_columns_and_say_that_they_are_synthetic(cli):
    printed = cli("shift", "--scenario", "all-20", "--metric", "cosine").stdout
    assert "Cosine similarity: all-20 on cic-demo (synthetic)" in printed
    assert max(map(len, printed.splitlines())) <= 80
    assert printed.count("1.000") >= 20
    for path in Path("results/shift/all-20.cic-demo").glob("*.[cs][sv][vg]"):
        assert "(synthetic)" in path.read_text()


HOOKS = """
@cybercl.hookimpl
def cybercl_shift_metrics():
    yield cybercl.ShiftMetricSpec("gap", "theirs.code:gap", model="theirs.code:Mean")
    yield cybercl.ShiftMetricSpec("stuck", "theirs.code:stuck")
"""
CODE = """
from cybercl_shift import transport

class Mean:
    def __init__(self, sample, setup, *, score: float = 1):
        self.rows, self.score = len(sample.x), score
    def fit_scores(self, sample):
        return {"luck": self.score}

def gap(model, other):
    return model.rows

def stuck(a, b):
    transport.ITERATIONS = 5
    return transport.distance(a.x, b.x, 2)
"""


def test_a_third_partys_model_is_averaged_both_ways_and_a_failure_gives_no_number(scenario):
    install("site", "theirs", HOOKS, CODE)

    def shift(*words):
        command = [CYBERCL, "shift", "--scenario", scenario, "--attacks-only", "--json", *words]
        env = os.environ | {"PYTHONPATH": str(Path("site").absolute())}
        return subprocess.run(command, env=env, capture_output=True, text=True)

    failed = shift("--metric", "stuck")
    assert (failed.returncode, failed.stdout) == (1, "") and "did not converge" in failed.stderr
    assert not Path("results").exists()
    done = shift("--metric", "gap", "--set", "score=0.2")
    found = json.loads(done.stdout)
    assert found["maps"]["gap"][0] == [60, 60, 80, None]
    assert found["noise_floor"]["gap"] == [30, 30, 50, None]
    assert "fits poorly (a score below 0.5) in tasks 1, 2, 3" in done.stderr


def test_real_dos_tasks_have_cosines_of_0_9_or_more(real_data, cli):
    cli("data", "fetch", "cic-ids2018-sample", "--from", real_data / "cic-ids2018-sample")
    maps = cybercl.shift_maps("dos-10", "cosine", data="cic-ids2018-sample")
    assert min(maps.maps["cosine"].between) >= 0.9
