"""The committed leaderboard, and the defaults that it rests on."""

import json
from pathlib import Path

import pytest

import cybercl
from cybercl import registry
from cybercl.parameters import resolve
from cybercl.running.parameter_file import ParameterFile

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


@pytest.mark.usefixtures("real_store")
def test_some_submissions_run_again(cli):
    chosen = ["dos-10*/ewc", "all-20.*/analytic", "infil-8*/replay", "botnet-2*/b-ella"]
    files = [next(BOARD.glob(f"submissions/{each}.json")) for each in chosen]
    verdicts = json.loads(cli("verify", *files, "--json").stdout)
    assert [each["verdict"] in ("exact", "consistent") for each in verdicts] == [True] * 4


def test_the_built_in_defaults_are_the_tuned_ones():
    tuned = ParameterFile.read(BOARD / "tuned.json").strategies
    specs = [spec for spec in registry.specs(cybercl.StrategySpec) if not spec.baseline]
    assert len({found.trials for found in tuned.values()}) == 1
    for spec in (spec for spec in specs if registry.release_of(spec)[0] == "cybercl"):
        defaults = resolve(spec.load(), {}, spec.name)
        assert tuned[spec.name].parameters.items() <= defaults.items(), spec.name
        assert spec.tuning_trials == tuned[spec.name].trials
