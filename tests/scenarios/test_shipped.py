import itertools
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from sklearn.preprocessing import StandardScaler

import cybercl
from cybercl.scenarios.loading import choose, source_of
from cybercl.scenarios.lock import lock_path
from cybercl.scenarios.recipe import find_recipe, recipes
from lookalikes import argus_capture, cic_files
from made import positions

SHIPPED = [(file.name, data) for file in recipes() if file.shipped for data in file.data]
LOCKED = [(n, d) for n, d in SHIPPED if d != "cic-ids2018" and n != "botnet-13"]


def vectors(tasks):
    return {row.tobytes() for task in tasks for row in task.x + np.float32(0)}


@pytest.mark.parametrize(("name", "data"), LOCKED)
def test_a_shipped_lock_replays_and_no_vector_is_on_both_sides(name, data, stock):
    stock(data)
    file, _ = choose(name, data)
    assert lock_path(file, data).parent == file.path.parent
    frozen = cybercl.load_scenario(name, data)
    if frozen.info.in_time:
        # A stream has no sides. Its periods must not share a source row, unless they are drawn.
        rows = np.concatenate([frozen.rows(task).positions for task in range(len(frozen))])
        assert frozen.lock.plan.split == "fixed" or len(np.unique(rows)) == len(rows)
        return
    for seed in (0, 4):
        scenario = frozen.draw(seed)
        shared = vectors(scenario.train) & vectors(scenario.test)
        if name != "botnet-timeline":
            assert not shared
        elif seed == 0:
            # A timeline is split by time, and must own up to its overlap.
            again = sum(row.tobytes() in shared for task in scenario.test for row in task.x)
            assert f"the vectors of {again:,} of" in frozen.lock.plan.notes[-1]
            train, test = positions(frozen, "train"), positions(frozen, "test")
            windows = [
                frozen.store.window[r] for pair in zip(train, test, strict=True) for r in pair
            ]
            assert all(a.max() < b.min() for a, b in itertools.pairwise(windows))


@pytest.mark.parametrize("data", ["cic-demo", "cic-ids2018-sample"])
def test_a_vector_keeps_its_side_in_every_scenario_and_tuning_sees_no_test_row(data, stock):
    stock(data)
    train, test = set(), set()
    for name in (name for name, each in LOCKED if each == data):
        frozen = cybercl.load_scenario(name, data)
        tuning = frozen.for_tuning()
        for side in ("train", "test"):
            rows = frozen.store.raw(np.concatenate(positions(frozen.draw(1), side)))
            (train if side == "train" else test).update(map(bytes, rows))
            rows = frozen.store.raw(np.concatenate(positions(tuning.draw(1), side)))
            train.update(map(bytes, rows))
        drawn = tuning.draw(1)
        assert not vectors(drawn.train) & vectors(drawn.test)
    assert train and test and not train & test


@pytest.mark.parametrize("name", ["infil-8", "dos-10", "all-20"])
def test_the_papers_scenarios_have_their_sizes_and_30_percent_attacks(name):
    scenario = cybercl.load_scenario(name)
    assert len(scenario.train) == len(scenario.test) == int(name.split("-")[1])
    assert {(len(t.y), t.y.sum()) for t in scenario.train} == {(2000, 600)}
    assert {(len(t.y), t.y.sum()) for t in scenario.test} == {(1000, 300)}


def test_strategies_get_read_only_signed_logs_standardised_on_the_first_task():
    frozen = cybercl.load_scenario("dos-10")
    scenario, raw = frozen.draw(2), frozen.store.raw(np.arange(len(frozen.store.rows)))
    logs = np.sign(raw) * np.log1p(np.abs(raw.astype(float)))
    scaler = StandardScaler().fit(logs[positions(scenario, "train")[0]])
    task = scenario.test[7]
    expected = scaler.transform(logs[positions(scenario, "test")[7]])
    np.testing.assert_allclose(task.x, expected, atol=2e-3, rtol=1e-4)
    assert task.x.dtype == np.float32
    assert not task.x.flags.writeable and not task.y.flags.writeable
    assert 0.2 < task.y[:200].mean() < 0.4
    assert not {"Dst Port", "Timestamp"} & set(scenario.features)


