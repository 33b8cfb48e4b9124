import getpass
import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from cybercl.submissions import submitting
from cybercl.submissions.submission import schema
from made import BY_LABEL, blobs, dataset, recipe
from made_up import result

ROOT = Path(__file__).parents[2]


def verdicts(done):
    return [each["verdict"] for each in json.loads(done.stdout)]


def test_a_submission_is_small_readable_and_impersonal(submitted, tmp_path):
    text = submitted.read_text()
    found = json.loads(text)
    assert list(Path("leaderboard").rglob("*.json")) == [submitted]
    assert len(found["runs"]["caught"]) == 5 and len(found["runs"]["tested"]) == 1
    assert f"[{','.join(map(str, found['runs']['caught'][0]))}]," in text.split()
    assert len(text) < 8_000
    assert str(tmp_path) not in text and f"/{getpass.getuser()}" not in text


def test_submissions_give_the_board_that_the_runs_gave(finished, cli):
    done = cli("submit", "--author", "A", "--paper", "https://example.org/p", "--tuning-trials", 7)
    assert "git push" in done.stdout
    cli("verify", "leaderboard", "--record", "--runs", "results")
    before, after = (
        json.loads(cli("leaderboard", folder, "--json", "--rank-by", "f1.forgetting").stdout)
        for folder in ("results", "leaderboard")
    )
    assert len(before) == 3
    for run, submission in zip(before, after, strict=True):
        assert submission["metrics"]["mcc"] == run["metrics"]["mcc"]
        for name, score in submission["metrics"].items():
            assert score == pytest.approx(run["metrics"][name], abs=2e-6)
        assert {"mcc", "pr_auc", "f1.forgetting"} <= submission["metrics"].keys()
        assert submission["rank"] == run["rank"]
        assert submission["tuning_trials"] == run["tuning_trials"] != 7  # They are built in.


def test_a_board_without_the_baseline_still_shows_its_scores(submitted, cli):
    floor = json.loads(cli("leaderboard", "leaderboard", "--json").stdout)[-1]
    [constant] = [r for r in json.loads(cli("leaderboard", "--json").stdout) if r["baseline"]]
    assert floor["strategy"] == "always-benign"
    assert floor["metrics"].items() <= constant["metrics"].items() and "mcc" in floor["metrics"]


def test_five_seeds_are_required(finished, cli):
    next(Path("results").rglob("stump.*/seed-3.json")).unlink()
    for chosen in ("stump", "stump,stl"):
        assert "lacks seed 3" in cli("submit", "--author=A", "--strategy", chosen, status=2).stderr
    assert not Path("leaderboard").exists()
    assert "Left out: stump" in cli("submit", "--author", "A").stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--strategy", "stunp"], "Did you mean 'stump'"),
        (["--scenario", "../../x"], "Unknown scenario"),
        (["--out", "nowhere"], "no finished runs"),
        (["--author", " "], "author"),
        (["--paper", "/home/me/paper.pdf"], "local path"),
    ],
)
def test_mistakes(finished, cli, words, message):
    assert message in cli("submit", "--author", "A", *words, status=2).stderr
    assert not Path("leaderboard").exists()


def test_a_file_of_another_kind_or_entry_is_not_replaced(submitted, cli):
    other = submitted.with_name("stl.json")
    for text in ("my notes", '{"format": 99}', submitted.read_text()):
        other.write_text(text)
        assert "stl.json" in cli("submit", "--author", "A. Author", status=2).stderr
        assert other.read_text() == text


def test_another_authors_file_is_not_replaced(submitted, cli):
    before = submitted.read_text()
    assert "A. Author" in cli("submit", "--author", "B", status=2).stderr
    cli("submit", "--author", "A. Author", "--strategy", "stump")
    assert submitted.read_text() == before


@pytest.mark.parametrize(
    ("origin", "expected"),
    [
        ({"url": "file:///home/me/mine", "dir_info": {"editable": True}}, "mine==1"),
        ({"url": "https://example.org/mine.whl?token=x"}, "mine==1"),
        (
            {"url": "https://me:pw@example.org/r", "vcs_info": {"vcs": "git", "commit_id": "ab"}},
            "mine @ git+https://example.org/r@ab",
        ),
    ],
)
def test_the_requirement_holds_no_path_or_password(monkeypatch, origin, expected):
    package = SimpleNamespace(read_text=lambda _: json.dumps(origin))
    monkeypatch.setattr(submitting, "distribution", lambda _: package)
    assert submitting._requirement(result("a", package="mine").strategy, None) == expected


def test_the_first_submission_brings_its_lock_and_later_ones_replay_it(cli, monkeypatch, tmp_path):
    for author in ("first", "second"):
        copy = tmp_path / author / "datasets" / "unlocked"
        shutil.copytree(ROOT / "benchmarks" / "datasets" / "cic-demo", copy)
        card = copy / "dataset.json"
        card.write_text(card.read_text().replace("cic-demo", "unlocked"))
    words = "run", "--strategy=constant", "--scenario=infil-8", "--data=unlocked"
    monkeypatch.setenv("CYBERCL_HOME", str(tmp_path / "first"))
    assert "Froze" in cli(*words).stderr
    cli("submit", "--author", "A")

    monkeypatch.setenv("CYBERCL_HOME", str(tmp_path / "second"))
    assert "Froze" not in cli(*words, "--seeds=1", "--out=second").stderr
    assert verdicts(cli("verify", "leaderboard", "--json")) == ["exact"]
    lock = Path("leaderboard", "locks", "infil-8.unlocked.lock.json")
    lock.write_text(lock.read_text().replace('"fingerprint": "', '"fingerprint": "0'))
    assert "another lock" in cli("submit", "--author", "A", status=2).stderr
    lock.unlink()
    assert "fingerprint is unknown" in cli("verify", "leaderboard", status=1).stdout


def test_a_variant_in_several_orders_goes_the_whole_way(cli):
    dataset(blobs())
    small = recipe('classes = "types"\nrank_by = "macro_f1"\n' + BY_LABEL, "small")
    cli("run", "--strategy=nearest", "--scenario", small, "--orders=2", "--set=memory=20")
    cli("submit", "--author", "A", "--strategy", "nearest", "--scenario", small)
    [path] = Path("leaderboard", "submissions").glob("small.ours.2-orders/nearest.*.json")
    runs = json.loads(path.read_text())["runs"]
    assert len(runs["caught"]) == 10 and runs["confusion"][0]
    assert verdicts(cli("verify", path, "--json")) == ["exact"]


def test_the_site_stands_a_submission_with_no_scores_and_a_misleading_name(submitted, cli, edit):
    edit(submitted, "runs", "scores", to={})
    submitted.rename(submitted.with_name("seed-0.json"))
    rows = json.loads(cli("leaderboard", "leaderboard", "--json").stdout)
    assert [(row["strategy"], row["rank"]) for row in rows] == [
        ("always-benign", None),
        ("stump", None),
    ]


def test_the_committed_table_can_be_checked(submitted, cli):
    cli("leaderboard", "--check", status=1)
    cli("leaderboard", "--readme")
    cli("leaderboard", "--check")
    cli("submit", "--author", "B", "--strategy", "stl")
    assert "README.md" in cli("leaderboard", "--check", status=1).stderr


def test_the_published_schema_is_current():
    assert (ROOT / "leaderboard" / "schema.json").read_text() == schema()
