import numpy as np
import pytest
from scipy import stats

import cybercl
from cybercl.reports import findings
from cybercl.reports.terminal import print_boards
from cybercl.results.boards import boards_of, read_results, rows_of
from cybercl.results.census import Census, census_path
from cybercl.results.statistics import holm
from made_up import result, results, save, scenario


def rows(found, rank_by=None):
    return {row["label"]: row for row in rows_of(boards_of(found, rank_by))}


def test_the_interval_is_students():
    scores = [0.61, 0.7, 0.66, 0.58, 0.69]
    row = rows(results("a", scores))["a"]
    low, high = stats.t.interval(0.95, 4, np.mean(scores), stats.sem(scores))
    assert row["metrics"]["mcc"] == pytest.approx({"mean": 0.648, "low": low, "high": high})
    assert row["seeds"] == 5


def test_one_seed_gives_no_interval_and_no_test():
    found = rows(results("a", [0.5]) + results("b", [0.4]))
    assert found["a"]["metrics"]["mcc"] == {"mean": 0.5, "low": None, "high": None}
    assert found["b"]["p_value"] is found["b"]["tied_with_leader"] is None


def test_holm_on_a_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.7, 0.6]) == [1, 1]


def test_the_test_is_paired_by_seed_and_corrected():
    leader = np.array([0.5, 0.9, 0.6, 0.8, 0.7])
    behind = leader - [0.010, 0.012, 0.011, 0.009, 0.010]  # Only pairing can show this gap.
    noisy = leader[::-1] - [0.02, 0, 0.05, 0, 0.01]
    found = results("leader", leader) + results("behind", behind)[::-1] + results("noisy", noisy)
    found = rows(found + results("told", leader - 0.1, track="told-task"))
    gap = leader - behind
    t = gap.mean() / (gap.std(ddof=1) / 5**0.5)
    assert found["behind"]["p_value"] == pytest.approx(2 * 2 * stats.t.sf(t, 4))
    assert found["noisy"]["p_value"] == pytest.approx(stats.ttest_rel(noisy, leader).pvalue)
    low, high = stats.ttest_rel(behind, leader).confidence_interval()
    difference = [found["behind"][f"difference{end}"] for end in ("", "_low", "_high")]
    assert difference == pytest.approx([-0.0104, low, high])
    assert [row["tied_with_leader"] for row in found.values()] == [None, True, False, None]


def test_noise_does_not_make_an_entry_level():
    leader = results("leader", [0.9, 0.91, 0.89, 0.9, 0.9])
    wild = results("wild", [0.95, 0.1, 0.9, 0.3, 0.85]) + results("few", [0.0, 0.3])
    found = rows(leader + wild)
    assert found["wild"]["p_value"] > 0.05 and found["few"]["p_value"] > 0.05
    assert found["wild"]["tied_with_leader"] is found["few"]["tied_with_leader"] is False


def test_one_run_over_the_limit_or_of_unknown_size_sets_an_entry_apart():
    on = scenario(max_state=1000)
    sizes = {"within": [1000, 10], "once": [10, 1001], "unknown": [10, None]}
    runs = [result(n, s, 0.5, on, size=sizes[n][s]) for n in sizes for s in (0, 1)]
    found = rows([result("all", 0, 1, on, track="keeps-all", size=10**6), *runs])
    assert [(name, row["section"], row["rank"]) for name, row in found.items()] == [
        ("within", "ranked", 1),
        ("once", "over-limit", None),
        ("unknown", "over-limit", None),
        ("all", "keeps-all", None),
    ]
    assert found["once"]["state_bytes"] == 1001


def test_the_older_of_two_boards_with_one_title_is_superseded(capsys):
    old, new = scenario(), scenario(fingerprint="0" * 64)
    runs = [result("a", on=on, finished=time) for on, time in ((old, 1), (new, 2))]
    runs += [result("a", on=on.in_orders(1), order=1, finished=0) for on in (old, new)]
    boards = boards_of(runs)
    current = {board.scenario.fingerprint for board in boards if not board.superseded}
    assert current == {new.fingerprint, new.in_orders(1).fingerprint}
    print_boards(boards)
    assert capsys.readouterr().out.count("(superseded)") == 2


def test_a_new_freeze_supersedes_a_board_before_anything_has_run_on_it(tmp_path):
    recipe = tmp_path / "mine.toml"
    recipe.write_text('extends = "infil-8"\n')
    runs = [result("a", on=cybercl.freeze_scenario(recipe)[1].scenario)]
    assert not boards_of(runs)[0].superseded
    recipe.write_text('extends = "infil-8"\nrank_by = "f1"\n')
    cybercl.freeze_scenario(recipe, replace=True)
    assert boards_of(runs)[0].superseded


@pytest.mark.parametrize(
    ("scores", "twins", "attacks", "flags"),
    [
        ({"ewc": 0.8, "lookup": 0.7, "joint": 0.82}, 0.49, 400, []),
        ({"ewc": 0.97}, 0, 400, ["saturated"]),
        ({"ewc": 0.8, "joint": 0.805}, 0, 400, ["saturated"]),
        ({"ewc": 0.8, "stump": 0.2, "lookup": 0.71}, 0, 400, ["shortcut"]),
        ({"ewc": 0.8}, 0.5, 399, ["shortcut", "noisy"]),
        ({"stump": 0.5, "constant": 0}, None, 400, []),
    ],
)
def test_health_follows_its_rules(tmp_path, scores, twins, attacks, flags):
    on = scenario()
    census = Census(
        fingerprint=on.fingerprint, distinct_attacks=attacks, near_twins=twins, redraws=False
    )
    census.keep(census_path(tmp_path, on))
    traits = {"joint": {"track": "keeps-all"}, "constant": {"baseline": True}}
    runs = [result(name, 0, mcc, **traits.get(name, {})) for name, mcc in scores.items()]
    [board] = boards_of(runs, "f1", [tmp_path])
    assert board.health.flags == flags
    assert "not the test sample" in board.covers


