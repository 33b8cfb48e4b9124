import csv
import json
import os
import shutil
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
from cybercl.reports.shift_files import write_maps
from cybercl.shift.features import informative, moved_most
from cybercl.shift.maps import stale
from cybercl.shift.measuring import FLOOR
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
    samples = draw_samples(blinded, 1000, False, True, "cpu")
    for rows in [*samples.whole.values(), *map(np.concatenate, samples.halves.values())]:
        assert ((samples.at(rows).x >= 0) & (samples.at(rows).x <= 1)).all()
        assert np.isfinite(samples.at(rows, as_learnt=True).x).all()


def test_the_command_gives_every_map_in_every_form(scenario, cli):
    words = "shift", "--scenario", scenario, "--rows", 80, "--set", "steps=150"
    found = json.loads(cli(*words, "--json").stdout)
    maps = {name: np.array(values) for name, values in found["maps"].items()}
    assert found["directed"] == ["interference"]
    undefined = np.isnan(maps.pop("interference").astype(float))
    assert undefined[:, 3].all() and not undefined[:, :3].any(), "the last task has no attack"
    assert {"cosine", "wasserstein", "emulator_wasserstein", "emulator_cross_entropy"} < set(maps)
    assert all(each.shape == (4, 4) and (each == each.T).all() for each in maps.values())
    assert (maps["cosine"].diagonal() == 1).all()
    samples = draw_samples(cybercl.load_scenario(scenario), 80, False, False, "cpu")
    whole = [samples.at(rows) for rows in samples.whole.values()]
    expected = [[matched(a, b) for b in whole] for a in whole]
    np.testing.assert_allclose(maps["wasserstein"], expected, atol=1e-12)
    floors = [matched(*samples.pair(task, FLOOR)) for task in samples.halves]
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
    for path in Path(os.environ["CYBERCL_HOME"], "cache", "map").iterdir():
        path.write_text(path.read_text().replace("0", "7"))
    assert maps(jobs=2) == first and jobs
    assert maps("wasserstein").values != maps("wasserstein", set={"order": 1}).values
    stored = ShiftMaps.read(Path(f"{FOLDER}.json"))
    assert list(stored.maps) == ["cosine", "wasserstein"]
    assert stored.maps["wasserstein"].settings == {"order": 1}
    assert maps(rows=20).values != first.values
    assert not list(FOLDER.glob("wasserstein.*")), "they were of other samples"


def test_files_that_cybercl_did_not_write_are_kept(scenario):
    FOLDER.mkdir(parents=True)
    Path(f"{FOLDER}.json").write_text("my notes")
    (FOLDER / "cosine.png").write_text("my picture")
    cybercl.shift_maps(scenario, "cosine,label_shift", out="results")
    for name in "cosine.csv", "label_shift.svg":
        (FOLDER / name).write_text("my edit")
    cybercl.shift_maps(scenario, "cosine", rows=20, out="results")
    texts = [path.read_bytes() for path in FOLDER.parent.rglob("*") if path.is_file()]
    assert [texts.count(each) for each in (b"my notes", b"my picture", b"my edit")] == [1, 1, 2]
    assert (FOLDER / "cosine.new.csv").read_text().startswith("mine on ours")
    assert not (FOLDER / "label_shift.pdf").exists()


