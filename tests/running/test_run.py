import inspect
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import cybercl
from made import install, scores

pytestmark = pytest.mark.usefixtures("tiny")

RUN = ("run", "--scenario", "tiny", "--seeds", 2)


def test_json_is_the_only_output_and_jobs_do_not_change_the_numbers(toys):
    rows = json.loads(toys.program(*RUN, "--strategy", "steady", "--jobs", 1, "--json").stdout)
    toys(*RUN, "--strategy", "steady", "--jobs", 3, "--out", "again")
    assert scores() == scores("again")
    assert scores()["steady", 0] != scores()["steady", 1]
    row = next(row for row in rows if row["strategy"] == "steady")
    assert (row["scenario"], row["data"], row["seeds"]) == ("tiny", "cic-demo", 2)
    mcc = np.mean([scores()["steady", seed]["mcc"] for seed in (0, 1)])
    assert row["metrics"]["mcc"]["mean"] == pytest.approx(mcc, abs=1e-6)
    assert {row["strategy"] for row in rows} == {"steady", "constant"}


def test_runs_are_reused_until_parameters_or_code_change(toys):
    def fresh_runs(*words):
        before = len(toys.started())
        toys(*RUN, "--strategy", "steady", *words)
        return len(toys.started()) - before

    assert [fresh_runs(), fresh_runs(), fresh_runs("--seeds", 3)] == [2, 0, 1]
    assert [fresh_runs("--set=noise=1"), fresh_runs("--set=noise=2"), fresh_runs()] == [0, 2, 0]
    (toys.package / "more.py").write_text("# any file of the package counts")
    assert fresh_runs() == 2
    (toys.package / "more.py").write_text("import neighbour")
    for text in ("# one", "# two"):
        (toys.folder / "neighbour.py").write_text(text)
        assert fresh_runs() == 2


def test_a_cached_run_imports_nothing_heavy(cli):
    cli(*RUN, "--strategy", "stump")
    code = (
        "import atexit, sys; from cybercl.cli.main import main; "
        "atexit.register(lambda: print(*sys.modules)); main()"
    )
    for words, light in (((*RUN, "--strategy", "stump"), {"numpy"}), (("list",), set())):
        command = [sys.executable, "-c", code, *map(str, words)]
        loaded = set(subprocess.check_output(command, text=True).split())
        assert loaded & {"torch", "polars", "pandas", "sklearn", "matplotlib", "numpy"} == light


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--strategy", "ewk"], "Did you mean 'ewc'"),
        (["--strategy", "stump", "--scenario", "dos10"], "Did you mean 'dos-10'"),
        (["--strategy", "stump", "--data", "cic-ids2018"], "cybercl data fetch cic-ids2018"),
        (["--strategy", "stump", "--scenario", "botnet-13"], "data fetch ctu-13 --for botnet-13"),
        (["--strategy", "trees", "--set", "memry=5"], "Did you mean 'memory'"),
        (
            ["--strategy", "trees", "--set", "memory=lots"],
            "memory: Input should be a valid integer",
        ),
        (["--strategy", "stump", "--set", "memory"], "key=value"),
        (["--strategy", "stump", "--device", "gpu"], "Unknown device"),
        (["--strategy", "stump", "--params", "none.json"], "none.json: No such file"),
        (["--strategy", "stump", "--seeds", "0"], "seeds must be"),
        (["--strategy", "b-ella", "--scenario", "all-20-types"], "not told the task"),
        (["--strategy", "stump", "--scenario", "botnet-timeline", "--orders", "2"], "timeline"),
    ],
)
def test_a_mistake_gets_its_cause_and_fix(cli, words, message):
    assert message in cli(*RUN, *words, status=2).stderr
    assert not Path("results").exists()


def test_a_broken_plugin_is_skipped_and_a_contested_name_fails_only_when_used(toys):
    install(toys.folder, "broken", "raise ImportError('half installed')")
    rival = """
    @cybercl.hookimpl
    def cybercl_strategies():
        yield cybercl.StrategySpec('slow', 'a:B')
    """
    install(toys.folder, "rival", rival)
    assert "broken plugin 'broken'" in toys(*RUN, "--strategy", "steady").stderr
    assert "rival and toys both claim" in toys(*RUN, "--strategy", "slow", status=2).stderr


def test_python_takes_a_class_and_never_reuses_its_runs():
    for flag in (0, 1):

        class Fixed:
            def __init__(self, setup, *, unused: int = 0):
                pass

            def learn(self, task):
                pass

            def predict(self, x, task, flag=flag):
                return np.eye(2)[np.full(len(x), flag)]

        table = cybercl.run(Fixed, "tiny", seeds=1, set={"unused": 3}).set_index("strategy")
        assert table.loc["Fixed", "detection_rate"] == flag
        assert table.loc["Fixed", "accuracy"] == pytest.approx(0.3 if flag else 0.7)


def test_orders_get_a_board_of_their_own(cli):
    plain, ordered = (
        json.loads(cli(*RUN, "--strategy", "stump", "--json", *words).stdout)[0]
        for words in ([], ["--orders", 2])
    )
    assert plain["fingerprint"] != ordered["fingerprint"]
    assert len(list(Path("results").rglob("stump*/seed-*-order-*.json"))) == 4


@pytest.mark.parametrize("data", ["cic-demo", "cic-ids2018-sample"])
def test_naive_forgets_and_joint_does_not(data, stock):
    stock(data)
    # At one rate, since naive's own default forgets less by learning less.
    settings = {"lr": 0.002, "epochs": 2}
    table = cybercl.run("naive,joint", "all-20", data=data, seeds=1, set=settings)
    mcc = table.set_index("strategy")["mcc"]
    assert mcc["joint"] > 0.9
    assert mcc["joint"] - mcc["naive"] >= 0.5


def test_a_board_never_mixes_seeds_from_before_and_after_a_change(toys):
    hook = """
    @cybercl.hookimpl
    def cybercl_metrics():
        yield cybercl.MetricSpec("mine", "mine.code:mine")
    """
    for seeds, value in ((3, 0.1), (1, 0.95)):
        install(toys.folder, "mine", hook, f"def mine(outcome): return {value}")
        toys(*RUN, "--strategy", "steady", "--seeds", seeds)
    table = cybercl.leaderboard("results")
    assert (set(table["seeds"]), set(table["mine"])) == ({1}, {0.95})


def test_everyday_parameters_arrive_as_meant_and_errors_point_at_the_users_line():
    class Odd:
        def __init__(self, setup, flag=False, clip: float = np.inf, w: "Unknown" = None):  # noqa: F821
            self.flag = bool(flag and clip == np.inf and w.sum() == 3)

        def learn(self, task):
            np.concatenate([task.x[0]] * self.flag)

        def predict(self, x, task):
            return np.eye(2)[np.ones(len(x), int)]

    table = cybercl.run(Odd, "tiny", seeds=1, set={"flag": "True", "w": np.ones(3)})
    assert table.set_index("strategy").loc["Odd", "detection_rate"] == 1
    with pytest.raises(cybercl.RunError, match=r"ValueError.*, line \d+, in learn"):
        cybercl.run(Odd, "tiny", seeds=1, set={"flag": "False"})


def test_help_shows_the_call_with_its_options_and_its_frame():
    shown = inspect.signature(cybercl.run)
    assert shown.return_annotation == "pandas.DataFrame"
    assert list(shown.parameters)[:2] == ["strategy", "scenario"] and "set" in shown.parameters
