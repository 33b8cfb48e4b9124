import json
import shutil
from dataclasses import replace
from importlib.metadata import distribution
from pathlib import Path

import pytest

import cybercl
from cybercl import registry
from cybercl.running.scoring import from_counts
from cybercl.scenarios.fingerprint import fingerprint
from cybercl.scenarios.row_store import read_rows
from cybercl.scenarios.scenario import Scenario
from cybercl.scenarios.source import Source
from cybercl.score_names import metric_specs
from cybercl.submissions.inspection import inspect
from cybercl.submissions.refreezing import lock_fault
from cybercl.submissions.submission import Submission

FORMATS = Path(__file__).parents[1] / "formats"


def forge(path, share):
    """Takes away a share of the false alarms and misses, and makes the scores follow."""
    found = json.loads(path.read_text())
    runs, tallies = found["runs"], [run.tally for run in Submission.read(path).results()]
    for tally in tallies:
        tally.false_alarms[:] = [round(n * (1 - share)) for n in tally.false_alarms]
        for cell, task in enumerate(tally.tested):
            tally.caught[cell] += round(share * (tally.attacks[task] - tally.caught[cell]))
    scores = [from_counts(tally, metric_specs())[1] for tally in tallies]
    runs["scores"] |= {n: [each[n] for each in scores] for n in runs["scores"] if n in scores[0]}
    runs |= {key: [getattr(t, key) for t in tallies] for key in ("caught", "false_alarms")}
    path.write_text(json.dumps(found))


def board(cli, *words):
    rows = json.loads(cli("leaderboard", *words or ["leaderboard"], "--json").stdout)
    return {row["label"]: row for row in rows}


def marks(cli):
    return {label: row["verified"] for label, row in board(cli).items() if "verified" in row}


def test_honest_submissions_are_exact_and_only_the_record_says_so(finished, cli, edit):
    cli("submit", "--author", "A")
    assert cli("verify", "leaderboard", "--static").stdout.endswith("3 checked\n")
    assert {(row["section"], row["rank"]) for row in board(cli).values()} == {("unverified", None)}
    assert cli("verify", "leaderboard/submissions", "--record").stdout.endswith("3 exact\n")
    assert set(marks(cli).values()) == {"exact"}
    record = json.loads(Path("leaderboard", "verified.json").read_text())
    assert [each["rerun"]["runs"] for each in record["files"].values()] == [None] * 3
    assert len(list(Path("leaderboard", "census").iterdir())) == 1
    edit(next(Path("leaderboard").rglob("stump.json")), "author", to="B")
    assert marks(cli) == {"stump": None, "stl": "exact", "constant": "exact"}


@pytest.mark.parametrize(
    ("keys", "to", "message"),
    [
        (("runs", "scores", "mcc", 2), lambda v: v + 1e-4, "the counts give"),
        (("runs", "caught", 0, -1), lambda v: v - 1, "the counts give"),
        (("runs", "caught", 0, -1), None, "valid integer"),
        (("runs", "caught", 0, 0), 301, "between 0 and"),
        (("runs", "caught", 0), lambda rows: rows[1:], "for each cell"),
        (("runs", "confusion"), [[]], "square"),
        (("runs", "scores", "roc_auc", 0), float("nan"), "finite"),
        (("runs", "scores", "mcc"), lambda runs: runs[:4], "seeds 0 to 4"),
        (("runs", "seconds"), [], "seeds 0 to 4"),
        (("scenario", "fingerprint"), "0" * 64, "fingerprint is unknown"),
        (("scenario", "synthetic"), False, "not described as in its lock"),
        (("scenario", "name"), "../../x", "scenario.name"),
        (("strategy", "parameters"), {"model": "/home/me/weights"}, "local path"),
        (("requirement",), "--index-url=x", "requirement"),
        (("requirement",), "other==1", "must name the package"),
        (("verified",), True, "Unknown key 'verified'"),
        (("format",), 3, "newer cybercl"),
    ],
)
def test_static_checks(submitted, cli, edit, keys, to, message):
    edit(submitted, *keys, to=to)
    assert message in cli("verify", submitted, "--static", status=1).stdout


@pytest.mark.parametrize("text", ["", "[]", "{", "\0\xff", "[" * 100_000, " " * 6_000_000], ids=len)
def test_what_is_no_submission_fails(cli, text):
    Path("x.json").write_text(text)
    assert cli("verify", "x.json", status=1).stdout.startswith("failed")


