"""The site in a real browser, opened from files."""

import csv
import shlex
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import ttest_rel

from cybercl import registry
from cybercl.reports.publish import write_site
from cybercl.results.boards import ranked
from cybercl.results.census import Census, census_path
from cybercl.results.rows import Credit, Row, rows_from
from cybercl.running.scoring import from_counts
from cybercl.score_names import metric_specs
from cybercl.shift.record import DriftCurve, ShiftMap, ShiftMaps
from made_up import result, results, scenario

ODD = '"><img src=x onerror="document.title=1">{{7*7}}</script>'
ADDRESS = "https://example.org/team/cybercl"
ON = scenario("drift", tasks=20, synthetic=True, note=ODD, max_state=2_000_000)
TOY = scenario(data="netflow-v2-sample", giveaways=["port gives the label away."])
STREAM = scenario("months", 4, in_time=True, protocol="stream", rules="Few labels.")
RUNS = {
    "best": results("best", [0.9, 0.8, 0.85], on=ON, changed={"text": "a, b '$(c)'"}),
    "far-behind": results("far-behind", [0.1, 0.1, 0.2], on=ON, skill=-0.09, package="theirs"),
    "mid": results("mid", [0.7, 0.9, 0.5], on=ON),
    "told": results("told", [1, 1, 1], on=ON, track="told-task"),
    "much-too-big": results("much-too-big", [1, 1, 1], on=ON),
    "claim": results("claim", [1, 1, 1], on=ON),
}
CREDITS = {
    "best": Credit("Homer", "https://example.org/paper", "cybercl==1", "b.json", "exact", 0.85),
    "far-behind": Credit(ODD, "javascript:alert(1)", "theirs==1", "f.json", "differs", 0.1),
    "claim": Credit("Homer", "", "cybercl==1", "c.json"),
}
RECIPE = 'summary = "Three toys"\ndrift = "The colour"\ndata = ["flows"]\ngenerator = "groups"\n'


def streamed(caught):
    run = result("ewc", on=STREAM)
    cells = {"learnt": [0, 1, 2], "tested": [1, 2, 3], "caught": caught, "false_alarms": [0] * 3}
    tally = run.tally.model_copy(update=cells)
    scores = from_counts(tally, metric_specs())[1] | {"labels_used": 150, "periods_undetected": 2}
    return run.model_copy(update={"tally": tally, "scores": scores})


