from pathlib import Path

import pytest

from cybercl import registry
from cybercl.results.boards import boards_of
from cybercl.results.standings import standings_of
from cybercl.scenarios.lock import Lock, find_locks, published_folders
from cybercl.scenarios.suites import find_suite
from made_up import result, scenario


@pytest.fixture(scope="module")
def core():
    """The shipped boards, by name."""
    return {
        name: Lock.read(find_locks(name, data, published_folders())[0]).scenario
        for name, data in find_suite("core").boards.items()
    }


def on_each(boards, name, score, **more):
    runs = [result(name, on=on, **{"size": 1} | more) for on in boards]
    for run in runs:
        run.scores[run.scenario.rank_by] = score
    return runs


def test_the_overall_table_has_those_with_every_board_that_they_could_enter(core):
    binary = [on for name, on in core.items() if name != "android-families"]
    runs = on_each(core.values(), "replay", 0.6) + on_each(core.values(), "ewc", 0.6)
    runs += on_each(binary, "stump", 0.1)  # It cannot name families.
    runs += on_each(binary, "analytic", 0.9)  # It can, and has skipped that board.
    runs += on_each(core.values(), "trees", 0.9, size=10**9)
    runs += on_each([core["networks-4"].in_orders(1)], "stump", 1, order=1)
    runs += on_each([scenario("elsewhere")], "stump", 1)
    table = standings_of(boards_of(runs))[0]
    assert table.suite.name == "core" and len(table.boards) == len(core)
    ranks = [(each.label, each.mean_rank) for each in table.entries]
    assert ranks == [("ewc", 1.5), ("replay", 1.5), ("stump", 3)]
    lacks = {each.label: each.lacks for each in table.left_out}
    assert lacks["analytic"] == ["android-families"] and "networks-4" in lacks["trees"]


def test_a_superseded_board_does_not_count(core):
    stale = [on.model_copy(update={"fingerprint": "0" * 64}) for on in core.values()]
    runs = on_each(stale, "ewc", 0.9, finished=2) + on_each(core.values(), "replay", 0.1)
    assert [each.label for each in standings_of(boards_of(runs))[0].entries] == ["replay"]


def test_other_code_on_each_board_is_not_one_entry(core):
    runs = []
    for name, on in core.items():
        runs += on_each([on], "mine", 0.9, package="mine", source_hash=name)
    assert standings_of(boards_of(runs))[0].entries == []


def test_a_plugins_suite_has_its_table(tmp_path, monkeypatch):
    Path("suites").mkdir()
    Path("suites", "ours.toml").write_text('[boards]\none = "flows"\ntwo = "flows"\n')
    monkeypatch.setattr(registry, "benchmark_folders", lambda: [tmp_path])
    one, two = scenario("one"), scenario("two")
    runs = on_each([one, two], "a", 0.5) + on_each([one], "b", 0.9) + on_each([two], "b", 0.1)
    [table] = standings_of(boards_of(runs + on_each([one], "easy", 1)))
    assert [each.ranks for each in table.entries] == [{"one": 2, "two": 1}, {"one": 1, "two": 2}]
