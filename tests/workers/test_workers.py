import json
import os
import pty
import subprocess
import sys
import time

import pytest
from threadpoolctl import threadpool_limits

from cybercl.errors import UserError
from cybercl.workers.jobs import Job
from cybercl.workers.opening import open_workers

both = pytest.mark.parametrize("debug", [False, True], ids=["forked", "debug"])

SCRIPT = """
from cybercl.workers.jobs import Job
from cybercl.workers.opening import open_workers

def learn(secret):
    print("chatter")
    {line}
    return secret

with open_workers(debug=True) as workers:
    print([str(value)[:17] for _, value in workers.run([Job(learn, (6,)), Job(learn, (7,))])])
"""


def debugged(line, typed, terminal=True):
    keyboard, stdin = pty.openpty() if terminal else reversed(os.pipe())
    os.write(keyboard, typed.encode())
    command = [sys.executable, "-c", SCRIPT.format(line=line)]
    try:
        return subprocess.run(command, stdin=stdin, capture_output=True, text=True, timeout=60)
    finally:
        os.close(keyboard)
        os.close(stdin)


@both
def test_a_failure_keeps_the_whole_traceback(debug):
    def parse():
        return json.loads("{")

    with open_workers(1, debug=debug) as workers:
        [(_, failure)] = workers.run([Job(parse)])
    assert failure.message.startswith("JSONDecodeError") and "in parse" in failure.message
    assert "in parse" in failure.traceback and "in raw_decode" in failure.traceback


@both
def test_a_job_gets_its_own_copy_of_the_latest_shared_value(debug):
    with open_workers(1, debug=debug) as workers:
        for last in (2, 3):
            workers.share("rows", [1, last])
            assert dict(workers.run([Job(list.pop, (), "rows")] * 2)) == {0: last, 1: last}


@both
def test_jobs_run_on_one_thread_and_only_debugged_ones_in_this_process(debug, monkeypatch):
    def where():
        import numpy  # noqa: F401
        import threadpoolctl

        threads = {pool["num_threads"] for pool in threadpoolctl.threadpool_info()}
        return os.getpid(), os.environ["OMP_NUM_THREADS"], threads

    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    with threadpool_limits(2), open_workers(1, debug=debug) as workers:
        [(_, (pid, *threads))] = workers.run([Job(where)])
    assert (pid == os.getpid()) == debug == workers.in_process and threads == ["1", {1}]
    assert os.environ["OMP_NUM_THREADS"] == "8"


def test_the_jobs_processor_time_counts_as_the_commands():
    def spin():
        while time.process_time() < 0.5:
            pass
        return time.process_time()

    before = os.times()
    with open_workers(1) as workers:
        spent = sum(value for _, value in workers.run([Job(spin)] * 2))
    after = os.times()
    assert sum(after[2:4]) - sum(before[2:4]) >= spent


def test_a_breakpoint_stops_in_the_job_and_stdout_stays_clean():
    done = debugged("breakpoint()", "p secret * 111\nc\nc\n")
    assert "666" in done.stderr and done.stdout == "['6', '7']\n"


def test_quitting_the_debugger_ends_the_command():
    done = debugged("breakpoint()", "q\ny\n")
    assert done.returncode == 1 and done.stderr.count("chatter") == 1


def test_a_crash_opens_the_debugger_once_and_only_at_a_terminal():
    done = debugged("1 / 0", "p secret * 111\nc\n")
    assert "ZeroDivisionError" in done.stderr and "666" in done.stderr
    assert done.stdout.count("Failure") == 2
    assert "(Pdb)" not in debugged("1 / 0", "c\n", terminal=False).stderr


@pytest.mark.parametrize("option", [{"timeout": 5}, {"cluster": "tcp://127.0.0.1:1"}])
def test_debugging_is_refused_where_it_cannot_work(option):
    with pytest.raises(UserError, match="--debug"):
        open_workers(debug=True, **option)
