import io
import os
import shutil
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from subprocess import CompletedProcess

import pytest
from hypothesis import settings

import cybercl
from cybercl.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

FETCHED = [
    "cic-ids2018-sample",
    "ctu-13",
    "android-apigraph",
    "netflow-v2-sample",
    "cic-ids2017-sample",
]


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
def _real_home(real_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CYBERCL_HOME", str(folder))
        for name in FETCHED:
            cybercl.fetch_data(name, folder=real_data)
        name = "cic-ids2018-infiltration"
        cybercl.import_data(name, (real_data / name).glob("*.gz"))
    return folder


@pytest.fixture
def real_store(_real_home, home):
    """Puts the real flows in this test's store."""
    shutil.copytree(_real_home, home, dirs_exist_ok=True)
