"""A stored run is reused only while nothing that decides its numbers has changed."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import cybercl
from made import CYBERCL, install, scores

RUN = ("run", "--scenario", "tiny", "--seeds", 1, "--strategy", "steady")


def fresh_runs(toys, *words, by=None):
    before = len(toys.started())
    (by or toys)(*RUN, *words)
    return len(toys.started()) - before


def test_a_data_file_of_the_plugin_counts_and_fresh_always_runs(toys):
    assert [fresh_runs(toys), fresh_runs(toys), fresh_runs(toys, "--fresh")] == [1, 0, 1]
    (toys.package / "weights.bin").write_text("1")
    assert fresh_runs(toys) == 1
    (toys.package / "more.py").write_text('TABLE = "table.csv"')
    for text in "12":
        (toys.folder / "table.csv").write_text(text)
        assert fresh_runs(toys) == 1


def test_the_engines_code_counts_and_its_pages_do_not(toys):
    engine = Path("copy", "cybercl").absolute()
    toys.env["PYTHONPATH"] += os.pathsep + str(engine.parent)
    shutil.copytree(Path(cybercl.__file__).parent, engine)
    assert fresh_runs(toys, by=toys.program) == 1
    for name, runs in (("reports/__init__.py", 0), ("running/scoring.py", 1)):
        with (engine / name).open("a") as file:
            file.write("# edited\n")
        assert fresh_runs(toys, by=toys.program) == runs


def test_a_new_metric_makes_nobody_retrain(toys):
    toys(*RUN)
    hooks = """
    @cybercl.hookimpl
    def cybercl_metrics():
        yield cybercl.MetricSpec("hits", "mine.code:hits", reads="counts")
        yield cybercl.MetricSpec("top", "mine.code:top")
    """
    install(toys.folder, "mine", hooks, "def hits(c): return c.tp\ndef top(o): return 7")
    assert "before the metric top. --fresh" in toys(*RUN).stderr
    found = scores()["steady", 0]
    assert len(toys.started()) == 1 and "top" not in found
    assert found["hits"] == pytest.approx(30 * found["detection_rate"])
    assert fresh_runs(toys, "--fresh") == 1 and scores()["steady", 0]["top"] == 7


def test_an_edited_result_is_set_aside_and_not_overwritten(cli, tiny):
    words = "run", "--scenario", "tiny", "--seeds", 1, "--strategy", "constant"
    cli(*words)
    [path] = Path("results").rglob("seed-0.json")
    path.write_text("my notes")
    cli(*words)
    assert [each.read_text() for each in path.parent.glob("*.txt")] == ["my notes"]
    assert json.loads(path.read_text())["seed"] == 0


def test_two_searches_into_one_file_both_survive(tiny):
    words = [CYBERCL, "tune", "--scenario", "tiny", "--trials", "2", "--jobs", "1", "--strategy"]
    searches = [subprocess.Popen([*words, name]) for name in ("stump", "analytic")]
    assert [search.wait() for search in searches] == [0, 0]
    assert json.loads(Path("params.json").read_text())["strategies"].keys() == {"stump", "analytic"}


def test_a_store_that_cannot_be_written_does_not_stop_a_demo_run(cli, home, monkeypatch):
    home.write_text("Nothing can be made under a file, even by root.")
    monkeypatch.setenv("CYBERCL_HOME", str(home / "store"))
    cli("run", "--scenario", "infil-8,botnet-2", "--seeds", 1, "--strategy", "stump")
    assert len(list(Path("results").rglob("seed-0.json"))) == 4


@pytest.mark.parametrize("name", ["*.values", "*/label.npy", "*/entry.json"])
def test_a_damaged_cache_of_rows_is_made_again(home, name):
    before = cybercl.load_scenario("infil-8").train[0]
    [path] = home.glob(f"cache/rows/{name}")
    sound = path.read_bytes()
    path.write_bytes(sound[:128] + bytes(len(sound) - 128))
    after = cybercl.load_scenario("infil-8").train[0]
    assert (after.x == before.x).all()
    assert (after.y == before.y).all()
