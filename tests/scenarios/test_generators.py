import itertools
import json
import subprocess
import sys
from datetime import datetime, timedelta
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cybercl
from cybercl.scenarios.hashing import mix, shuffled, vector_hashes
from cybercl.scenarios.plan import Pool
from cybercl.scenarios.scaling import rounded_logs
from cybercl.scenarios.split import stratified_sides
from cybercl_generators.apportioning import apportion
from made import BY_LABEL, blobs, dataset, positions, recipe


def frozen(text):
    return cybercl.load_scenario(recipe(text))


def test_the_hash_is_splitmix64():
    # The first outputs of the reference generator from state 0.
    states = np.array([1, 2], np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    assert mix(states).tolist() == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]
    assert sorted(shuffled(np.arange(50), 1)) == list(range(50)) != list(shuffled(np.arange(50), 1))


def test_values_that_scaling_makes_equal_are_one_vector():
    x = np.array([[1e9, 0.0], [1e9 + 64, -0.0], [1.1e9, 0], [0, 1e9]], np.float32)
    a, b, c, d = vector_hashes(rounded_logs(x, ["a"] * x.shape[1], {}))
    assert a == b and len({a, c, d}) == 3


@given(st.integers(0, 5000), st.lists(st.integers(1, 100), min_size=1, max_size=9))
def test_shares_are_met_to_the_row(total, weights):
    counts = apportion(total, dict(enumerate(map(Fraction, weights))))
    assert sum(counts.values()) == total
    assert all(abs(counts.get(i, 0) - total * w / sum(weights)) < 1 for i, w in enumerate(weights))


@given(st.lists(st.lists(st.integers(0, 40), min_size=1, max_size=30), min_size=1, max_size=5))
def test_stratified_sides_keep_a_vector_whole_and_split_the_smallest_group(groups):
    sides = stratified_sides([np.array(group, np.uint64) for group in groups], 0.5)
    pairs = {
        (v, s) for g, each in zip(groups, sides, strict=True) for v, s in zip(g, each, strict=True)
    }
    assert len(pairs) == len({vector for vector, _ in pairs})
    smallest = min(range(len(groups)), key=lambda index: len(set(groups[index])))
    assert len(set(sides[smallest])) == min(len(set(groups[smallest])), 2)


@given(st.sets(st.integers(0, 2**31), max_size=200))
def test_row_numbers_survive_the_lock(rows):
    pool = Pool.model_validate_json(Pool(train=list(rows), test=[]).model_dump_json())
    assert (pool.train.tolist(), pool.test.tolist()) == (sorted(rows), [])


def test_the_papers_worked_example_and_an_automatic_k():
    dataset(blobs(centres=4))
    found = frozen("""
        generator = "mixtures"
        [[settings.tasks]]
        attacks = { scan = 0.3 }
        clusters.scan = { 1 = 40, 2 = 20, 3 = 30, 4 = 10 }
        [[settings.tasks]]
        attacks = { scan = 0.3, flood = 0.05 }
        clusters.scan = { 1 = 0.05, 2 = 0.05, 3 = 0.3, 4 = 0.6 }
    """)
    blob_counts = []
    for rows in positions(found.draw(0), "train"):
        scans = found.store.raw(rows[found.store.label[rows] == found.store.labels.index("scan")])
        _, counts = np.unique((scans[:, :3] / 100).round() + 0, axis=0, return_counts=True)
        blob_counts.append(sorted(counts))
    assert blob_counts == [[60, 120, 180, 240], [30, 30, 180, 360]]
    assert [task.y.sum() for task in found.draw(0).test] == [300, 350]


def test_scenario_clusters_shows_the_curves_and_sizes(cli):
    dataset(blobs())
    [scan] = json.loads(
        cli("scenario", "clusters", "--data", "ours", "--label", "scan", "--json").stdout
    )["labels"]
    assert scan["chosen"] == scan["best"]["silhouette"] == 3
    assert len(scan["scores"]["davies_bouldin"]) == len(scan["ks"]) == 9
    assert sum(rows for rows, _ in scan["sizes"].values()) == 450
    assert "The scores choose k = 3" in cli("scenario", "clusters", "--data", "ours").stdout


def test_a_cluster_of_one_vector_is_merged_and_reported():
    lone = pl.DataFrame({"a": 900.0, "b": 0.0, "c": 0.0, "d": 30.0, "kind": ["scan"] * 5})
    dataset(pl.concat([blobs(), lone]))
    found = frozen("""
        generator = "mixtures"
        settings.k.scan = 4
        settings.tasks = [{ attacks = { scan = 0.5 }, clusters.scan = { 4 = 1 } }]
    """)
    assert "scan: k = 3 of 4" in found.lock.plan.notes[0]
    attacks = found.store.raw(np.flatnonzero(found.store.label))
    assert attacks[:, 0].min() > 90 and attacks[:, 0].max() == 900


