import json
import shutil
from pathlib import Path

import polars as pl
import pytest

import cybercl
from made import blobs, dataset, recipe

TASK = 'generator = "mixtures"\nsettings.tasks = [{ attacks = { scan = 0.3 } }]\n'


@pytest.mark.parametrize("shift", ["x", "y", "xy", "attacks"])
def test_a_new_recipe_works_as_it_is_and_shifts_what_it_says(cli, shift):
    dataset(blobs({"normal": 900, 'sc"an\\ é': 450, "flood": 300}))
    assert (
        "#"
        in cli("scenario", "new", "ours-4", "--data", "ours", "--shift", shift, "--tasks", 4).stdout
    )
    tasks = json.loads(cli("scenario", "show", "ours-4", "--json").stdout)["tasks"]
    assert len(tasks) == (2 if shift == "attacks" else 4)
    pools = {tuple(task["train"]["pools"]) for task in tasks}
    shares = {tuple(sorted(t.label)) for t in cybercl.load_scenario("ours-4").truth}
    assert (len(pools) > 1, len(shares) > 1) == (shift != "y", shift != "x")
    assert "--replace" in cli("scenario", "new", "ours-4", "--data", "ours", status=2).stderr


def test_attacks_with_few_vectors_get_a_task_each_and_a_reason(cli):
    dataset(blobs({"normal": 300, "scan": 9, "flood": 4, "once": 1}))
    text = cli("scenario", "new", "few", "--data", "ours").stdout
    assert "one task per attack" in text and '"once" is left out' in text
    assert cybercl.load_scenario("few").info.tasks == ["flood", "scan"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TASK + "drops = []", "Unknown key 'drops'. Did you mean 'drop'"),
        (TASK + "settings.train_row = 5", "Did you mean 'train_rows'"),
        (TASK + "settings.train_rows = -5", "train_rows: Input should be greater than 0"),
        (TASK + "settings.train_rows = 1_000_000_000", "the limit is 50,000,000"),
        (TASK + 'drop = ["e"]', "Choose from: a, b, c, d"),
        (TASK + 'files = ["our.csv"]', "Did you mean 'ours.csv'"),
        (TASK + 'rank_by = "mc"', "Did you mean 'mcc'"),
        (TASK + 'classes = "many"', "'binary' or 'types'"),
        (TASK + 'extends = "mine"', "extends itself"),
        (TASK + "[on.our]", "Did you mean 'ours'"),
        (TASK.replace("0.3", "1"), "nothing could be ranked"),
        (TASK + "oops", "not valid TOML"),
        (TASK.replace("scan", "scam"), "Did you mean 'scan'"),
        (TASK.replace("attacks", "attack"), "Did you mean 'attacks'"),
        (TASK.replace("0.3", "0.7, flood = 0.7"), "add up to 1.4"),
        (TASK.replace("} }", "}, clusters.scan = { 9 = 1 } }"), "has clusters 1 to 3"),
        (TASK.replace("mixtures", "mixture"), "Did you mean 'mixtures'"),
        ('generator = "rotation"\nsettings = { tasks = 9, k.scan = 3 }', "ours has 3"),
    ],
)
def test_a_wrong_recipe_names_the_key_and_what_is_possible(cli, text, message):
    dataset(blobs())
    assert message in cli("scenario", "freeze", recipe(text), status=2).stderr
    assert not list(Path().glob("*.lock.json"))


def test_an_edited_recipe_never_runs_on_the_old_lock(cli):
    dataset(blobs())
    before = cybercl.load_scenario(recipe(TASK)).info.fingerprint
    assert cybercl.load_scenario(recipe(TASK + "# a remark")).info.fingerprint == before
    edited = recipe(TASK + "settings.train_rows = 100")
    for command in (["run", "--strategy", "stump", "--scenario"], ["scenario", "freeze"]):
        assert "edited after it was frozen" in cli(*command, edited, status=2).stderr
    cli("scenario", "freeze", edited, "--replace")
    after = cybercl.load_scenario(edited)
    assert len(after.train[0].y) == 100 and after.info.fingerprint != before


