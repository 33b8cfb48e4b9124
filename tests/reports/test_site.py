"""The site in a real browser, opened from files."""

import csv
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from cybercl.reports.publish import write_site
from cybercl.results.boards import ranked
from cybercl.results.rows import Credit, rows_from
from cybercl.shift.record import ShiftMap, ShiftMaps
from made_up import results, scenario

ODD = '"><img src=x onerror="document.title=1">{{7*7}}</script>'
ON = scenario("drift", tasks=20, synthetic=True, note=ODD)
RUNS = {
    "best": results("best", [0.9, 0.8, 0.85], on=ON, changed={"text": "a; b '$(c)'"}),
    "far-behind": results("far-behind", [0.1, 0.1, 0.2], on=ON),
    "mid": results("mid", [0.7, 0.9, 0.5], on=ON),
    "told": results("told", [1, 1, 1], on=ON, track="told-task"),
}
CREDITS = {
    "best": Credit("Ada", "https://example.org/paper", "cybercl==1", "b.json", "exact", 0.85),
    "far-behind": Credit(ODD, "javascript:alert(1)", "cybercl==1", "f.json"),
    "mid": Credit("Ada", "", "cybercl==1", "m.json"),
    "told": Credit("Bo", "", "cybercl==1", "t.json"),
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    for name, info in (("Ours", ON), ("Stale", scenario("drift", data="old", fingerprint="0"))):
        values = np.eye(len(info.tasks)).tolist()
        one = ShiftMap(title=name, similarity=True, settings={}, values=values, noise_floor=[])
        maps = ShiftMaps(
            scenario=info,
            rows=1,
            attacks_only=False,
            pruned=None,
            tasks=[],
            maps={"m": one},
            moved=[],
        )
        maps.write(maps.path(folder))
    rows = [replace(rows_from(RUNS[name])[0], credit=CREDITS[name]) for name in RUNS]
    return write_site(ranked(rows + rows_from(results("mid", [0.5]))), folder, folder)


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, site):
    """The board. Any error, and any request for what is not a file, fails the test."""
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("requestfailed", lambda request: faults.append(request.url))
    page.goto(site.as_uri())
    page.click("a.card:has-text('drift')")
    page.wait_for_load_state()
    yield page
    page.close()
    assert not faults


def names(page):
    return [text.split()[0] for text in page.locator("tbody .name:visible").all_inner_texts()]


def test_sorting_keeps_the_tracks_apart(page):
    assert names(page) == ["best", "mid", "far-behind", "told"]
    page.click("button:text-is('State')")
    assert names(page) == ["mid", "best", "far-behind", "told"]
    page.click("button:text-is('State')")
    assert names(page) == ["far-behind", "best", "mid", "told"]
    page.click("button:text-is('Strategy')")
    assert names(page) == ["best", "far-behind", "mid", "told"]


def test_filters_reach_the_table_and_the_plots(page):
    page.fill("#filter", "ADA")
    assert names(page) == ["best", "mid"]
    page.check("#verified")
    assert names(page) == ["best"] and page.locator(".plot circle:visible").count() == 2
    page.select_option("#track", "told-task")
    assert names(page) == [] and page.is_visible("#none")


def test_the_board_has_intervals_shift_maps_and_a_csv(page, site):
    text = page.inner_text("main")
    assert "0.850 ±0.124" in text and "2*" in text and "Ours" in text and "Stale" not in text
    with (site.parent / "pages" / page.get_attribute("a[download]", "href")).open() as file:
        assert [row["strategy"] for row in csv.DictReader(file)] == names(page)


def test_a_plot_puts_better_higher_and_larger_to_the_right(page):
    plot = page.locator(".plot").first
    best, behind = (
        plot.locator(f"[data-entry^='{name}.'] circle").bounding_box()
        for name in ("best", "far-behind")
    )
    assert best["y"] < behind["y"] and best["x"] < behind["x"]


def test_an_entry_has_its_matrix_and_its_command(page):
    page.click("tbody a:has-text('best')")
    cell = page.locator(".heat tr").nth(20).locator("td").nth(2)
    expected = np.mean([mcc(run.tally, 19, 2) for run in RUNS["best"]])
    assert float(cell.get_attribute("title")) == pytest.approx(expected, abs=1e-4)
    words = shlex.split(page.inner_text("pre").splitlines()[0])
    assert " ".join(words[:8]) == "cybercl run --strategy best --scenario drift --data flows"
    assert words[8:] == ["--seeds", "3", "--set", """text="a; b '$(c)'\""""]
    assert page.locator("a[href='https://example.org/paper']").count() == 1


def mcc(tally, step, task):
    tp, fp = (int(tally.as_matrix(each)[step, task]) for each in (tally.caught, tally.false_alarms))
    flagged = [1] * tp + [0] * (300 - tp) + [1] * fp + [0] * (700 - fp)
    return np.corrcoef(flagged, [1] * 300 + [0] * 700)[0, 1]


def test_submitted_text_stays_text(page):
    assert ODD in page.inner_text(".author >> nth=2")
    page.click("tbody a:has-text('far-behind')")
    assert "javascript:alert(1)" in page.inner_text("main") and ODD in page.inner_text("main")
    assert page.locator("img, a[href^='javascript']").count() == 0


@pytest.mark.parametrize(("width", "scheme"), [(360, "dark"), (1280, "light")])
def test_every_page_fits_and_links_to_what_exists(page, site, width, scheme):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    for path in site.parent.rglob("*.html"):
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
        red = page.evaluate("parseInt(getComputedStyle(document.body).backgroundColor.slice(4))")
        assert (red < 128) == (scheme == "dark")
        assert ("synthetic" in page.inner_text("main")) == (not path.name.startswith("toy"))
        for link in page.evaluate(
            "[...document.querySelectorAll('a')].map(a => a.getAttribute('href'))"
        ):
            assert link.startswith("https://") or Path(path.parent, link).is_file()
