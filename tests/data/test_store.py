import gzip
import hashlib
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import cybercl
from cybercl.data import lines
from cybercl.data.cards import cards
from cybercl.data.store import open_dataset, present
from cybercl.data.views import view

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
    assert snapshot() == was and not (home / "staging" / "mine").exists()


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
        Path(day, "flows.csv").write_text(GOOD)
    dataset = cybercl.import_data("mine", ["tue/flows.csv", "mon/flows.csv"])
    assert [part.file for part in dataset.parts] == ["tue/flows.csv", "mon/flows.csv"]


def test_a_newer_store_is_left_alone(cli, good, home):
    cli("data", "import", "mine", good)
    manifest = home / "datasets" / "mine" / "dataset.json"
    manifest.write_text(manifest.read_text().replace('"format": 2', '"format": 3'))
    assert "newer cybercl" in cli("data", "show", "mine", status=2).stderr
    assert "cic-demo" in cli("data", "list").stdout


def test_the_demos_are_there_from_the_start_and_open_without_heavy_imports(cli, home):
    assert present() == ["cic-demo", "ctu-demo"]
    listed = json.loads(cli("data", "list", "--json").stdout)
    assert [e["name"] for e in listed if e["synthetic"]] == present()
    for dataset in map(open_dataset, present()):
        assert sum(dataset.path(part).stat().st_size for part in dataset.parts) < 5e6
        assert [f.labels for f in cards()[dataset.name].files] == [p.labels for p in dataset.parts]
    code = (
        "import sys; from cybercl.data.store import open_dataset; open_dataset('cic-demo');"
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


@pytest.mark.usefixtures("real_store")
def test_no_demo_row_is_a_real_flow():
    def vectors(name):
        dataset = open_dataset(name)
        seen = view(dataset, dataset.parts)
        return {
            row for frame in seen.frames for row in frame.select(seen.features).collect().rows()
        }

    demo, real = (
        vectors("cic-demo"),
        vectors("cic-ids2018-sample") | vectors("cic-ids2018-infiltration"),
    )
    assert len(demo) > 10_000 and len(real) > 10_000 and not demo & real