def test_without_a_learner_no_margin_is_given():
    [board] = boards_of([result("stump", 0, 0.5)])
    assert findings.health(board) == {"Best trivial baseline": "stump, MCC 0.500"}


@pytest.mark.parametrize(
    ("remark", "flags"),
    [("Giveaway: port = 21 tells FTP from benign rows.", ["giveaway"]), ("Too few rows.", [])],
)
def test_a_board_whose_lock_names_a_giveaway_is_not_sound(remark, flags):
    [board] = boards_of([result("ewc", 0, 0.8, on=scenario(giveaways=[remark]))])
    assert board.health.flags == flags


@pytest.mark.parametrize(
    ("kind", "shown"),
    [({"label_free": True}, "Detect@1%"), ({}, "Labels")],
)
def test_a_stream_shows_its_own_columns_and_no_small_rate_as_zero(capsys, monkeypatch, kind, shown):
    monkeypatch.setattr("cybercl.tables.stdout.width", 140)
    run = result("a", on=scenario(in_time=True, **kind))
    run.scores.update(
        detection_at_1_fpr=0.5, labels_used=3300, false_alarms_a_day=12.5, false_positive_rate=2e-4
    )
    print_boards(boards_of([run]))
    words = capsys.readouterr().out.split()
    assert {shown, "Alarms/day", "0.0002"} <= set(words)


def test_equal_scores_share_a_rank_and_a_steady_gap_is_certain():
    found = rows(results("a", [1, 1]) + results("b", [1, 1]) + results("c", [0, 0]))
    assert [(r["rank"], r["p_value"]) for r in found.values()] == [(1, None), (1, 1), (3, 0)]


def test_other_tracks_stand_apart():
    found = rows(
        results("all", [0.99], track="keeps-all")
        + results("told", [0.9], track="told-task")
        + results("fair", [0.2])
    )
    assert [(name, row["rank"]) for name, row in found.items()] == [
        ("fair", 1),
        ("told", None),
        ("all", None),
    ]


def test_fingerprints_never_share_a_board():
    boards = boards_of([result("a"), result("b", on=scenario(fingerprint="f" * 64))])
    assert [len(board.rows) for board in boards] == [1, 1]


def test_parameters_make_an_entry_and_only_its_newest_code_counts():
    found = rows(
        results("a", [0.9, 0.9, 0.9], source_hash="old", finished=1)[1:]
        + results("a", [0.3], source_hash="new", finished=2)
        + results("a", [0.5], changed={"rate": 0.001})
    )
    means = {label: row["metrics"]["mcc"]["mean"] for label, row in found.items()}
    assert means == {"a (rate=0.001)": 0.5, "a": 0.3}


def test_entries_from_before_and_after_a_change_of_defaults_are_told_apart():
    assert (
        len(rows([result("a", parameters={"rate": 1}), result("a", parameters={"rate": 2})])) == 2
    )


def test_orders_are_averaged_within_a_seed_that_has_them_all():
    runs = {(0, 1): 0.2, (0, 2): 0.4, (1, 1): 0.5, (1, 2): 0.9, (2, 2): 0.0}
    on = scenario().in_orders(2)
    [board] = boards_of(result("a", seed, mcc, on, order) for (seed, order), mcc in runs.items())
    assert board.rows[0].by_seed == pytest.approx({0: 0.3, 1: 0.7})


def test_any_score_can_rank_in_its_own_direction():
    found = [result("a", mcc=0.9), result("b", mcc=0.1)]
    for each, value in zip(found, (0.3, 0.1), strict=True):
        each.scores.update({"false_positive_rate": value, "mcc.forgetting": value, "f1": value})
    assert list(rows(found, "f1")) == ["a", "b"]
    assert (
        list(rows(found, "false_positive_rate")) == list(rows(found, "mcc.forgetting")) == [*"ba"]
    )
    with pytest.raises(cybercl.UserError, match="Did you mean 'accuracy'"):
        boards_of(found, "acuracy")


def test_a_damaged_result_is_reported_and_skipped(tmp_path, capsys):
    damaged, _ = save(tmp_path, results("a", [0.25, 0.5]))
    damaged.write_text(damaged.read_text().replace('"mcc":0.25', '"mcc":0.95'))
    assert [each.seed for each in read_results(tmp_path)] == [1]
    assert "seed-0.json is damaged" in capsys.readouterr().err


def test_the_data_frame(tmp_path):
    save(tmp_path / "results", results("a", [0.25, 0.75]) + results("b", [0.6, 0.6]))
    frame = cybercl.leaderboard("results")
    assert frame[["strategy", "rank", "mcc"]].to_numpy().tolist() == [["b", 1, 0.6], ["a", 2, 0.5]]
    assert frame.mcc_high[1] == pytest.approx(0.5 + 0.25 * 12.7062, abs=1e-4)
