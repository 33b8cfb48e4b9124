"""The committed leaderboard, and the defaults that it rests on."""

import json
from pathlib import Path

import pytest

import cybercl
from cybercl import registry
from cybercl.parameters import keywords, resolve
from cybercl.running.parameter_file import ParameterFile
from cybercl.scenarios.suites import suites

ROOT = Path(__file__).parents[1]
BOARD = ROOT / "leaderboard"


def test_every_submission_passes_the_static_checks(cli):
    verdicts = json.loads(cli("verify", BOARD / "submissions", "--static", "--json").stdout)
    assert len(verdicts) == len(list(BOARD.glob("submissions/*/*.json"))) > 200
    assert {each["verdict"] for each in verdicts} == {"checked"}


def test_the_generated_table_is_current_and_the_folder_small(cli):
    cli("leaderboard", BOARD, "--check")
    assert "cannot be downloaded" in (BOARD / "README.md").read_text()
    assert sum(path.stat().st_size for path in BOARD.rglob("*")) < 10_000_000


def test_some_submissions_run_again(cli, stock):
    stock("cic-ids2018-sample", "cic-ids2018-infiltration", "ctu-13")
    # Steady ones. With another processor's rounding, replay on infil-8 can move by 0.03.
    chosen = ["dos-10*/replay", "all-20.*/analytic", "infil-8*/ewc", "botnet-2*/b-ella"]
    files = [next(BOARD.glob(f"submissions/{each}.json")) for each in chosen]
    verdicts = json.loads(cli("verify", *files, "--json").stdout)
    assert len(verdicts) == 4
    assert [each for each in verdicts if each["verdict"] not in ("exact", "consistent")] == []


def test_the_built_in_defaults_are_the_tuned_ones_and_no_held_out_row_was_tuned_on():
    searches = [ParameterFile.read(path) for path in BOARD.glob("tuned*.json")]
    tuned = {name: found for search in searches for name, found in search.strategies.items()}
    assert len({found.trials for found in tuned.values()}) == 1
    for spec in registry.specs(cybercl.StrategySpec):
        if spec.name in ("constant", "lookup", "nearest", "linear-svm"):
            assert "Tune(" not in repr(keywords(spec.load())) and not spec.tuning_trials
        elif registry.release_of(spec)[0] == "cybercl":
            defaults = resolve(spec.load(), {}, spec.name)
            assert tuned[spec.name].parameters.items() <= defaults.items(), spec.name
            assert spec.tuning_trials == tuned[spec.name].trials
    boards = {title.split()[0] for search in searches for title in search.scenarios}
    held_out = {name for suite in suites().values() if suite.held_out for name in suite.boards}
    assert boards & held_out == {"android-50"}  # It has tuning months that are never scored.


def test_every_published_board_has_the_trivial_baselines():
    for folder in BOARD.glob("submissions/*"):
        assert {"constant", "lookup", "nearest"} <= {path.stem for path in folder.iterdir()}, folder


def test_the_readmes_table_is_the_leaderboards():
    def scores(page, skipped):
        rows = [line.split("|")[1:-1] for line in page.splitlines() if line.startswith("| ")]
        return {row[0].split(",")[0].strip("` "): row[skipped:] for row in rows}

    readme = scores((ROOT / "README.md").read_text().split("## ")[1].split("![")[0], 1)
    overall = scores((BOARD / "README.md").read_text().split("## ")[1], 2)
    names = list(readme)[1:]
    assert "kernel-memory" in names
    assert [readme[name] for name in names] == [overall[name] for name in names]


def test_the_never_updated_svm_is_within_a_point_of_chen_ding_and_wagners(stock):
    stock("android-apigraph")
    settings = {"calibrated": True, "update": False}
    table = cybercl.run("linear-svm", "android-50", set=settings, seeds=1).set_index("strategy")
    assert table.loc["linear-svm", "f1"] == pytest.approx(0.6890, abs=0.01)
