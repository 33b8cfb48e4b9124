import io
import os
import shutil
import sys
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from subprocess import CompletedProcess

import pytest
from filelock import FileLock
from hypothesis import settings

import cybercl
from cybercl.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test starts in an empty folder with an empty store."""
    monkeypatch.setenv("CYBERCL_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture
def cli(monkeypatch):
    """Calls the command line in this process and checks its exit status."""

    def call(*words, status=0):
        monkeypatch.setattr(sys, "argv", ["cybercl", *map(str, words)])
        out, err = io.StringIO(), io.StringIO()
        with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as stop:
            main()
        assert (stop.value.code or 0) == status, out.getvalue() + err.getvalue()
        return CompletedProcess(words, status, out.getvalue(), err.getvalue())

    return call


@pytest.fixture(scope="session")
def real_data():
    """The folder of real flows, which the repository does not hold."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("CYBERCL_TEST_DATA", default))
    if not folder.is_dir():
        pytest.skip("needs real flows: point CYBERCL_TEST_DATA at them")
    return folder


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """Calls ``make`` once for all of pytest's workers, in a folder with a store, and gives that."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root

    def call(name, make):
        folder = root / f"once-{name}"
        with FileLock(f"{folder}.lock"), pytest.MonkeyPatch.context() as patch:
            if not folder.exists():
                scratch = tmp_path_factory.mktemp("making")
                patch.setenv("CYBERCL_HOME", str(scratch / "home"))
                patch.chdir(scratch)
                make()
                scratch.rename(folder)
        return folder

    return call


@pytest.fixture
def stock(request, once, home):
    """Puts datasets in this test's store. The demos are there already."""

    def fetch(name, folder):
        if name == "cic-ids2018-infiltration":
            cybercl.import_data(name, (folder / name).glob("*.gz"))
        else:
            cybercl.fetch_data(name, folder=folder)

    def call(*names):
        for name in names:
            if "demo" not in name:
                made = once(name, partial(fetch, name, request.getfixturevalue("real_data")))
                shutil.copytree(made / "home", home, dirs_exist_ok=True)

    return call
