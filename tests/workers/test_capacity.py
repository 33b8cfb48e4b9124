import os
import signal
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from cybercl.workers import capacity
from cybercl.workers.jobs import KILLED, Job
from cybercl.workers.opening import open_workers

GIB = 2**30


@pytest.fixture
def machine(monkeypatch, tmp_path):
    """16 usable cores and 100 GiB, and a function that puts this process in control groups."""
    monkeypatch.setattr(capacity.joblib, "cpu_count", lambda: 16)
    monkeypatch.setattr(
        capacity.psutil, "virtual_memory", lambda: SimpleNamespace(available=100 * GIB)
    )
    monkeypatch.setattr(capacity, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(capacity, "CONTROL_GROUPS", tmp_path)

    def limit(membership, files):
        capacity.MEMBERSHIP.write_text(membership)
        for name, value in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{value}\n")

    return limit


@pytest.mark.parametrize(
    ("membership", "files", "jobs"),
    [
        ("0::/", {"memory.max": "max"}, 16),
        ("0::/", {"memory.max": 4 * GIB}, 3),
        ("0::/", {"memory.max": GIB // 2}, 1),
        ("0::/job/step", {"job/memory.max": 6 * GIB, "job/step/memory.max": "max"}, 5),
        ("5:cpu,cpuacct:/a\n4:memory:/docker/a", {"memory/memory.limit_in_bytes": 3 * GIB}, 2),
    ],
)
def test_the_default_number_of_jobs_fits_the_memory_limit(machine, membership, files, jobs):
    machine(membership, files)
    assert capacity.default_jobs() == jobs


def test_the_default_number_of_jobs_follows_joblibs_limit_on_cores(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert capacity.default_jobs() == 1


@pytest.mark.parametrize(("jobs", "expected"), [(None, ["fits", "fits"]), (2, ["fits", KILLED])])
def test_jobs_that_fit_only_alone_are_run_again_unless_jobs_is_given(machine, jobs, expected):
    def hungry(first):
        """The memory is enough for one. The first to take it holds it until the other has died."""
        if first:
            Path("memory").touch()
        while not Path("memory").exists():
            time.sleep(0.01)
        if not first and not Path("freed").exists():
            Path("died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        while not Path("died").exists():
            time.sleep(0.01)
        Path("freed").touch()
        return "fits"

    with open_workers(jobs) as workers:
        values = dict(workers.run([Job(hungry, (True,)), Job(hungry, (False,))]))
    assert [values[0], values[1]] == expected
