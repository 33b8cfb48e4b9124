import contextlib
import gzip
import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import cybercl
from cybercl.data import lines
from cybercl.data.cards import cards
from cybercl.data.datasets import open_dataset, present
from cybercl.data.feature_view import FeatureView

GOOD = "x,label\n" + "1,normal\n3,scan\n2,scan\n5,normal\n" * 50


@pytest.fixture
def good():
    Path("good.csv").write_text(GOOD)
    return Path("good.csv")


def test_a_name_is_replaced_only_on_request(cli, good, snapshot):
    cli("data", "import", "mine", good)
    was = snapshot()
    Path("more.csv").write_text(GOOD + "7,scan\n")
    assert "--replace" in cli("data", "import", "mine", "more.csv", status=2).stderr
    assert snapshot() == was
    cli("data", "import", "mine", "more.csv", "--replace")
    assert open_dataset("mine").labels == {"scan": 101, "Benign": 100}
    assert len(snapshot()) == 2


@pytest.mark.parametrize("name", ["cic-demo", "cic-ids2018-sample", "../up", ""])
def test_some_names_are_not_for_ones_own_files(cli, good, snapshot, name):
    cli("data", "import", name, good, "--replace", status=2)
    assert not snapshot()


def test_a_failed_import_leaves_the_store_as_it_was(cli, good, snapshot, monkeypatch, home):
    cli("data", "import", "mine", good)
    was = snapshot()
    monkeypatch.setattr(lines, "BLOCK", 200)
    Path("late.csv").write_text(GOOD + "oops,scan\n")
    told = cli("data", "import", "mine", good, "late.csv", "--replace", status=2).stderr
    assert "late.csv, line 202, column 'x': 'oops'" in told
    assert snapshot() == was and not list((home / "staging").glob("*.tmp"))


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_an_interrupted_import_leaves_the_store_as_it_was(cli, good, snapshot, how):
    cli("data", "import", "mine", good)
    was = snapshot()
    script = f"""
import os, signal, time
from cybercl.cli.main import main
from cybercl.data import lines
from cybercl_readers.plain_table import PlainTable

def clean(self, batch):
    if batch.rows["@line"][0] > 50 and not lines.__dict__.get("sent"):
        lines.sent = True
        os.kill(os.getpid(), signal.{how})
    time.sleep(0.02)

signal.signal(signal.SIGINT, signal.default_int_handler)
lines.BLOCK, PlainTable.clean = 100, clean
main()
"""
    Path("other.csv").write_text(GOOD + "7,scan\n")
    words = ["data", "import", "mine", "other.csv", "--replace"]
    done = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True)
    assert done.returncode == (130 if how == "SIGINT" else -signal.SIGKILL), done.stderr
    assert "Traceback" not in done.stderr and snapshot() == was
    cli(*words)


def test_a_parts_id_follows_its_content_and_settings(good):
    def part(path, **settings):
        return cybercl.import_data("mine", path, replace=True, **settings).parts[0]

    Path("good.csv.gz").write_bytes(gzip.compress(GOOD.encode()))
    plain = part(good)
    assert plain == part("good.csv.gz")
    assert plain.sha256 == hashlib.sha256(good.read_bytes()).hexdigest()
    assert plain.id != part(good, benign="scan").id
    good.write_text(GOOD.replace("5", "6"))
    assert plain.id != part(good).id


def test_files_of_one_name_in_two_folders():
    for day in ("mon", "tue"):
        Path(day).mkdir()
        Path(day, "flows.csv").write_text(f"{GOOD}7,{day}\n")
    dataset = cybercl.import_data("mine", ["tue/flows.csv", "mon/flows.csv"])
    assert [part.file for part in dataset.parts] == ["tue/flows.csv", "mon/flows.csv"]


def test_a_newer_store_is_left_alone(cli, good, home, snapshot):
    cli("data", "import", "mine", good)
    manifest = home / "datasets" / "mine" / "dataset.json"
    manifest.write_text(manifest.read_text().replace('"format": 2', '"format": 3'))
    assert "newer cybercl" in cli("data", "show", "mine", status=2).stderr
    assert "cic-demo" in cli("data", "list").stdout
    was = snapshot()
    assert "newer cybercl" in cli("data", "import", "mine", good, "--replace", status=2).stderr
    assert snapshot() == was


def test_an_import_leaves_the_users_own_files_alone(cli, good, home):
    theirs = [home / f"{place}/ours/{n}.parquet" for place in ("datasets", "staging") for n in "ab"]
    for path in theirs:
        path.parent.mkdir(parents=True, exist_ok=True)
        pl.read_csv(good).write_parquet(path)
    content = theirs[0].read_bytes()
    cli("data", "import", "ours", theirs[0])
    cli("data", "import", "ours", good, "--replace")
    assert [path.read_bytes() for path in theirs] == [content] * 4
    assert len(list(theirs[0].parent.glob("*.parquet"))) == 3


