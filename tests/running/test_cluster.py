import json
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from distributed import Client

from made import gone, scores, wait_until

DASK = str(Path(sys.executable).with_name("dask"))
RUN = ("run", "--scenario", "tiny", "--strategy", "slow,steady", "--seeds", 4)
HANG = ("run", "--scenario", "tiny", "--strategy", "hangs")


class Cluster:
    """A real scheduler and workers on loopback. The workers have no store and no results."""

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.folder, self.address, self.processes = folder, f"tcp://127.0.0.1:{port}", []
        self.start(None, "scheduler", "--port", str(port))

    def start(self, env, *words):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.processes.append(
            subprocess.Popen([DASK, *words, *local], env=env, cwd=self.folder, **quiet)
        )

    def add_workers(self, *envs):
        for env in envs:
            elsewhere = env | {"CYBERCL_HOME": str(self.folder / "no-store")}
            self.start(elsewhere, "worker", self.address, "--nthreads", "1", "--no-nanny")
        with Client(self.address, timeout=90) as client:
            client.wait_for_workers(len(self.processes) - 1, timeout=90)


@pytest.fixture
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    for process in cluster.processes:
        process.kill()
        process.wait()


def test_a_cluster_gives_the_local_results_even_when_a_worker_is_killed(toys, cluster, home):
    cluster.add_workers(toys.env, toys.env)
    remote = ("--cluster", cluster.address)
    for words in (
        ("tune", "--strategy", "steady", "--scenario", "tiny", "--trials", 4, "--json"),
        ("shift", "--scenario", "tiny", "--metric", "cosine", "--rows", 50, "--json"),
    ):
        there = toys.program(*words, *remote, "--out", f"{words[0]}-there").stdout
        shutil.rmtree(home / "cache")
        assert json.loads(there) == json.loads(toys(*words, "--out", f"{words[0]}-here").stdout)

    before = len(toys.started())
    process = toys.start(*RUN, *remote)
    wait_until(lambda: len(toys.started()) >= before + 3 or process.poll() is not None)
    cluster.processes[1].kill()
    told = process.communicate(timeout=200)[1]
    assert process.returncode == 0, told
    toys(*RUN, "--out", "local")
    assert len(scores()) == 12 and scores() == scores("local")
    assert not (cluster.folder / "no-store").exists()


def test_unfit_workers_are_named_and_get_no_work_whenever_they_join(toys, cluster, tmp_path):
    other = type(toys)(tmp_path / "other")
    (other.package / "weights.json").write_text("[1]")
    cluster.add_workers(other.env)
    told = toys.program(*RUN, "--cluster", cluster.address, "--timeout", 1, status=2).stderr
    assert "is a different version" in told and "Install the same packages" in told

    cluster.add_workers(toys.env)
    process = toys.start(*RUN, "--cluster", cluster.address)
    wait_until(lambda: toys.started() or process.poll() is not None)
    assert toys.started(), process.communicate()[1]
    # Holds the one fit worker back until the late one is there.
    held = psutil.Process(cluster.processes[2].pid).children(recursive=True)
    signal_all(held, signal.SIGSTOP)
    cluster.add_workers(toys.env | {"PYTHONPATH": ""})
    time.sleep(1)
    signal_all(held, signal.SIGCONT)
    told = process.communicate(timeout=200)[1]
    assert process.returncode == 0 and len(scores()) == 12, told
    assert len(re.findall(r"Worker tcp://127.0.0.1:\d+ gets no work", told)) == 2
    assert "toys of 'slow' is missing" in told and not other.started()


def test_nothing_goes_on_after_the_client_is_killed(toys, cluster):
    cluster.add_workers(toys.env)
    process = toys.start(*HANG, "--cluster", cluster.address)
    wait_until(toys.started)
    family = [child.pid for child in psutil.Process(cluster.processes[1].pid).children(True)]
    assert set(toys.started()) < set(family)
    process.kill()
    process.communicate()
    wait_until(lambda: all(map(gone, family)), seconds=20)


@pytest.mark.parametrize(
    ("victim", "message"), [(1, "no usable worker is left"), (0, "scheduler at tcp")]
)
def test_the_command_ends_when_the_cluster_has_gone(toys, cluster, victim, message):
    cluster.add_workers(toys.env)
    process = toys.start(*HANG, "--cluster", cluster.address, "--timeout", 4)
    wait_until(toys.started)
    cluster.processes[victim].kill()
    try:
        told = process.communicate(timeout=60)[1]
    finally:
        process.kill()
    assert process.returncode == 1 and message in told and "Traceback" not in told, told


def signal_all(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)
