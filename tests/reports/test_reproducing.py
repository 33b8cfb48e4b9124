import html
import re
import shlex
from pathlib import Path

import pytest

from cybercl.reports.reproducing import repository
from made import scores


def test_the_commands_of_a_page_give_its_scores_in_an_empty_store(cli, monkeypatch, tmp_path):
    chosen = "--scenario", "infil-8", "--seeds", 1, "--orders", 1, "--jobs", 1
    cli("run", "--strategy", "nearest", "--set", "memory=20", *chosen)
    [page] = Path("results/pages").glob("infil-8.*.nearest.*.html")
    shown = html.unescape(re.search(r'(?s)id="reproduce">(.*?)<', page.read_text())[1])
    *installing, command = shown.splitlines()
    assert installing[-1] == "pip install ." and "in a clone of cybercl" in page.read_text()
    monkeypatch.setenv("CYBERCL_HOME", str(tmp_path / "fresh"))
    cli(*shlex.split(command)[1:], "--out", "again")
    assert scores("again") == scores()


@pytest.mark.parametrize(
    ("given", "used"),
    [
        ("https://example.org/a/b.git/", "https://example.org/a/b"),
        ("https://me:secret@example.org/a/b", ""),
        ("https://example.org/a; rm x", ""),
        ("example.org/a", ""),
    ],
)
def test_only_a_plain_address_reaches_the_pages(given, used, monkeypatch, capsys):
    monkeypatch.setenv("CYBERCL_REPOSITORY", given)
    assert repository() == used and ("ignored" in capsys.readouterr().err) == (not used)