def test_a_verified_entry_shows_the_rerun_whatever_was_claimed(submitted, cli, edit):
    honest = board(cli, "results")["stump"]
    forge(submitted, 0.9)
    edit(submitted, "runs", "seconds", to=[77.0])
    edit(submitted, "runs", "state_bytes", to=[10])
    edit(submitted, "runs", "scores", to=lambda s: {k: v for k, v in s.items() if k != "pr_auc"})
    changes = {"tuning_trials": 0, "parameters": {}, "stored_rows": 1, "track": "told-task"}
    edit(submitted, "strategy", to=lambda strategy: strategy | changes)
    assert board(cli)["stump"]["metrics"]["mcc"]["mean"] > honest["metrics"]["mcc"]["mean"] + 0.1

    [verdict] = json.loads(cli("verify", submitted, "--record", "--json").stdout)
    assert verdict["verdict"] == "differs"
    for word in ("tuning_trials", "parameters", "track", "pr_auc", "The state has", "Mean mcc"):
        assert word in " ".join(verdict["differences"])
    shown = board(cli)["stump"]
    assert {"mcc", "pr_auc"} <= shown["metrics"].keys()
    for name, score in shown["metrics"].items():
        assert score == pytest.approx(honest["metrics"][name], abs=2e-6)
    for key in ("state_bytes", "parameters", "tuning_trials", "track", "stored_rows", "rank"):
        assert shown[key] == honest[key]
    assert shown["seconds"] < 20
    by_counts = [
        board(cli, folder, "--rank-by=f1.forgetting") for folder in ("results", "leaderboard")
    ]
    assert len({each["stump"]["metrics"]["f1.forgetting"]["mean"] for each in by_counts}) == 1


def test_a_small_difference_is_consistent_and_a_lone_misstatement_is_not(submitted, cli, edit):
    forge(submitted, 0.01)
    done = cli("verify", submitted, "--runs", "results")
    assert done.stdout.startswith("consistent") and "Mean mcc is" in done.stdout
    edit(submitted, "strategy", "tuning_trials", to=0)
    assert cli("verify", submitted, "--runs", "results").stdout.startswith("differs")


def test_a_hidden_setting_comes_back_in_the_label(finished, cli, edit):
    cli("run", "--strategy", "stl", "--scenario", "infil-8", "--set", "ridge=5.0")
    cli("submit", "--author", "A", "--strategy", "stl")
    path = next(Path("leaderboard").rglob("stl.*.json")).replace(
        Path("leaderboard", "submissions", "infil-8.cic-demo", "stl.json")
    )
    edit(path, "strategy", "changed", to={})
    assert "changed is" in cli("verify", path, "--record", "--runs=results").stdout
    assert marks(cli) == {"stl (ridge=5)": "differs"}
    edit(path, "strategy", "source_hash", to="0" * 64)  # As if the default had been another.
    assert cli("verify", path, "--record", "--runs=results").stdout.startswith("exact")
    assert list(marks(cli)) == ["stl (ridge=5)"]


@pytest.mark.parametrize(
    ("keys", "to", "message"),
    [
        (("strategy", "name"), "other", "no strategy called other"),
        (("strategy", "parameters", "unheard_of"), 1, "Unknown setting"),
    ],
)
def test_what_cannot_be_run_fails(submitted, cli, edit, keys, to, message):
    edit(submitted, *keys, to=to)
    assert message in cli("verify", submitted, "--record", status=1).stdout
    assert list(marks(cli).values()) == [None]


def test_the_maintainers_own_runs_are_reused(submitted, cli):
    [kept, lost] = [next(Path("results").rglob(f"stump.*/seed-{seed}.json")) for seed in (0, 1)]
    before = kept.read_bytes()
    lost.unlink()
    assert cli("verify", submitted, "--record", "--runs", "results").stdout.startswith("exact")
    assert kept.read_bytes() == before and lost.exists()
    inside = cli("verify", submitted, "--record", "--runs", "leaderboard/mine", status=2)
    assert "must be outside" in inside.stderr


def test_runs_beside_submissions_are_shown_and_beside_a_record_are_unverified(submitted, cli):
    shutil.copytree("results/runs", "leaderboard/runs")
    rows = board(cli)
    assert rows["stump (yours)"]["rank"] == 1
    assert [row["author"] for row in rows.values() if "author" in row] == ["A. Author"]
    cli("verify", submitted, "--record", "--runs", "results")
    assert [label for label, row in board(cli).items() if row["rank"]] == ["stump", "always-benign"]


@pytest.fixture
def offered(monkeypatch):
    """Offers a strategy of tests/authoring/flawed.py as an installed package would."""

    def offer(name):
        spec = cybercl.StrategySpec(name, f"authoring.flawed:{name}")
        offers = [*registry.offers(), registry.Offer(spec, distribution("pluggy"))]
        monkeypatch.setattr(registry, "offers", lambda: offers)

    return offer


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("CentresRealBatches", "batch-independent on the rows of infil-8"),
        ("HidesOnceLarge", "restores-from-pickle on the rows of infil-8"),
        ("KeepsRealRows", "rows-kept on the rows of infil-8"),
    ],
)
def test_a_trick_that_made_up_rows_do_not_show_is_refused(cli, offered, monkeypatch, name, fault):
    offered(name)
    cybercl.check_strategy(name)
    cli("run", "--strategy", name, "--scenario", "infil-8")
    assert fault in cli("submit", "--author=A", "--strategy", name, status=2).stderr
    assert not Path("leaderboard").exists()
    with monkeypatch.context() as patch:  # Its author can skip the checks, and maintainers do not.
        patch.setattr("cybercl.submissions.submitting._failing_checks", lambda *_: {})
        cli("submit", "--author=A", "--strategy", name)
    assert fault in cli("verify", "leaderboard", "--record", status=1).stdout
    assert marks(cli) == {name: None}


