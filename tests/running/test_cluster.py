import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from distributed import Client

from made import scores, wait_until

DASK = str(Path(sys.executable).with_name("dask"))
RUN = ("run", "--scenario", "infil-8", "--strategy", "slow,steady", "--seeds", 4)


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


def test_a_cluster_gives_the_local_results_even_when_a_worker_is_killed(toys, cluster):
    cluster.add_workers(toys.env, toys.env)
    remote = ("--cluster", cluster.address)
    for words in (
        ("tune", "--strategy", "steady", "--scenario", "infil-8", "--trials", 4, "--json"),
        ("shift", "--scenario", "infil-8", "--metric", "wasserstein", "--rows", 50, "--json"),
    ):
        there = toys(*words, *remote, "--out", f"{words[0]}-there").stdout
        toys.env["CYBERCL_HOME"] += "-fresh"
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


def test_workers_with_a_missing_or_different_plugin_are_named(toys, cluster, tmp_path):
    other = type(toys)(tmp_path / "other")
    (other.package / "more.py").write_text("# newer")
    cluster.add_workers(other.env, toys.env | {"PYTHONPATH": ""})
    told = toys(*RUN, "--cluster", cluster.address, status=2).stderr
    assert told.count("Worker tcp://127.0.0.1:") == 2
    assert "toys of 'slow' is missing" in told and "is a different version" in told
