import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import cybercl
from cybercl.reports.publish import publish
from made_up import results, save

OUT = Path("results")


def listed():
    return [row["strategy"] for row in json.loads((OUT / "leaderboard.json").read_text())]


def test_the_site_follows_the_runs_and_spares_other_files():
    save(OUT, results("kept", [0.5]))
    [gone] = save(OUT, results("gone", [0.6]))
    assert publish(OUT) == OUT / "index.html" and listed() == ["gone", "kept"]
    [page] = OUT.glob("pages/*.gone.*")
    own = {OUT / "pages" / "notes.html": "mine", page.with_stem("copy"): page.read_text()}
    for path, text in own.items():
        path.write_text(text)
    gone.unlink()
    publish(OUT)
    assert listed() == ["kept"] and not page.exists()
    assert {path: path.read_text() for path in own} == own


def test_nothing_is_read_again_until_something_changes(monkeypatch):
    save(OUT, results("a", [0.5]))
    publish(OUT)
    (OUT / "leaderboard.csv").unlink()
    assert publish(OUT).with_name("leaderboard.csv").exists()
    monkeypatch.delattr("cybercl.reports.publish.read_results")
    publish(OUT)


@pytest.mark.parametrize("name", ["index.html", "leaderboard.csv", "leaderboard.json"])
def test_a_users_file_is_not_replaced(name):
    save(OUT, results("a", [0.5]))
    (OUT / name).write_text("mine")
    with pytest.raises(cybercl.UserError, match="not written by cybercl"):
        publish(OUT)
    assert (OUT / name).read_text() == "mine"


def test_a_damaged_run_is_reported_each_time(capsys):
    save(OUT, results("a", [0.5]) + results("b", [0.5]))[0].write_text("{")
    for _ in range(2):
        publish(OUT)
        assert "damaged" in capsys.readouterr().err and listed() == ["b"]


def test_commands_can_share_a_folder():
    def run(name):
        save(OUT, results(name, [0.5]))
        publish(OUT)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run, "abcd"))
    assert listed() == list("abcd") and len(list(OUT.glob("pages/*.html"))) == 5


def test_nothing_heavy_is_imported():
    save(OUT, results("a", [0.5, 0.6]))
    code = (
        "import sys, pathlib; from cybercl.reports.publish import publish;"
        "publish(pathlib.Path('results'));"
        "print(*sys.modules.keys() & {'pandas', 'polars', 'matplotlib', 'sklearn', 'scipy.stats'})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_the_command(cli):
    assert "cybercl run" in cli("leaderboard", status=2).stderr
    save(OUT, results("a", [0.5, 0.6]))
    assert r"\begin{tabular}" in cli("leaderboard", "--latex", "--out", "elsewhere").stdout
    assert Path("elsewhere", "index.html").exists() and not (OUT / "index.html").exists()
    assert "Ranked by FPR (lower" in cli("leaderboard", "--rank-by", "false_positive_rate").stdout
    assert "Did you mean 'mcc'" in cli("leaderboard", "--rank-by", "MCC", status=2).stderr