def test_labels_of_two_vectors_get_one_on_each_side():
    rare = [
        {"a": 7.0 * kind, "b": float(variant), "c": 5.0, "d": 9.0, "kind": f"rare{kind}"}
        for kind in range(8)
        for variant in (0, 0, 0, 1)
    ]
    dataset(pl.concat([blobs({"normal": 200}), pl.DataFrame(rare)]))
    scenario = frozen(BY_LABEL).draw(0)
    assert len(scenario.train) == 8
    for train, test in zip(scenario.train, scenario.test, strict=True):
        assert sorted([train.y.sum(), test.y.sum()]) == [1, 3]
        assert len(train.y) + len(test.y) == 4 + 200 // 8


def test_dropping_features_loses_no_row_and_keeps_a_vector_on_one_side_everywhere():
    alike = (
        pl.when(pl.col("kind") == "normal")
        .then(pl.int_range(pl.len()) + 999)
        .otherwise(pl.col("a").round())
    )
    dataset(blobs().with_columns(pl.col("b", "c").round(), a=alike))
    text = 'generator = "mixtures"\nsettings.tasks = [{ attacks = { KIND = 0.3 } }]\n'
    whole = frozen(text.replace("KIND", "scan")).lock.plan.pools
    train, test = set(), set()
    for kind, rows in (("scan", 450), ("flood", 300)):
        less = cybercl.load_scenario(recipe(text.replace("KIND", kind) + 'drop = ["d"]', kind))
        assert less.lock.features == ["a", "b", "c"]
        assert sum(map(len, less.pools[kind].values())) == rows
        train.update(map(bytes, less.store.raw(less.pools[kind]["train"]) + 0))
        test.update(map(bytes, less.store.raw(less.pools[kind]["test"]) + 0))
        # The benign vectors stay distinct, so none has a reason to move.
        assert less.lock.plan.pools["Benign"].test.tolist() == whole["Benign"].test.tolist()
    assert train and test and not train & test


def dated(frame):
    start = datetime(2024, 3, 1)
    times = [start + timedelta(minutes=7 * (row // 3)) for row in range(len(frame))]
    return frame.with_columns(timestamp=pl.Series(times).dt.strftime("%Y-%m-%d %H:%M:%S"))


def test_a_task_for_each_day_keeps_every_row_and_the_class_ratio():
    frame = dated(blobs())
    dataset(frame)
    scenario = frozen('generator = "groups"\nsettings.by = "day"').draw(0)
    days = frame.group_by(pl.col("timestamp").str.head(10), maintain_order=True)
    expected = days.agg(pl.len(), (pl.col("kind") != "normal").sum()).rows()
    assert expected == [
        (name, len(a.y) + len(b.y), a.y.sum() + b.y.sum())
        for name, a, b in zip(scenario.info.tasks, scenario.train, scenario.test, strict=True)
    ]


def test_a_timeline_tests_on_later_rows_and_names_tasks_with_few_attacks():
    frame = dated(blobs())
    quiet = pl.int_range(pl.len()) > 1200
    dataset(frame.with_columns(kind=pl.when(quiet).then(pl.lit("normal")).otherwise("kind")))
    plan = frozen('generator = "timeline"\nsettings.tasks = 4').lock.plan
    times = frame["timestamp"].to_numpy()
    spans = [times[rows] for pool in plan.pools.values() for rows in (pool.train, pool.test)]
    assert all(a.max() < b.min() for a, b in itertools.pairwise(spans))
    assert sum(map(len, spans)) == len(frame)
    assert [note[:6] for note in plan.notes if "too few to measure" in note] == ["Task 4"]


def test_a_timeline_needs_times():
    dataset(blobs())
    with pytest.raises(cybercl.UserError, match="needs the time of every row"):
        frozen('generator = "timeline"')


def test_a_warm_up_that_ends_in_another_zone_ends_at_that_moment():
    frame = blobs()
    hours = [datetime(2024, 1, 1) + timedelta(hours=row % 8) for row in range(len(frame))]
    dataset(frame.with_columns(time=pl.Series(hours)))
    scenario = frozen(
        'generator = "periods"\n[protocol]\nname = "stream"\n[settings]\nlength = "1h"\n'
        "warm_up = 2024-01-01T05:00:00+02:00\nattack_share = 0.045"
    )
    assert scenario.info.tasks[1] == "2024-01-01 03:00"
    assert "at most 4.5% of rows" in scenario.lock.plan.notes[0]


def test_an_attack_whose_name_ends_like_benign_gets_an_attacks_rows():
    dataset(blobs(), rename={"scan": "NotBenign"})
    scenario = frozen(
        'generator = "distinct"\n[settings]\nbenign_rows = 20\nattack_rows = 6\n'
        'tasks = [{ attacks = ["NotBenign"] }]'
    )
    assert scenario.lock.plan.tasks[0].train == {"Benign": 20, "NotBenign": 6}


def test_a_stream_is_drafted_and_frozen_without_scikit_learn():
    code = "import sys, cybercl_generators.drafts; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