def test_a_published_scenario_is_never_frozen_anew(cli):
    assert "is published" in cli("scenario", "freeze", "dos-10", "--replace", status=2).stderr


def test_a_colleague_replays_the_lock_without_clustering(tmp_path, monkeypatch):
    dataset(blobs())
    path = recipe('generator = "rotation"\nsettings = { tasks = 3, k.scan = 3 }')
    ours = cybercl.load_scenario(path, seed=3)
    monkeypatch.setenv("CYBERCL_HOME", str(tmp_path / "theirs"))
    monkeypatch.delattr("cybercl_generators.rotation.rotation")
    cybercl.import_data(
        "ours", [shutil.copy("ours.csv", "renamed.csv")], label="kind", benign="normal"
    )
    theirs = cybercl.load_scenario(path, seed=3)
    assert all((a.x == b.x).all() for a, b in zip(ours.train, theirs.train, strict=True))


def test_changed_values_or_a_changed_plan_fail_the_fingerprint():
    dataset(blobs())
    path, _ = cybercl.freeze_scenario(recipe(TASK))
    text = path.read_text()
    path.write_text(text.replace('"scan": 600', '"scan": 601'))
    with pytest.raises(cybercl.UserError, match="fingerprint"):
        cybercl.load_scenario("mine.toml")
    path.write_text(text)
    dataset(blobs().with_columns(pl.col("a") + 0.5), replace=True)
    with pytest.raises(cybercl.UserError, match="fingerprint"):
        cybercl.load_scenario("mine.toml")


def test_a_generator_that_leaks_is_refused(monkeypatch):
    def leaky(source, *, tasks):
        takes = {"all": 10}
        pools = {"all": cybercl.Pool(train=range(100), test=range(95, 200))}
        return cybercl.Plan(
            tasks=[cybercl.TaskPlan(name="t", train=takes, test=takes)], pools=pools
        )

    dataset(blobs())
    monkeypatch.setattr("cybercl_generators.mixtures.mixtures", leaky)
    with pytest.raises(cybercl.UserError, match="5 feature vectors on both sides"):
        cybercl.load_scenario(recipe(TASK))


def test_three_commands_on_can_frames(cli, real_data):
    files = sorted((real_data / "ciciov2024").glob("*.gz"))
    cli("data", "import", "iov", *files, "--label", "specific_class", "--benign", "benign")
    assert "one task per attack" in cli("scenario", "new", "iov-5", "--data", "iov").stdout
    run = ["run", "--strategy", "b-ella", "--scenario", "iov-5", "--seeds", 1, "--json"]
    assert {row["strategy"] for row in json.loads(cli(*run).stdout)} == {"b-ella", "constant"}
    scenario = cybercl.load_scenario("iov-5")
    assert len(scenario.train) == 5 and len(scenario.features) == 9


@pytest.mark.parametrize("shift", ["x", "xy"])
def test_a_draft_makes_no_task_of_outliers(cli, shift):
    far = pl.DataFrame({"a": [1e4 + n for n in range(6)], "b": 0.0, "c": 0.0, "d": 30.0})
    dataset(pl.concat([blobs({"normal": 600, "scan": 450}), far.with_columns(kind=pl.lit("scan"))]))
    cli("scenario", "new", "tails", "--data", "ours", "--shift", shift, "--tasks", 3)
    tasks = cybercl.load_scenario("tails").train
    assert len(tasks) == 3
    assert min(len(set(map(bytes, task.x[task.y > 0]))) for task in tasks) >= 15


def test_files_added_after_freezing_are_named(cli):
    dataset(blobs())
    cli("scenario", "freeze", path := recipe(TASK))
    blobs(seed=1).write_csv("more.csv")
    cybercl.import_data("ours", ["ours.csv", "more.csv"], label="kind", replace=True)
    assert "before ours had more.csv" in cli("scenario", "show", path).stderr
