"""Sweeps, saved predictions, suites and debugging."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics

import cybercl
from cybercl.parameters import parse_sweep
from made import BY_LABEL, CYBERCL, blobs, dataset, install, recipe

pytestmark = pytest.mark.usefixtures("tiny")

RUN = ("run", "--scenario", "tiny", "--seeds", 1)


def test_set_reads_one_value_or_several():
    words = ["a=50,200", "b=[1,2]", 'c="x,y"', "d=x,y", "e=[1],[2]", "f=", "g=1e-3,true"]
    assert list(parse_sweep(words).values()) == [
        [50, 200],
        [[1, 2]],
        ["x,y"],
        ["x", "y"],
        [[1], [2]],
        [""],
        [0.001, True],
    ]


def test_a_sweep_runs_each_combination_once_for_each_strategy_that_has_the_keys(cli):
    sweep = "--set", "memory=50,200", "--set", "trees=2,3", "--json"
    rows = json.loads(cli(*RUN, "--strategy", "trees,stump", *sweep).stdout)
    grid = [(r["parameters"]["memory"], r["parameters"]["trees"]) for r in rows if r["stored_rows"]]
    assert sorted(grid) == [(50, 2), (50, 3), (200, 2), (200, 3)] and len(rows) == 6
    assert len(cybercl.run("stump", "tiny", seeds=1, sweep={"bins": [8, 16]})) == 3


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((*RUN, "--set", "bins=8", "--set", "bins=9"), "'bins' twice"),
        ((*RUN, "--strategy", "stump", "--set", "choose=best"), "least-confident"),
        (("tune", "--set", "bins=8,9"), "only `cybercl run` takes several"),
        (("tune", "--seeds", 100_000), "seeds from 1 to 1,000"),
        (("run", "--suite", "cor"), "Did you mean 'core'"),
        (
            ("run", "--suite", "core"),
            "Get it: cybercl data fetch netflow-v2-sample android-apigraph cic-ids2017-sample\n",
        ),
    ],
)
def test_a_mistake_is_refused_at_once(cli, words, message):
    assert message in cli(*words, status=2).stderr


def test_a_plugin_brings_a_suite(toys):
    hook = """
    from pathlib import Path
    @cybercl.hookimpl
    def cybercl_benchmarks():
        yield Path(__file__).parent
    """
    suites = install(toys.folder, "lab", hook) / "suites"
    suites.mkdir()
    (suites / "quick.toml").write_text('[boards]\ntiny = "cic-demo"\ninfil-8 = "cic-demo"')
    done = toys("run", "--suite", "quick", "--strategy", "steady", "--seeds", 1, "--json")
    assert {row["scenario"] for row in json.loads(done.stdout)} == {"tiny", "infil-8"}


def test_predictions_give_the_boards_score_and_lead_back_to_the_source_rows():
    frame = blobs(centres=1).with_columns(d=np.random.default_rng(0).normal(size=1650))
    dataset(frame)
    path = recipe(BY_LABEL)
    table = cybercl.run("stump", path, seeds=1).set_index("strategy")
    with pytest.raises(cybercl.UserError, match="--predictions"):
        cybercl.load_predictions("stump", path)
    cybercl.run("stump", path, seeds=1, predictions=True)
    found = cybercl.load_predictions("stump", path)
    each = [metrics.matthews_corrcoef(g.label, g.score > 0.5) for _, g in found.groupby("task")]
    assert np.mean(each) == pytest.approx(table.loc["stump", "mcc"])
    kinds = frame["kind"].replace("normal", "Benign").to_numpy()
    assert (kinds[found.source_row] == found.attack_type).all()

    worst = cybercl.worst_mistakes("stump", path, 3)
    assert list(worst.mistake) == ["false alarm"] * 3 + ["miss"] * 3
    assert worst.score[0] == found.score[found.label == 0].max()
    np.testing.assert_allclose(worst["b"], frame["b"].to_numpy()[worst.source_row], rtol=1e-6)


def test_a_failed_run_keeps_its_whole_traceback_even_from_predict():
    def deep():
        raise KeyError("lost")

    class Crashes:
        def __init__(self, setup):
            pass

        def learn(self, task):
            pass

        def predict(self, x, task):
            deep()

    with pytest.raises(cybercl.RunError, match=r"KeyError.*in deep\)\n  The whole traceback is in"):
        cybercl.run(Crashes, "tiny", seeds=1)
    [kept] = Path("results").rglob("seed-0.failed-*.txt")
    assert ", in predict\n" in kept.read_text() and ", in deep\n" in kept.read_text()


def test_debug_stops_at_a_breakpoint_in_the_commands_own_process(toys):
    code = toys.package / "code.py"
    stop = "        if not os.path.exists('stopped'): open('stopped', 'w'); breakpoint()\n"
    line = "        p = 0.5 + 0.5"
    code.write_text(code.read_text().replace(line, stop + line))
    command = [CYBERCL, *map(str, RUN), "--strategy", "steady", "--debug"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    process = subprocess.Popen(command, env=toys.env, text=True, **pipes)
    out, err = process.communicate("p ('pid', os.getpid())\nc\n", timeout=200)
    assert process.returncode == 0 and f"('pid', {process.pid})" in out + err, out + err


def test_the_version_is_that_of_the_citation(cli):
    citation = (Path(__file__).parents[2] / "CITATION.cff").read_text()
    assert f"\nversion: {cli('--version').stdout.removeprefix('cybercl ')}" in citation