def write_maps(folder, info, **measures):
    blank = {"rows": 1, "attacks_only": False, "pruned": None, "tasks": [], "moved": [], "maps": {}}
    maps = ShiftMaps(scenario=info, **blank | measures)
    maps.write(maps.path(folder))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, plugin = tmp_path_factory.mktemp("site"), tmp_path_factory.mktemp("plugin")
    files = {"suites/core.toml": f'overall = true\nboards.toy = "{TOY.data}"'}
    for name, text in (files | {"scenarios/toy.toml": RECIPE}).items():
        (plugin / name).parent.mkdir()
        (plugin / name).write_text(text)
    (plugin / "datasets").symlink_to(registry.benchmark_folders()[0] / "datasets")
    measure = {"similarity": True, "settings": {}, "noise_floor": [1] * 4}
    for name, info in (("Ours", ON), ("Stale", scenario("drift", data="old", fingerprint="0"))):
        values = (0.5 + np.eye(len(info.tasks)) / 2).tolist()
        write_maps(folder, info, maps={"m": ShiftMap(title=name, values=values, **measure)})
    curves = {"from_warm_up": [None, 0.9, 0.2, 0.5], "from_previous": [None, 0.9, 0.8, 0.7]}
    write_maps(folder, STREAM, drift={"m": DriftCurve(title="Likeness", **curves, **measure)})
    census = Census(fingerprint=TOY.fingerprint, distinct_attacks=90, near_twins=0.25, redraws=True)
    census.write(census_path(folder, TOY))
    rows = [Row(runs, CREDITS.get(name), name == "claim") for name, runs in RUNS.items()]
    own = results("mid", [0.3, 0.4, 0.5], on=TOY) + results("ewc", [None] * 3, on=TOY)
    for memory, score in ((500, 0.3), (5, 0.1), (50, 0.2)):
        own += results("replay", [score, score + 0.01], on=TOY, changed={"memory": memory})
    own += results("mid", [0.5], on=scenario("months", fingerprint="1" * 64), finished=-1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CYBERCL_HOME", str(plugin / "home"))
        patch.setenv("CYBERCL_REPOSITORY", ADDRESS)
        patch.setattr(registry, "benchmark_folders", lambda: [plugin])
        boards = ranked(rows + rows_from([*own, streamed([300, 30, 150])]), folders=[folder])
        return write_site(boards, [folder], folder)


@pytest.fixture
def visit(tab, site):
    """Goes from the front page to a board, and on to an entry."""

    def go(board="drift", entry=None):
        tab.goto(site.as_uri())
        tab.locator(f"a.card:has(h3:text-is('{board}'))").first.click()
        if entry:
            tab.click(f".board tbody a:has-text('{entry}')")
        tab.wait_for_load_state()
        return tab

    return go


def names(page):
    return [
        text.split()[0] for text in page.locator(".board tbody .name:visible").all_inner_texts()
    ]


def heights(chart):
    """Of a chart's dots, from left to right."""
    boxes = [dot.bounding_box() for dot in chart.locator("[aria-label=dot] circle").all()]
    return [(box["x"], -box["y"]) for box in sorted(boxes, key=lambda box: box["x"])]


def test_the_front_page_says_who_leads_and_how_to_start(tab, site):
    tab.goto(site.as_uri())
    text = tab.inner_text("main")
    assert "ewc leads the core suite" in text and "MCC Matthews correlation" in text
    for command in (f"git clone {ADDRESS}", "pip install .", "cybercl run", "cybercl submit"):
        assert command in text
    assert tab.get_attribute("a:text-is('Manual')", "href").startswith(ADDRESS)
    assert tab.get_attribute("a:text-is('Repository')", "href") == ADDRESS
    assert "superseded" in tab.locator("a.card").last.inner_text()


def test_a_board_says_what_it_is_and_how_healthy(visit):
    text = visit("toy").text_content("main")
    for words in (
        "Three toys",
        "The colour",
        "NetFlow records",
        "@article{sarhan",
        "@misc{cybercl",
    ):
        assert words in text
    for words in ("Noisy: there are fewer", "25%", "port gives the label", "Alarms/100k"):
        assert words in text


def test_sorting_keeps_the_tracks_apart(visit):
    page, rest = visit(), ["much-too-big", "told", "claim"]
    assert names(page) == ["best", "mid", "far-behind", *rest]
    page.click("button:text-is('State')")
    assert names(page) == ["mid", "best", "far-behind", *rest]
    page.click("button:text-is('State')")
    assert names(page) == ["far-behind", "best", "mid", *rest]
    page.click(".board button:text-is('Strategy')")
    assert names(page) == ["best", "far-behind", "mid", *rest]


def test_filters_reach_the_table_and_the_plots(visit):
    page = visit()
    page.fill("#filter", "er")  # As in "Homer".
    assert names(page) == [] and page.is_visible("#none")
    page.fill("#filter", "")
    page.select_option("#author", "Homer")
    assert names(page) == ["best", "claim"]
    page.check("#verified")
    assert names(page) == ["best"] and page.locator(".costs circle").count() == 2
    page.select_option("#track", "told-task")
    assert names(page) == []


def test_the_csv_and_the_back_button_keep_the_filter_and_the_sort(visit):
    page = visit()
    page.fill("#filter", "D")
    page.click(".board button:text-is('Strategy')")
    page.click(".board tbody a:has-text('mid')")
    page.wait_for_selector("#reproduce")
    page.wait_for_load_state()
    page.go_back()
    assert page.input_value("#filter") == "D" and names(page) == ["far-behind", "mid", "told"]
    with page.expect_download() as download:
        page.click("#csv")
    with download.value.path().open() as file:
        rows = [(row["strategy"], row["mcc"][:4]) for row in csv.DictReader(file)]
    assert rows == [("far-behind", "0.13"), ("mid", "0.7"), ("told", "1.0")]


def test_the_board_has_differences_terms_and_its_own_maps(visit):
    page = visit()
    text = page.inner_text("main")
    assert "0.850 ±0.124" in text and "-0.150 ±0.569" in text and "Stale" not in text
    for words in ("Over the state limit", "maintainers ran it again", "its author's word"):
        assert words in text
    same, apart = page.locator(".heat tr").nth(1).locator("td").all()[:2]
    assert (same.get_attribute("style"), apart.get_attribute("style")) == ("--v:0.00", "--v:1.00")


def test_the_size_plot_names_the_leaders_apart(visit):
    chart = visit().locator(".costs .chart").first
    labels = chart.locator("[aria-label=text] text").all()
    assert {"mid", "far-behind"} < {label.text_content() for label in labels}
    assert any(label.text_content().startswith("best") for label in labels)
    boxes = sorted((label.bounding_box() for label in labels), key=lambda box: box["y"])
    assert all(a["y"] + a["height"] <= b["y"] for a, b in pairwise(boxes))
    _, (x, y), *_, (further, lower), _ = heights(chart)
    assert x < further and y > lower


def test_a_sweep_is_plotted_on_a_logarithmic_axis(visit):
    chart = visit("toy").locator(".sweeps .chart")
    steps = np.diff(heights(chart), axis=0)
    assert "memory" in chart.text_content() and steps.min() > 0
    np.testing.assert_allclose(steps[0], steps[1], atol=1)


def test_a_stream_has_its_score_and_its_drift_on_one_axis(visit):
    page = visit("months")
    score, drift = (heights(chart) for chart in page.locator("main > figure .chart").all())
    assert score[0][1] > score[2][1] > score[1][1]
    assert {round(x) for x, _ in score} < {round(x) for x, _ in drift}
    text = page.text_content("main")
    for words in ("MCC worst", "area under time", "Periods undetected", "Labels", "Few labels."):
        assert words in text
    assert "period 2 (Task 2) is farthest" in text
    entry = visit("months", "ewc")
    assert len(heights(entry.locator(".chart"))) == 3 and not entry.locator(".heat").count()


def mcc(tally, step, task):
    tp, fp = (int(tally.as_matrix(each)[step, task]) for each in (tally.caught, tally.false_alarms))
    flagged = [1] * tp + [0] * (300 - tp) + [1] * fp + [0] * (700 - fp)
    return np.corrcoef(flagged, [1] * 300 + [0] * 700)[0, 1]


def test_an_entry_has_its_matrix_and_what_it_forgot(visit):
    page = visit(entry="best")
    course = np.array([[mcc(run.tally, step, 2) for step in range(2, 20)] for run in RUNS["best"]])
    best, final = course[:, :-1].max(1).mean(), course[:, -1].mean()
    cell = page.locator(".heat tr").nth(20).locator("td").nth(2)
    assert float(cell.get_attribute("title")) == pytest.approx(final, abs=1e-4)
    shown = page.locator(".forgot tr:has(th:text-is('3. Task 2')) td").all_inner_texts()
    assert list(map(float, shown)) == pytest.approx([best, final, best - final], abs=5e-4)
    assert page.locator("a[href='https://example.org/paper']").count() == 1


def test_a_legend_reaches_the_negative_values(visit):
    page = visit(entry="far-behind")
    least = min(page.eval_on_selector_all(".heat td", "cells => cells.map(cell => +cell.title)"))
    assert least < 0 and float(page.inner_text(".scale").split()[0]) == pytest.approx(least, 0.01)


def test_the_commands_start_from_a_fresh_machine(visit):
    lines = visit("toy", "ewc").inner_text("#reproduce").splitlines()
    assert lines[0].startswith(f"git clone {ADDRESS}") and lines[2:] == [
        "pip install .",
        "cybercl data fetch netflow-v2-sample",
        "cybercl run --strategy ewc --scenario toy --data netflow-v2-sample --seeds 3",
    ]
    words = shlex.split(visit(entry="best").inner_text("#reproduce").splitlines()[-1])
    assert words[-2:] == ["--set", """text="a, b '$(c)'\""""]
    assert "pip install theirs==1" in visit(entry="far-behind").inner_text("#reproduce")


def test_a_strategy_has_a_page_from_which_two_are_compared(visit):
    page = visit("toy", "ewc")
    page.click("text=ewc on all boards")
    text = page.inner_text("main")
    assert all(words in text for words in ("Elastic weight", "Kirkpatrick", "toy", "months"))
    page.click("text=Compare it")
    page.select_option("[name=b]", "mid")
    ewc = [run.scores["mcc"] for run in results("ewc", [None] * 3, on=TOY)]
    low, high = ttest_rel(ewc, [0.3, 0.4, 0.5]).confidence_interval()
    [row] = page.locator("#compared tbody tr").all_inner_texts()
    assert f"{(low + high) / 2:+.3f} ±{(high - low) / 2:.3f}" in row and row.endswith("ewc")


def test_submitted_text_stays_text(visit):
    assert ODD in visit().inner_text(".author >> nth=1")
    page = visit(entry="far-behind")
    assert "javascript:alert(1)" in page.inner_text("main") and ODD in page.inner_text("main")
    assert page.locator("img, a[href^='javascript']").count() == 0


def test_a_phone_keeps_the_headings_and_the_maps_numbers(tab, visit):
    tab.set_viewport_size({"width": 360, "height": 800})
    page = visit()
    page.eval_on_selector(".board", "table => table.parentElement.scrollLeft = 1000")
    assert page.eval_on_selector(".board", "table => table.parentElement.scrollLeft") > 200
    assert all(
        0 <= each.bounding_box()["x"] < 60 for each in page.locator(".board .track span").all()
    )
    cell = visit(entry="best").locator(".heat td").first
    assert cell.evaluate("cell => parseFloat(getComputedStyle(cell).fontSize)") >= 9
    assert cell.evaluate("cell => cell.scrollWidth <= cell.clientWidth")


@pytest.mark.parametrize(("width", "scheme"), [(360, "dark"), (1280, "light")])
def test_every_kind_of_page_fits_and_links_to_what_exists(tab, site, width, scheme):
    tab.set_viewport_size({"width": width, "height": 800})
    tab.emulate_media(color_scheme=scheme)
    pages = [path for path in site.parent.rglob("*.html") if path.name.count(".") <= 3]
    for path in [*pages, *site.parent.glob("pages/drift*.far-behind.*")]:
        tab.goto(path.as_uri())
        assert tab.evaluate("document.documentElement.scrollWidth") <= width, path
        red = tab.evaluate("parseInt(getComputedStyle(document.body).backgroundColor.slice(4))")
        assert (red < 128) == (scheme == "dark")
        assert "synthetic" in tab.inner_text("main") or not path.name.startswith("drift")
        for link in tab.eval_on_selector_all(
            "a[href]", "all => all.map(a => a.getAttribute('href'))"
        ):
            place = link.partition("#")[0] or path.name
            assert link.startswith("https://") or Path(path.parent, place).is_file()
