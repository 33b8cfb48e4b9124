import re
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import friedmanchisquare, ttest_rel

from cybercl import UserError, registry
from cybercl.reports.paper import ranks
from cybercl.reports.paper.study import study_of
from cybercl.results.boards import boards_of, ranked
from cybercl.results.rows import Credit, Row
from made_up import results, save, scenario

ONE = scenario("one", data="netflow-v2-sample", note="5% of it is $odd_")
TWO = scenario("two", data="ctu-13")
MINE, EWC = [0.8, 0.9, 0.7], [0.6, 0.65, 0.55]


@pytest.fixture
def runs(monkeypatch):
    Path("plugin/suites").mkdir(parents=True)
    Path("plugin/suites/pair.toml").write_text(f'boards = {{one = "{ONE.data}", two = "ctu-13"}}')
    folders = [*registry.benchmark_folders(), Path("plugin")]
    monkeypatch.setattr(registry, "benchmark_folders", lambda: folders)
    found = results("my_way", [1, 1, 1], on=ONE, changed={"memory": 900})
    for on, ewc in ((ONE, EWC), (TWO, [0.95] * 3)):
        found += results("my_way", MINE, on=on, parameters={"memory": 90})
        found += results("ewc", ewc, on=on) + results("stump", [0.1] * 3, on=on)
        found += results("joint", [0.99] * 3, on=on, track="keeps-all")
    for run in found:
        run.scores["detection_by_type/Port_scan"] = 0.125
    found += results("my_way", MINE, on=scenario("other"))
    save(Path("results"), found)


def test_the_paper_compiles_with_all_its_parts(runs, cli, compiled):
    main = Path(cli("paper", "--strategy", "my_way", "--suite", "pair").stdout.strip())
    table = Path("paper/table.tex").read_text()
    assert re.findall(r"\\textbf\{(.*?)\}", table) == ["0.800", "0.950"]
    low, high = ttest_rel(MINE, EWC).confidence_interval()
    text = compiled(main.absolute())
    for words in (
        f"ewc +0.200 ±{(high - low) / 2:.3f}",
        "5% of it is $odd_",
        *(ONE.fingerprint[:12], TWO.fingerprint[:12], "seeds 0 to 2", "memory=90", "cybercl 1"),
        *("Kirkpatrick", "Sarhan", "The cybercl contributors", "Journal of Machine Learning"),
        *("CD = 2.34", "Port_scan", "12.5", "Tasks learnt", "MCC against memory"),
    ):
        assert words in text
    assert "other" not in table
    figures = list(Path("paper/figures").iterdir())
    assert len(figures) == 6
    for figure in figures:
        assert not re.search(rb"/Subtype /(Image|Type3)", figure.read_bytes())
        assert b"/MediaBox [ 0 0 237.6 " in figure.read_bytes()

    main.write_text(main.read_text() + "% my edit")
    again = cli("paper", "--strategy", "my_way (memory=900)", "--against", "stump")
    assert main.read_text().endswith("my edit") and again.stdout.strip().endswith("main.new.tex")
    assert not list(Path("paper/figures").glob("*two*")) and main.with_suffix(".pdf").exists()
    assert "ewc" not in Path("paper/table.tex").read_text()


def test_it_says_what_is_missing(runs, cli):
    assert "Did you mean 'my_way'" in cli("paper", "--strategy", "my-way", status=2).stderr
    wrong = cli("paper", "--strategy", "my_way", "--suite", "core", status=2)
    assert "cybercl run --strategy my_way --suite core" in wrong.stderr


def test_rivals_are_the_strong_and_the_trivial_and_never_a_mere_claim():
    rows = [Row(results(f"rival{n}", [0.9 - n / 100])) for n in range(9)]
    rows += [Row(results("stump", [0.1])), Row(results("mine", [0.5]))]
    rows.append(Row(results("claim", [1]), Credit("A", "", "", "c"), unverified=True))
    rows.append(Row(results("mine", [0.99]), Credit("A", "", "", "m", "exact")))
    study = study_of(ranked(rows), "mine", None, [])
    assert [each.label for each in study.rivals] == [*(f"rival{n}" for n in range(6)), "stump"]
    assert study.subject.first.by_seed == {0: 0.5}
    with pytest.raises(UserError, match="claim"):
        study_of(ranked(rows), "mine", None, ["claim"])


def test_real_and_synthetic_boards_are_not_pooled():
    found = results("mine", [0.5]) + results("mine", [0.5], on=scenario("fake", synthetic=True))
    assert [b.scenario.name for b in study_of(boards_of(found), "mine", None, []).boards] == ["toy"]


def test_the_tests_on_ranks_are_demsars_and_scipys():
    for entries, q in {2: 1.960, 4: 2.569, 10: 3.164}.items():  # His table 5(a).
        expected = q * np.sqrt(entries * (entries + 1) / (6 * 14))
        assert ranks.critical_difference(entries, 14) == pytest.approx(expected, rel=5e-4)
    places = np.random.default_rng(0).normal(size=(8, 4)) + np.arange(4) / 2
    expected = friedmanchisquare(*places.T).pvalue
    assert ranks.friedman(ranks.mean_ranks(places), 8) == pytest.approx(expected)
    assert ranks.mean_ranks(np.array([[1, 1, 3], [3, 2, 1]])).tolist() == [2.25, 1.75, 2]
    assert ranks.level_groups([1, 1.5, 2.2, 2.4, 5], 1) == [(0, 1), (1, 3)]