@pytest.mark.parametrize("name", ["ours", "ctu-13"])
def test_a_manifest_that_is_not_cybercls_is_not_replaced(cli, good, home, name):
    (theirs := home / "datasets" / name / "dataset.json").parent.mkdir(parents=True)
    theirs.write_text('{"notes": "mine"}')
    words = (
        ["import", name, good, "--replace"] if name == "ours" else ["fetch", name, "--from", "."]
    )
    assert "left alone" in cli("data", *words, status=2).stderr
    assert theirs.read_text() == '{"notes": "mine"}'


def zero(path, at):
    content = path.read_bytes()
    at = int(at * len(content))
    path.write_bytes(content[:at] + bytes(64) + content[at + 64 :])


def as_format_1(home, name):
    manifest = home / "datasets" / name / "dataset.json"
    content = json.loads(manifest.read_text()) | {"format": 1}
    for part in content["parts"]:
        del part["checksum"]
    manifest.write_text(json.dumps(content))
    return open_dataset(name)


@pytest.mark.parametrize("old", [False, True])
def test_zeroed_bytes_in_a_part_are_found(cli, home, old):
    noise = np.random.default_rng(0).random(2000)
    pl.DataFrame({"x": noise, "label": ["normal", "scan"] * 1000}).write_csv("noise.csv")
    dataset = cybercl.import_data("mine", "noise.csv")
    dataset = as_format_1(home, "mine") if old else dataset
    zero(dataset.path(dataset.parts[0]), 0.5)
    assert "damaged" in cli("scenario", "new", "s", "--data", "mine", status=2).stderr


def test_a_format_1_part_that_was_damaged_before_its_first_use(home, real_data):
    name = "cic-ids2018-sample"
    made = cybercl.fetch_data(name, files=["SQL_Injection.csv"], folder=real_data)
    path, dataset = made.path(made.parts[0]), as_format_1(home, name)
    sound = path.read_bytes()
    for at in np.linspace(0.05, 0.6, 30):
        zero(path, at)
        with contextlib.suppress(cybercl.UserError):  # What passes has lost no feature.
            features = pl.col(pl.Float32)
            rows = pl.read_parquet(dataset.path(dataset.parts[0])).select(features)
            assert rows.equals(pl.read_parquet(sound).select(features))
        path.write_bytes(sound)
        shutil.rmtree(home / "cache", ignore_errors=True)
    assert dataset.path(dataset.parts[0]) == path


def test_the_demos_need_no_store_that_can_be_written(home):
    dataset = open_dataset("ctu-demo")
    home.write_text("Not a folder, so that not even root can write below it.")
    groups = pl.concat(FeatureView(dataset, dataset.parts).frames).collect()
    home.unlink()
    assert groups.equals(pl.concat(FeatureView(dataset, dataset.parts).frames).collect())


def test_the_demos_are_there_from_the_start_and_open_without_heavy_imports(cli, home):
    assert present() == ["cic-demo", "ctu-demo"]
    listed = json.loads(cli("data", "list", "--json").stdout)
    assert [e["name"] for e in listed if e["synthetic"]] == present()
    for dataset in map(open_dataset, present()):
        assert sum(dataset.path(part).stat().st_size for part in dataset.parts) < 5e6
        assert [f.labels for f in cards()[dataset.name].files] == [p.labels for p in dataset.parts]
    code = (
        "import sys; from cybercl.data.datasets import open_dataset; open_dataset('cic-demo');"
        "sys.exit(bool({'polars', 'numpy'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
    assert not home.exists()


def test_an_absent_dataset_says_how_to_get_it():
    with pytest.raises(cybercl.UserError, match="cybercl data fetch ctu-13"):
        open_dataset("ctu-13")
    with pytest.raises(cybercl.UserError, match="cybercl data import cic-ids2018-infiltration"):
        open_dataset("cic-ids2018-infiltration")


def test_cards_add_up_to_the_published_totals():
    def rows(name):
        return sum(sum(file.labels.values()) for file in cards()[name].files)

    assert (rows("cic-ids2018"), rows("cic-ids2018-sample")) == (16_232_943, 53_877)
    assert (len(cards()["ctu-13"].files), rows("ctu-13")) == (13, 19_976_700)


def test_a_stored_dataset_of_format_2_keeps_opening(home):
    shutil.copytree(Path(__file__).parents[1] / "formats" / "2" / "home", home)
    dataset = open_dataset("bits")
    rows = FeatureView(dataset, dataset.parts).frames[0].collect().drop("@time").rows()
    assert rows == [(1, 0, 0, "adware"), (0, 1, 0, "Benign"), (0, 0, 1, "Benign")]
