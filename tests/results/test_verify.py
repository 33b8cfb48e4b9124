import json
import shutil
from pathlib import Path

import pytest

from cybercl.running.result import Tally
from cybercl.running.scoring import from_counts
from cybercl.score_names import metric_specs


def forge(path, missed):
    """Lowers the last model's counts, and makes the scores follow from them."""
    found = json.loads(path.read_text())
    for run in found["runs"]:
        caught, tasks = run["tally"]["caught"], len(run["tally"]["attacks"])
        caught[-tasks:] = [max(n - missed, 0) for n in caught[-tasks:]]
        scores = from_counts(Tally(**run["tally"]), metric_specs())[1]
        run["scores"] |= {name: scores[name] for name in run["scores"] if name in scores}
    path.write_text(json.dumps(found))


def marks(cli):
    rows = json.loads(cli("leaderboard", "leaderboard", "--json").stdout)
    return {row["strategy"]: row["verified"] for row in rows if "verified" in row}


def test_honest_submissions_are_exact_and_only_the_record_says_so(finished, cli, edit):
    cli("submit", "--author", "A")
    assert cli("verify", "leaderboard", "--static").stdout.endswith("3 checked\n")
    assert set(marks(cli).values()) == {None}
    assert cli("verify", "leaderboard/submissions", "--record").stdout.endswith("3 exact\n")
    assert set(marks(cli).values()) == {"exact"}
    edit(next(Path("leaderboard").rglob("stump.json")), "author", to="B")
    assert marks(cli) == {"stump": None, "stl": "exact", "constant": "exact"}


@pytest.mark.parametrize(
    ("keys", "to", "message"),
    [
        (("runs", 2, "scores", "mcc"), lambda v: v + 1e-4, "the counts give"),
        (("runs", 0, "tally", "caught", -1), lambda v: v - 1, "the counts give"),
        (("runs", 0, "tally", "caught", -1), None, "valid integer"),
        (("runs", 0, "tally", "caught", 0), 301, "between 0 and"),
        (("runs", 0, "tally", "caught"), lambda rows: rows[1:], "for each cell"),
        (("runs", 0, "tally", "confusion"), [], "square"),
        (("runs", 0, "scores", "roc_auc"), float("nan"), "finite"),
        (("runs",), lambda runs: runs[:4], "seeds 0 to 4"),
        (("runs", 4, "seed"), 9, "seeds 0 to 4"),
        (("scenario", "fingerprint"), "0" * 64, "fingerprint is unknown"),
        (("scenario", "synthetic"), False, "not described as in its lock"),
        (("scenario", "name"), "../../x", "scenario.name"),
        (("strategy", "stored_rows"), 10**6, "not in the ranked track"),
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


@pytest.mark.parametrize(
    ("keys", "to", "message"),
    [
        (("runs", 1, "scores", "roc_auc"), lambda v: v + 0.005, "seed 1: roc_auc"),
        (("runs", 1, "state_bytes"), 10, "the state has"),
        (("strategy", "name"), "other", "no strategy called other"),
        (("strategy", "stored_rows"), 5, "stored_rows is 0"),
        (("strategy", "track"), "keeps-all", "track is ranked"),
        (("strategy", "parameters", "unheard_of"), 1, "Unknown setting"),
    ],
)
def test_what_only_a_rerun_can_catch(submitted, cli, edit, keys, to, message):
    edit(submitted, *keys, to=to)
    cli("verify", submitted, "--static")
    assert message in cli("verify", submitted, "--record", status=1).stdout
    assert list(marks(cli).values()) == [None]


def test_test_totals_must_be_true(submitted, cli, edit):
    edit(submitted, "runs", 0, "tally", "benign", 0, to=lambda rows: rows + 1)
    forge(submitted, 0)
    assert "numbers of test rows" in cli("verify", submitted, status=1).stdout


def test_small_differences_are_consistent_and_large_ones_fail(submitted, cli):
    forge(submitted, 1)
    done = cli("verify", submitted, "--record")
    assert done.stdout.startswith("consistent") and "Mean mcc is" in done.stdout
    honest = json.loads(cli("leaderboard", "results", "--json").stdout)[0]["metrics"]["mcc"]
    row = json.loads(cli("leaderboard", "leaderboard", "--json").stdout)[0]
    assert row["metrics"]["mcc"]["mean"] < row["verified_score"] == pytest.approx(honest["mean"])
    forge(submitted, 30)
    cli("verify", submitted, "--static")
    assert "It may differ by" in cli("verify", submitted, status=1).stdout


def test_a_submission_outlives_a_change_of_defaults(cli, edit):
    cli("run", "--strategy", "stl", "--scenario", "infil-8", "--set", "ridge=5.0")
    cli("submit", "--author", "A", "--strategy", "stl")
    path = Path(shutil.copy(next(Path("leaderboard").rglob("stl.*.json")), "old.json"))
    edit(path, "strategy", "changed", to={})
    assert "changed is" in cli("verify", path, status=1).stdout  # The code is the same.
    edit(path, "strategy", "source_hash", to="0" * 64)
    done = cli("verify", path)
    assert done.stdout.startswith("exact") and "source hash" in done.stdout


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
