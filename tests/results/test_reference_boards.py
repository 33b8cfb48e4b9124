"""One's own runs among the published entries."""

import json
import shutil
from pathlib import Path

import pytest

import cybercl
from made_up import results, save, scenario


@pytest.fixture
def published(finished, cli, monkeypatch):
    """stump and constant are published, and ./results has them and stl."""
    cli("submit", "--author", "A", "--strategy", "stump,constant", "--to", "published")
    cli("verify", "published", "--record", "--runs", "results")
    for module in ("submissions.reference", "api.leaderboard"):
        monkeypatch.setattr(f"cybercl.{module}.reference_folder", Path("published").absolute)


def test_own_runs_are_ranked_among_the_published(published, cli):
    on = cybercl.load_scenario("infil-8").info
    save(Path("mine"), results("mine", [0.99] * 5, on=on))
    save(Path("more"), results("more", [0.001] * 5, on=on) + results("far", [1], on=scenario()))
    rows = json.loads(cli("leaderboard", "mine", "more", "--reference", "--json").stdout)
    found = [(row["label"], row["rank"], row.get("verified")) for row in rows]
    assert found == [
        ("mine", 1, None),
        ("stump", 2, "exact"),
        ("more", 3, None),
        ("constant", 4, "exact"),
        ("far", 1, None),
    ]
    both = cybercl.leaderboard("results", "published", reference=True)
    assert sorted(both.label) == ["constant", "stl", "stump", "stump (yours)"]
    shutil.rmtree("results")
    assert list(cybercl.leaderboard(reference=True).label) == ["stump", "constant"]


def test_run_ends_with_the_place_and_reads_no_other_board(published, cli):
    other = Path("published", "submissions", "dos-10.cic-demo", "broken.json")
    other.parent.mkdir()
    other.write_text("{")
    done = cli("run", "--strategy", "stump", "--scenario", "infil-8", "--seeds", 5)
    assert "stump (yours) would be number 1 of 3 on the published infil-8" in done.stderr
    assert "Skipped" not in done.stderr and "distinct test attacks" in done.stdout