def test_maps_of_both_formats_open_and_old_pictures_are_set_aside():
    formats = Path(__file__).parents[1] / "formats"
    old, new = (ShiftMaps.read(formats / n / "results/shift/two.blobs.json") for n in "12")
    assert old.maps["cosine"].values == new.maps["cosine"].values
    assert new.maps["interference"].directed and not old.maps["cosine"].directed
    assert stale(old) == list(old.maps)
    shutil.copytree(formats / "1/results", "results")
    picture = Path("results/shift/two.blobs/cosine.png")
    picture.parent.mkdir()
    picture.write_text("drawn before")
    write_maps(new, Path("results"))
    assert picture.read_bytes().startswith(b"\x89PNG")
    assert [p.read_text() for p in picture.parent.glob("replaced/*")] == ["drawn before"]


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
        (["--device", "gpu"], "Unknown device"),
        (["--metric", "interference", "--attacks-only"], "needs benign rows"),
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
    yield cybercl.ShiftMetricSpec("stuck", "theirs.stuck:stuck")
    yield cybercl.ShiftMetricSpec("more", "theirs.code:more", directed=True)
    yield cybercl.ShiftMetricSpec("own", "theirs.code:gap", model="theirs.code:Mean", directed=True)
    yield cybercl.ShiftMetricSpec("switched", "theirs.code:switched")
    switches = ("POT_BACKEND_DISABLE_PYTORCH",)
    yield cybercl.ShiftMetricSpec("lean", "theirs.code:has_torch", switches=switches)
"""
CODE = """
class Mean:
    def __init__(self, sample, setup, *, score: float = 1):
        self.rows, self.score = len(sample.x), score
    def fit_scores(self, sample):
        return {"luck": self.score}

def gap(model, other):
    return model.rows

def more(a, b):
    return len(a.x) - len(b.x)

def has_torch(a, b):
    import sys
    return "torch" in sys.modules

def switched(a, b):
    import os
    return "POT_BACKEND_DISABLE_PYTORCH" in os.environ
"""
STUCK = """
from cybercl_shift import transport

def stuck(a, b):
    transport.ITERATIONS = 5
    return transport.distance(a.x, b.x, 2)
"""


@pytest.fixture
def shift(scenario):
    cybercl.freeze_scenario(scenario)  # This process has already imported what that needs.
    install("site", "theirs", HOOKS, CODE)
    Path("site/theirs/stuck.py").write_text(STUCK)

    def shift(*words):
        command = [CYBERCL, "shift", "--scenario", scenario, "--attacks-only", "--json", *words]
        env = os.environ | {"PYTHONPATH": str(Path("site").absolute())}
        return subprocess.run(command, env=env, capture_output=True, text=True)

    return shift


def test_directed_maps_keep_both_directions_and_go_stale_with_their_code(shift):
    maps = json.loads(shift("--metric", "more,own").stdout)["maps"]
    assert (maps["more"][0], maps["more"][2]) == ([0, 0, -40, None], [40, 40, 0, None])
    assert (maps["own"][0][2], maps["own"][2][0]) == (60, 100)
    Path("site/theirs/code.py").write_text(CODE.replace("len(a.x) -", "2 * len(a.x) -"))
    done = shift("--metric", "more")
    assert json.loads(done.stdout)["maps"]["more"][0] == [60, 60, 20, None]
    assert list(ShiftMaps.read(Path(f"{FOLDER}.attacks-only.json")).maps) == ["more"]
    assert "other code gave: own" in done.stderr


def test_pot_goes_without_torch_only_where_every_metric_agrees(shift):
    assert json.loads(shift("--metric", "wasserstein,lean").stdout)["maps"]["lean"][0][1] == 0
    assert json.loads(shift("--metric", "cosine,switched").stdout)["maps"]["switched"][0][1] == 0


def test_a_third_partys_model_is_averaged_both_ways_and_a_failure_gives_no_number(shift):
    failed = shift("--metric", "stuck")
    assert (failed.returncode, failed.stdout) == (1, "") and "did not converge" in failed.stderr
    assert not Path("results").exists()
    done = shift("--metric", "gap", "--set", "score=0.2")
    found = json.loads(done.stdout)
    assert found["maps"]["gap"][0] == [60, 60, 80, None]
    assert found["noise_floor"]["gap"] == [30, 30, 50, None]
    assert "fits poorly (a score below 0.5) in tasks 1, 2, 3" in done.stderr


def test_real_dos_tasks_have_cosines_of_0_9_or_more(stock):
    stock("cic-ids2018-sample")
    maps = cybercl.shift_maps("dos-10", "cosine", data="cic-ids2018-sample")
    assert min(maps.maps["cosine"].between) >= 0.9