def test_the_variants_of_all_20_differ_as_they_say():
    names = ["all-20", "all-20-rare", "all-20-few", "all-20-types", "all-20-drift"]
    base, rare, few, types, drift = (cybercl.load_scenario(name) for name in names)

    def test_rows(frozen):
        return frozen.store.rows[np.concatenate(positions(frozen.draw(3), "test"))]

    np.testing.assert_array_equal(test_rows(rare), test_rows(base))
    assert {task.y.sum() for task in rare.draw(0).train} == {20}
    assert {len(task.y) for task in few.draw(0).train} == {50}
    pools = Counter(name for task in base.lock.plan.tasks for name in task.train)
    assert pools.pop("Benign") == 20 and set(pools.values()) == {1}
    named = types.draw(0)
    class_of = {t.label[t.attack][0]: t.y.max() for t in named.truth}
    assert class_of["FTP-BruteForce"] == class_of["DoS attacks-SlowHTTPTest"]
    assert len(set(class_of.values())) == len(class_of) - 1 == len(named.classes) - 1
    benign = [next(n for n in task.train if "Benign" in n) for task in drift.lock.plan.tasks]
    assert all(a != b for a, b in itertools.pairwise(benign))


def test_seeds_draw_other_rows_and_orders_only_rearrange_them():
    frozen = cybercl.load_scenario("dos-10")
    first, again, other = (positions(frozen.draw(seed), "train")[0] for seed in (0, 0, 1))
    np.testing.assert_array_equal(first, again)
    assert set(first) != set(other)
    plain, shuffled = ([tuple(t.label) for t in frozen.draw(0, o).truth] for o in (0, 1))
    assert plain != shuffled and sorted(plain) == sorted(shuffled)


def test_the_publishers_files_are_locked_on_first_use_and_alike_everywhere(tmp_path, monkeypatch):
    files = cic_files(tmp_path / "files", scale=0.0005, fewest=500)
    locks = []
    for machine, order in (("one", files), ("two", files[::-1])):
        monkeypatch.setenv("CYBERCL_HOME", str(tmp_path / machine))
        cybercl.import_data("lookalike", order)
        for name in ("dos-10", "infil-8", "all-20"):
            settings = find_recipe(name).path.read_text().replace("on.cic-ids2018", "on.lookalike")
            Path(f"full-{name}.toml").write_text(settings)
            scenario = cybercl.load_scenario(f"full-{name}.toml", "lookalike")
            assert {(len(t.y), t.y.sum()) for t in scenario.train} == {(20_000, 6000)}
            assert {len(t.y) for t in scenario.test} == {10_000}
            lock = Path(f"full-{name}.lookalike.lock.json")
            locks.append(lock.read_text())
            lock.unlink()
    assert locks[:3] == locks[3:]
    assert not vectors(scenario.train) & vectors(scenario.test)


def test_botnet_13_has_a_task_for_each_capture_and_no_leak(home):
    names = find_recipe("botnet-13").on("ctu-13").files
    files = [argus_capture(Path(name), seed=seed) for seed, name in enumerate(names)]
    cybercl.import_data("captures", files)
    scenario = cybercl.load_scenario("botnet-13", "captures")
    assert sorted(scenario.info.tasks) == sorted(names)
    assert (home / "scenarios" / "botnet-13.captures.lock.json").is_file()
    assert not vectors(scenario.train) & vectors(scenario.test)
    assert all(task.y.any() for task in scenario.train + scenario.test)


def test_the_best_dataset_present_is_taken_and_named_first(cli, stock):
    assert cli("scenario", "show", "dos-10").stderr.startswith(
        "dos-10 on cic-demo (synthetic). For real flows: cybercl data fetch cic-ids2018-sample"
    )
    stock("cic-ids2018-sample")
    assert cli("scenario", "show", "dos-10").stderr.startswith("dos-10 on cic-ids2018-sample\n")


def test_the_android_stream_is_the_published_one(stock, real_data):
    stock("android-apigraph")
    scenario = cybercl.load_scenario("android-50")
    scored = list(scenario.scored_rows())
    assert len(scored) == 66 and scenario.info.tasks[scored[0].task] == "2013-07"
    month = np.load(real_data / "android-apigraph" / "2018-12_selected.npz")
    theirs = np.c_[month["X_train"], month["y_train"] > 0].astype(np.float32)
    ours = np.c_[scored[-1].x, scored[-1].y].astype(np.float32)
    assert Counter(map(bytes, ours)) == Counter(map(bytes, theirs))
    assert len(scenario.for_tuning()) == 7


def test_the_week_is_in_time_order_with_a_tenth_of_attacks(stock):
    stock("cic-ids2017-sample")
    scenario = cybercl.load_scenario("week-labels")
    times = source_of(*choose("week-labels")).time
    periods = [scenario.rows(task) for task in range(len(scenario))]
    spans = [times[scenario.store.rows[rows.positions]] for rows in periods]
    assert all(a.max() < b.min() for a, b in itertools.pairwise(spans))
    assert np.concatenate([rows.y for rows in periods]).mean() == pytest.approx(0.1, abs=0.001)
