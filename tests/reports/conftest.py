import os
import shutil
import subprocess

import pytest
from playwright.sync_api import sync_playwright


def program(*names):
    """In CI, a test that lacks its program fails: a skip there would go unnoticed."""
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    stop(f"needs {names[0]} on the PATH, which .ci/run installs")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=program("chromium", "google-chrome"),
            args=["--disable-background-networking"],
        )


@pytest.fixture
def tab(browser):
    """Any error, and any request for what is not a file, fails the test."""
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("requestfailed", lambda request: faults.append(request.url))
    yield page
    page.close()
    assert not faults


@pytest.fixture
def compiled():
    """Compiles a LaTeX file, and gives the text of its pages."""
    latex, bibtex, to_text = map(program, ["pdflatex", "bibtex", "pdftotext"])

    def call(main, cited=True):
        once = [latex, "-halt-on-error", "-no-shell-escape", "-interaction=batchmode", main.stem]
        for command in [once, [bibtex, main.stem], once, once] if cited else [once]:
            done = subprocess.run(command, cwd=main.parent, capture_output=True, text=True)
            log = main.with_suffix(".log").read_text(errors="replace")
            assert done.returncode == 0, done.stdout + log[-2000:]
        assert "undefined" not in log and "too large" not in log
        pdf = main.with_suffix(".pdf")
        return " ".join(subprocess.check_output([to_text, "-raw", pdf, "-"], text=True).split())

    return call