def test_a_lock_with_chosen_rows_is_found_out(cli):
    Path("mine.toml").write_text('extends = "infil-8"\n')
    path, lock = cybercl.freeze_scenario("mine.toml")
    lock.plan.tasks[0], lock.plan.tasks[1] = lock.plan.tasks[1], lock.plan.tasks[0]
    lock.scenario.tasks[:2] = lock.scenario.tasks[1::-1]
    rows = read_rows(Source(lock.dataset, lock.parts(), lock.recipe, lock.zoom), lock)
    info = lock.scenario.model_copy(update={"fingerprint": fingerprint(Scenario(lock, rows))})
    lock.model_copy(update={"scenario": info}).write(path)
    cli("run", "--strategy=constant", "--scenario=mine.toml")
    cli("submit", "--author=A", "--scenario=mine.toml")
    assert "plan.tasks differs" in cli("verify", "leaderboard", status=1).stdout


def test_a_mark_of_format_1_holds_no_rerun_and_so_ranks_nothing(cli, tmp_path):
    shutil.copytree(FORMATS / "1", tmp_path, dirs_exist_ok=True)
    row = board(cli)["stump"]
    assert (row["section"], row["verified"], row["verified_score"]) == ("unverified", None, 1)
    before = Path("leaderboard/submissions/two.blobs/stump.json").read_bytes()
    assert cli("verify", "leaderboard", "--record").stdout.startswith("exact")
    assert [row["rank"] for row in board(cli).values() if row["strategy"] == "stump"] == [1]
    assert Path("leaderboard/submissions/two.blobs/stump.json").read_bytes() == before


def test_absent_data_is_never_verified(submitted, cli, edit):
    shipped = Path(__file__).parents[2] / "benchmarks" / "scenarios"
    lock = json.loads((shipped / "infil-8.cic-ids2018-infiltration.lock.json").read_text())
    edit(submitted, "scenario", to=lock["scenario"])
    submitted.parent.rename(submitted.parent.with_suffix(".cic-ids2018-infiltration"))
    done = cli("verify", "leaderboard", "--record", status=2)
    assert done.stdout.startswith("not-run") and "cybercl data import" in done.stdout
    assert marks(cli) == {"stump": None}


def test_a_static_check_cannot_be_recorded(submitted, cli):
    cli("verify", submitted, "--static", "--record", status=2)
    assert not Path("leaderboard", "verified.json").exists()


def test_a_lock_of_format_1_with_files_in_the_order_of_their_names_is_accepted():
    for name, day in (("friday", 8), ("monday", 4)):
        rows = [
            f"2021-01-0{day} 09:00:00,{v * 37 % 61 + day / 10},{'Bot' if v > 30 else 'Benign'}"
            for v in range(60)
        ]
        Path(f"{name}.csv").write_text("\n".join(["timestamp,size,label", *rows]))
    cybercl.import_data("week", [Path("friday.csv"), Path("monday.csv")])
    Path("days.toml").write_text('data = ["week"]\ngenerator = "groups"\n')
    lock = cybercl.freeze_scenario("days.toml")[1]
    assert lock.scenario.tasks == ["monday.csv", "friday.csv"]
    lock.scenario.tasks.reverse()
    lock.plan.tasks.reverse()
    assert lock_fault(lock, format_1=True) is None
    assert "plan.tasks differs" in lock_fault(lock, format_1=False)


@pytest.mark.parametrize("folder", ["leaderboard", "leaderboard-with-nulls"])
def test_a_leaderboard_of_format_2_opens(cli, folder):
    row = board(cli, FORMATS / "2" / folder)["stump"]
    assert (row["verified"], row["rank"], row["metrics"]["mcc"]["mean"]) == ("exact", 1, 1)
    assert "noisy" in row["health"]


def test_a_small_file_cannot_stand_for_millions_of_values(cli, edit):
    path = Path(shutil.copy(next(FORMATS.glob("2/leaderboard/submissions/*/*.json")), "x.json"))
    edit(path, "scenario", "orders", to=1000)
    edit(path, "runs", to=lambda runs: {k: v if k == "scores" else v[:1] for k, v in runs.items()})
    edit(path, "runs", "scores", to={f"s{n}": [0.5] for n in range(1000)})
    assert "more than 2,500,000" in cli("verify", path, "--static", status=1).stdout


def test_a_lock_that_a_plugin_ships_is_frozen_again(submitted, tmp_path, monkeypatch):
    offers = [*registry.offers(), registry.Offer(tmp_path, distribution("pluggy"))]
    monkeypatch.setattr(registry, "offers", lambda: offers)
    case = inspect(submitted, {})
    assert case.shipped and not replace(case, lock_path=tmp_path / "scenarios" / "a.json").shipped
