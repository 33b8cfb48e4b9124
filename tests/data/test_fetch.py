"""Downloads are tried on a loopback server only."""

import gzip
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import cybercl
import lookalikes
from cybercl import registry
from cybercl.data import downloading
from cybercl.data.datasets import open_dataset


@pytest.fixture
def files():
    Path("publisher").mkdir()
    return [lookalikes.argus_capture(Path(f"publisher/{n}.binetflow"), 999, seed=n) for n in (1, 2)]


@pytest.fixture
def server(files, shelf, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            host.asked.append(name := self.path[1:])
            body, fault = Path("publisher", name).read_bytes(), host.faults.get(name)
            if isinstance(fault, list):  # Faults that pass.
                fault = fault.pop(0) if fault else None
            if fault == "silent":
                return host.finished.wait(5)
            start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if host.resumes else 0
            host.starts.append(start)
            self.send_response({"absent": 404, "busy": 503}.get(fault, 206 if start else 200))
            if fault != "cut, no length":
                self.send_header("Content-Length", str(len(body) - start))
            self.end_headers()
            body = body.replace(b"tcp", b"udp", 1) if fault == "corrupt" else body
            self.wfile.write(body[start : 70_000 if fault and "cut" in fault else None])

        def log_message(self, *_):
            pass

    monkeypatch.setattr(downloading, "FIRST_WAIT", 0.001)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as host:
        host.asked, host.starts, host.faults = [], [], {}
        host.resumes, host.finished = True, threading.Event()
        lookalikes.card_for("pub", files, shelf(), "argus", f"http://127.0.0.1:{host.server_port}")
        threading.Thread(target=host.serve_forever, args=[0.01], daemon=True).start()
        yield host
        host.finished.set()
        host.shutdown()


def test_fetch_adds_to_what_is_present(cli, server, home):
    cybercl.fetch_data("pub", files=["2.binetflow"])
    assert "Kept 1,998 rows" in cli("data", "fetch", "pub").stdout
    cli("data", "fetch", "pub")
    assert server.asked == ["2.binetflow", "1.binetflow"]
    assert [part.file for part in open_dataset("pub").parts] == ["1.binetflow", "2.binetflow"]
    assert not [path for path in (home / "cache").rglob("*") if path.is_file()]


@pytest.mark.parametrize("fault", ["cut", "cut, no length", "corrupt", "absent", "busy"])
@pytest.mark.parametrize("before", [[], ["1.binetflow"]])
def test_a_bad_download_leaves_the_store_as_it_was(cli, server, snapshot, fault, before):
    if before:
        cybercl.fetch_data("pub", files=before)
    was, server.faults = snapshot(), {"2.binetflow": fault}
    assert "2.binetflow" in cli("data", "fetch", "pub", status=1).stderr
    assert snapshot() == was
    server.faults = {}
    assert len(cybercl.fetch_data("pub").parts) == 2
    assert server.asked.count("1.binetflow") == 1


@pytest.mark.parametrize("resumes", [True, False])
def test_a_download_outlasts_passing_faults(server, monkeypatch, resumes):
    monkeypatch.setattr(downloading, "TIMEOUT", 0.5)
    server.faults, server.resumes = {"1.binetflow": ["busy", "silent", "cut"]}, resumes
    assert cybercl.fetch_data("pub", files=["1.binetflow"]).parts[0].rows == 999
    assert len(server.asked) >= 4 and (server.starts[-1] > 0) == resumes


def test_a_second_command_takes_up_where_the_first_broke_off(cli, server):
    server.faults = {"1.binetflow": "cut, no length"}
    cli("data", "fetch", "pub", status=1)
    server.faults, server.starts = {}, []
    cli("data", "fetch", "pub")
    assert server.starts == [70_000, 0]


def test_a_damaged_part_is_reported_and_fetched_again(cli, server):
    dataset = cybercl.fetch_data("pub")
    dataset.path(dataset.parts[0]).write_bytes(b"PAR1")
    assert "fetch 'pub' again" in cli("data", "show", "pub", status=2).stderr
    cli("data", "fetch", "pub")
    cli("data", "show", "pub")
    assert server.asked == ["1.binetflow", "2.binetflow", "1.binetflow"]


def test_several_datasets_at_once(cli, server, files, shelf):
    lookalikes.card_for("second", files[:1], shelf(), "argus")
    cli("data", "fetch", "pub", "scond", status=2)
    cli("data", "fetch", "pub", "second", "--from", "publisher")
    assert [len(open_dataset(name).parts) for name in ("pub", "second")] == [2, 1]
    assert not server.asked


def test_two_commands_can_share_a_store(server, files):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda file: cybercl.fetch_data("pub", files=[file.name]), files))
    assert len(open_dataset("pub").parts) == 2


def test_from_a_folder(cli, server, files):
    Path("usb/deep/er").mkdir(parents=True)
    assert "1.binetflow" in cli("data", "fetch", "pub", "--from", "usb", status=2).stderr
    Path("usb/deep/er/1.binetflow.gz").write_bytes(gzip.compress(files[0].read_bytes()))
    assert "left out: 2.binetflow" in cli("data", "fetch", "pub", "--from", "usb").stderr
    Path("usb/2.binetflow").write_bytes(files[1].read_bytes()[:-1])
    assert "SHA-256" in cli("data", "fetch", "pub", "--from", "usb", status=2).stderr
    shutil.copy(files[1], "usb/deep")
    assert "Kept 1,998 rows" in cli("data", "fetch", "pub", "--from", "usb").stdout
    assert server.asked == [] and Path("usb/deep/2.binetflow").exists()


def test_another_edition_stands_for_the_listed_file(files, shelf):
    other = lookalikes.argus_capture(Path("other"), 999, seed=1, edition=True)
    lookalikes.card_for("pub", files[:1], shelf(), "argus", editions={files[0].name: other})
    (listed,) = cybercl.import_data("pub", files[0]).parts
    (edition,) = cybercl.import_data("pub", other, replace=True).parts
    assert (edition.file, edition.sha256, edition.id) == (listed.file, listed.sha256, listed.id)
    with pytest.raises(cybercl.UserError, match="Import it under another name"):
        cybercl.import_data("pub", files[1], replace=True)


def test_options_that_a_card_overrules_are_named(cli, files, shelf):
    lookalikes.card_for("pub", files[:1], shelf(), "argus")
    assert "Not applied: rename" in cli("data", "import", "pub", files[0], "--rename", "a=b").stderr


def test_for_takes_only_the_days_that_a_scenario_needs(cli, monkeypatch):
    path = lookalikes.card_for("cic-ids2018", lookalikes.cic_files("usb", 0), "shelf")
    shipped = registry.benchmark_folders()
    monkeypatch.setattr(registry, "benchmark_folders", lambda: [*shipped, path.parents[1]])
    cli("data", "fetch", "cic-ids2018", "--for", "dos-10", "--from", "usb")
    days = [part.file.split("_")[0] for part in open_dataset("cic-ids2018").parts]
    assert days == ["Friday-16-02-2018", "Thursday-15-02-2018"]
