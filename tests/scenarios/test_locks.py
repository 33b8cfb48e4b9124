"""What a lock pins down, and what freezing must not lose."""

import json
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import cybercl
from made import BY_LABEL, blobs, dataset, positions, recipe


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda lock: lock["scenario"]["tasks"].pop(), "not the tasks of its plan"),
        (lambda lock: lock["task_sizes"].pop(), "a number for each task"),
        (lambda lock: lock.update(task_sizes=[10**6] * 2), "task_sizes does not follow"),
        (lambda lock: lock["scenario"].update(max_state=10**9), "those of its recipe"),
        (lambda lock: lock["scenario"].update(tuning_periods=1), "tuning_periods does not"),
        (lambda lock: lock.update(zoom={"a": [0, 0]}), "fingerprint"),
    ],
)
def test_an_edited_lock_is_refused_even_where_runs_are_stored(cli, edit, message):
    dataset(blobs())
    words = "run", "--strategy", "constant", "--seeds", 1, "--scenario", recipe(BY_LABEL)
    cli(*words)
    path = Path("mine.ours.lock.json")
    lock = json.loads(path.read_text())
    edit(lock)
    path.write_text(json.dumps(lock))
    assert message in cli(*words, status=2).stderr


@pytest.mark.parametrize(
    ("text", "message"), [('{"format": 99}', "newer cybercl"), ("my notes", "left alone")]
)
def test_replace_overwrites_only_a_lock_that_it_can_read(cli, text, message):
    dataset(blobs())
    path = Path("mine.ours.lock.json")
    path.write_text(text)
    assert message in cli("scenario", "freeze", recipe(BY_LABEL), "--replace", status=2).stderr
    assert path.read_text() == text


@pytest.mark.parametrize(("origin", "step"), [(0, 1e-6), (0, 1e-12), (1, 1e-6), (3e8, 300)])
def test_small_differences_survive_freezing(origin, step):
    rng = np.random.default_rng(0)
    attack = np.arange(600) % 3 == 0
    columns = {"gap": origin + step * (rng.uniform(1, 1.8, 600) + 2 * attack)}
    columns |= {"size": rng.uniform(40, 1500, 600), "kind": np.where(attack, "scan", "normal")}
    dataset(pl.DataFrame(columns))
    table = cybercl.run("stump", recipe(BY_LABEL), seeds=1).set_index("strategy")
    assert table.loc["stump", "mcc"] > 0.95


@pytest.mark.parametrize("timed", [True, False])
def test_files_become_tasks_in_time_order_or_else_as_given(timed):
    days = {"wednesday.csv": 6, "monday.csv": 4, "friday.csv": 8}
    for name, day in days.items():
        frame = blobs(seed=day)
        (frame.with_columns(time=datetime(2024, 3, day, 9)) if timed else frame).write_csv(name)
    cybercl.import_data("ours", list(days), label="kind", benign="normal")
    tasks = cybercl.load_scenario(recipe('generator = "groups"')).info.tasks
    assert tasks == (sorted(days, key=days.get) if timed else list(days))


def test_windows_without_a_verified_mark_still_give_time_weighted_scores(monkeypatch):
    from cybercl.scenarios.source import Source

    def column(self, name):
        return np.arange(len(self)) // 100 + 1 if name == "@window" else None

    dataset(blobs())
    monkeypatch.setattr(Source, "column", column)
    assert cybercl.run("stump", recipe(BY_LABEL), seeds=1)["tw_f1"].max() > 0.9


def test_all_20_hard_trains_on_the_rows_of_all_20_without_the_host_columns():
    plain, hard = map(cybercl.load_scenario, ["all-20", "all-20-hard"])
    for ours, theirs in zip(positions(hard, "train"), positions(plain, "train"), strict=True):
        assert (hard.store.rows[ours] == plain.store.rows[theirs]).all()
    assert set(hard.store.rows) <= set(plain.store.rows)
    assert len(hard.features) == 73 and "Init Fwd Win Byts" not in hard.features


def test_distinct_takes_each_vector_once():
    frame = blobs()
    dataset(pl.concat([frame, *[frame.head(20)] * 50]))
    text = (
        'generator = "distinct"\nsettings.tasks = [{ attacks = ["scan"] }, { attacks = ["flood"] }]'
    )
    tasks = cybercl.load_scenario(recipe(text + "\nsettings.benign_rows = 100"))
    rows = [bytes(row) for task in tasks.train + tasks.test for row in task.x]
    assert len(rows) == len(set(rows)) == 2 * (100 + 50) + 450 + 300
    protocol = '\nsettings.periods = 3\nprotocol.name = "stream"'
    stream = cybercl.load_scenario(recipe(text + protocol, "flow"))
    assert [len(task.y) for task in stream.test] == [450] * 3 + [400] * 3
