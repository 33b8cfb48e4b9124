import json

import pytest

import cybercl
from cybercl import registry
from cybercl.parameters import keywords
from made import BRIEFLY


def spec(name, **declared):
    return cybercl.StrategySpec(name, f"authoring.flawed:{name}", **declared)


@pytest.fixture
def install(monkeypatch):
    def offer(each):
        monkeypatch.setattr(registry, "offers", lambda: [registry.Offer(each, None)])

    return offer


BROKEN = [
    (spec("Logits"), "valid-probabilities", "probabilit"),
    (spec("Sound", multiclass=True), "valid-probabilities", "4"),
    (spec("Unseeded"), "same-seed", "different predictions"),
    (spec("SharesState"), "same-seed", "different predictions"),
    (spec("ScalesInPlace"), "inputs-unchanged", "changed task.x"),
    (spec("ClipsTestRows"), "inputs-unchanged", "predict changed x"),
    (spec("NeedsWritable"), "inputs-unchanged", "destination is read-only"),
    (spec("HoardsTestRows"), "predict-changes-no-state", "state was different"),
    (spec("LearnsFromFirstTestRows"), "predict-changes-no-state", "ended differently"),
    (spec("CentresTheBatch"), "batch-independent", "another batch"),
    (spec("NeedsBothClasses"), "one-class-tasks", "ValueError"),
    (spec("NeedsFiveRows"), "tiny-tasks", "IndexError"),
    (spec("Unpicklable"), "rows-kept", "cannot be pickled"),
    (spec("Sound", stored_rows="buffer"), "rows-kept", "whole-numbered parameter"),
    (spec("KeepsSome"), "rows-kept", "holds 100 training rows, and declares 0"),
    (spec("KeepsOneMore", stored_rows="memory"), "rows-kept", "holds 101 .* declares 100"),
    (spec("KeepsLists", stored_rows=9), "rows-kept", "holds 10 training rows"),
    (spec("KeepsAllQuantised"), "rows-kept", "grows by 32 bytes"),
    (spec("KeepsAllQuantised", stored_rows="task"), "rows-kept", "grows by 32 bytes"),
    (spec("KeepsWhatItSees"), "rows-kept", "holds 50 training rows"),
    (spec("ChoosesTen"), "valid-choices", "10 positions, and the budget is 1"),
    (spec("Sound", labels=False), "tiny-tasks", "TypeError"),
    (spec("DropsItsModel"), "restores-from-pickle", "Restored from its pickle"),
    (spec("FailsUnderALimit"), "max-state", "ZeroDivisionError"),
]


@pytest.mark.parametrize(("strategy", "check", "fault"), BROKEN)
def test_each_flaw_fails_its_check_with_the_remedy(strategy, check, fault):
    with pytest.raises(cybercl.RunError, match=fault) as failure:
        cybercl.check_strategy(strategy, check)
    assert cybercl.CHECKS[check].mend in str(failure.value)


def test_every_check_has_a_strategy_that_breaks_it():
    assert {check for _, check, _ in BROKEN} == set(cybercl.CHECKS)


@pytest.mark.parametrize(
    "strategy",
    [
        spec("Sound"),
        spec("GloballyRandom"),
        spec("Chooses"),
        spec("Detector", labels=False),
        spec("KeepsSome", stored_rows="memory"),
        spec("KeepsLists", stored_rows=10),
        spec("KeepsLastTask", stored_rows="task"),
        spec("KeepsAllQuantised", stored_rows="all"),
    ],
)
def test_what_is_declared_passes(strategy):
    assert cybercl.check_strategy(strategy) is None


@pytest.mark.parametrize("strategy", registry.specs(cybercl.StrategySpec), ids=lambda s: s.name)
def test_every_built_in_passes(strategy):
    known = keywords(strategy.load())
    settings = {key: value for key, value in BRIEFLY.items() if key in known}
    assert cybercl.check_strategy(strategy, settings=settings) is None


def test_state_in_a_module_is_found_out(cli, install):
    install(spec("HidesInAModule"))
    assert "FAIL restores-from-pickle" in cli("plugin", "check", "HidesInAModule", status=1).stdout


def test_a_state_over_the_limit_is_remarked_on(cli, install):
    install(spec("Large"))
    assert "would not be ranked" in " ".join(cli("plugin", "check", "Large").stdout.split())


def test_the_command_shows_every_check_and_the_remedy(cli, install):
    install(spec("NeedsFiveRows"))
    shown = cli("plugin", "check", "NeedsFiveRows", status=1)
    assert "FAIL tiny-tasks" in shown.stdout
    assert "a single row" in shown.stdout
    assert "pass rows-kept" in shown.stdout
    assert "fails 1 of 11 checks" in shown.stderr


def test_json_stays_clean_when_the_strategy_prints(cli, install):
    install(spec("Chatty"))
    report = json.loads(cli("plugin", "check", "Chatty", "--json").stdout)
    assert report == [{"check": name, "passed": True} for name in cybercl.CHECKS]


def test_a_crash_is_reported_once_with_its_traceback_as_plain_text(cli, install):
    install(spec("RaisesEscapes"))
    shown = cli("plugin", "check", "RaisesEscapes", status=1).stdout
    assert "\x1b" not in shown
    assert shown.count("FAIL") == shown.count("Traceback") == 1
    assert shown.count("skip") == len(cybercl.CHECKS) - 1
    assert "[red]" in shown and "in keep" in shown and "sum to 1" not in shown


def test_settings_reach_the_checks(cli, install):
    install(spec("KeepsSome", stored_rows=100))
    cli("plugin", "check", "KeepsSome")
    assert (
        "holds 120" in cli("plugin", "check", "KeepsSome", "--set", "memory=120", status=1).stdout
    )


def test_typos_get_near_names(cli):
    assert "'trees'" in cli("plugin", "check", "tres", status=2).stderr
    with pytest.raises(cybercl.UserError, match="'same-seed'"):
        cybercl.check_strategy("constant", "same_seed")
