import errno
import fcntl
import importlib
import inspect
import os
import re
import resource
import signal
import subprocess
import textwrap
from functools import partial
from pathlib import Path

import psutil
import pytest

from cybercl.workers import import_limit
from made import CYBERCL, gone, install, scores, wait_until

pytestmark = pytest.mark.usefixtures("tiny")

RUN = ("run", "--scenario", "tiny")


def test_each_kind_of_failure_fails_alone(toys):
    hook = """
    @cybercl.hookimpl
    def cybercl_strategies():
        yield cybercl.StrategySpec('bomb', 'bomb.code:B')
    """
    install(toys.folder, "bomb", hook, "import ctypes; ctypes.string_at(0)")
    names = "raises,hangs,segfaults,killed,unnormalised,absent,bomb,steady"
    told = toys.program(*RUN, "--strategy", names, "--seeds", 1, "--timeout", 5, status=1).stderr
    for name, cause in {
        "raises": "ValueError: no luck",
        "hangs": "--timeout 5",
        "segfaults": "Segmentation fault",
        "killed": "memory runs out",
        "unnormalised": "sum to 1",
        "absent": "cannot be loaded",
        "bomb": "Segmentation fault",
    }.items():
        assert any(name in line and cause in line for line in told.splitlines()), name
    assert set(scores()) == {("steady", 0), ("constant", 0)}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_worker_outlives_the_command(toys, stop):
    process = toys.start(*RUN, "--strategy", "hangs", "--jobs", 2)
    wait_until(lambda: len(toys.started()) == 2)
    family = [child.pid for child in psutil.Process(process.pid).children(recursive=True)]
    assert set(toys.started()) < set(family)
    process.send_signal(stop)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    wait_until(lambda: all(map(gone, family)), seconds=30)


def test_after_kill_9_the_command_resumes_to_the_same_results(toys):
    command = (*RUN, "--strategy", "slow", "--seeds", 6, "--jobs", 1)
    for runs in (1, 3, 5):
        process = toys.start(*command)
        wait_until(lambda runs=runs: len(toys.started()) >= runs)
        process.kill()
        process.communicate()
    kept = sum(name == "slow" for name, _ in scores())
    before = len(toys.started())
    toys(*command)
    assert kept > 0 and len(toys.started()) - before == 6 - kept
    toys(*command, "--out", "undisturbed")
    assert scores() == scores("undisturbed")


def test_two_commands_share_a_store_and_a_folder(toys):
    Path("ours.toml").write_text('extends = "tiny"\nsettings.train_rows = 100')
    command = ("run", "--scenario", "ours.toml", "--seeds", 3, "--strategy")
    both = [toys.start(*command, names) for names in ("steady,slow", "slow,stump")]
    assert [(process.communicate(), process.returncode)[1] for process in both] == [0, 0]
    board = Path("results/leaderboard.md").read_text()
    assert all(name in board for name in ("steady", "slow", "stump"))
    toys(*command, "steady,slow,stump", "--out", "alone")
    assert scores() == scores("alone")


def test_damaged_files_are_computed_again(toys, home):
    command = (*RUN, "--strategy", "steady", "--seeds", 3)
    toys(*command)
    sound = scores()
    cut, edited, binary = sorted(Path("results").rglob("steady*/seed-*.json"))
    cut.write_text(cut.read_text()[:500])
    edited.write_text(edited.read_text().replace('"accuracy":0.', '"accuracy":0.9', 1))
    binary.write_bytes(b"\xff\0" * 99)
    for path in (home / "cache").rglob("*.json"):
        path.write_text(path.read_text().replace("1.0", "7.0"))
    toys(*command)
    assert scores() == sound and len(toys.started()) == 6


def test_a_full_disk_gives_a_message_and_keeps_what_was_finished(cli, monkeypatch):
    cli(*RUN, "--strategy", "stump", "--seeds", 1)
    before = scores()

    def fill(path, text, **_):
        path.write_bytes(text[:50].encode())
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_text", fill)
        told = cli(*RUN, "--strategy", "stump", "--seeds", 2, status=2).stderr
    assert "No space left on device" in told and "seed-1.json" in told
    assert scores() == before and not list(Path("results").rglob("*.tmp"))


def strategy(toys, code, top=""):
    """Installs the strategy ``ours``: the class ``Ours`` of ``code``."""
    hook = "@cybercl.hookimpl\ndef cybercl_strategies():\n"
    hook += "    yield cybercl.StrategySpec('ours', 'ours.code:Ours')\n"
    preamble = "import ctypes, os, signal, subprocess, time\nfrom toys.code import Steady\n"
    install(toys.folder, "ours", top + hook, preamble + textwrap.dedent(code))


def ended(process, seconds=60):
    """What the command told, if it ended in time."""
    try:
        return process.communicate(timeout=seconds)[1]
    finally:
        process.kill()


@pytest.mark.parametrize("method", ["learn", "predict"])
def test_a_run_that_is_killed_beside_its_process_pool_fails_alone(toys, method):
    code = f"""
    from concurrent.futures import ProcessPoolExecutor
    class Ours(Steady):
        def {method}(self, *_):
            with ProcessPoolExecutor(1) as pool:
                pool.submit(abs, 1).result()
                os.kill(os.getpid(), signal.SIGKILL)
    """
    strategy(toys, code)
    told = ended(toys.start(*RUN, "--strategy", "ours,steady", "--seeds", 1))
    assert re.search("ours .* failed: its process .*[Kk]illed", told) and ("steady", 0) in scores()


@pytest.mark.parametrize(
    ("ending", "own_session"),
    [("pass", True), ("time.sleep(600)", True), ("os.abort()", False)],
    ids=["finishes", "times out", "crashes"],
)
def test_a_runs_children_die_with_it(toys, ending, own_session):
    code = f"""
    from pathlib import Path
    class Ours(Steady):
        def __init__(self, setup):
            super().__init__(setup)
            if setup.seed == 0:
                child = subprocess.Popen(["sleep", "100"], start_new_session={own_session})
                Path("child").write_text(str(child.pid))
                {ending}
            else:
                wait_until(lambda: gone(int(Path("child").read_text())), 1)
    """
    strategy(toys, code)
    with (toys.folder / "ours" / "code.py").open("a") as file:
        file.write("import psutil\n" + inspect.getsource(gone) + inspect.getsource(wait_until))
    told = ended(toys.start(*RUN, "--strategy", "ours", "--seeds", 2, "--jobs", 1, "--timeout", 3))
    assert ("ours", 1) in scores(), told


HANG = """
with open(os.environ["TOYS_LOG"], "a") as log:
    print(os.getpid(), subprocess.Popen(["sleep", "100"], start_new_session=True).pid, file=log)
ctypes.PyDLL(None).sleep(600)  # Holds the GIL, so no thread could end this process.
"""


def test_a_plugin_that_hangs_on_import_obeys_the_timeout(toys):
    strategy(toys, HANG)
    told = ended(toys.start(*RUN, "--strategy", "ours,steady", "--seeds", 1, "--timeout", 2))
    assert "ours failed: it was stopped after --timeout 2 s" in told and ("steady", 0) in scores()
    wait_until(lambda: all(map(gone, toys.started())), seconds=10)


def test_a_plugin_that_hangs_on_import_dies_with_the_command(toys):
    strategy(toys, HANG)
    process = toys.start(*RUN, "--strategy", "ours")
    wait_until(toys.started)
    process.kill()
    wait_until(lambda: all(map(gone, toys.started())), seconds=10)


def test_a_plugin_whose_hooks_hang_on_import_is_skipped_at_the_timeout(toys):
    strategy(toys, "", top="import time\ntime.sleep(600)\n")
    told = ended(toys.start(*RUN, "--strategy", "steady", "--seeds", 1, "--timeout", 3))
    assert "'ours'" in told and "stopped by --timeout" in told and ("steady", 0) in scores()


def test_a_long_import_that_keeps_loading_modules_is_no_hang(monkeypatch, tmp_path):
    monkeypatch.setattr(import_limit, "SHORTEST", 0)
    monkeypatch.syspath_prepend(tmp_path)
    names = [f"part_of_a_library_{index}" for index in range(8)]
    for name in names:
        Path(f"{name}.py").write_text("import time; time.sleep(0.1)")
    alarms = []
    with import_limit.import_limit(0.6, lambda *_: alarms.append(1)):
        for name in names:
            importlib.import_module(name)
        assert not alarms
        wait_until(lambda: alarms, seconds=10)


def test_plugins_are_imported_with_the_cuda_check_that_survives_a_fork(toys):
    strategy(toys, "assert os.environ['PYTORCH_NVML_BASED_CUDA_CHECK'] == '1'\nOurs = Steady")
    toys(*RUN, "--strategy", "ours", "--seeds", 1)


@pytest.mark.parametrize("stop", ["breakpoint()", "import pdb; pdb.set_trace(); task = None"])
def test_a_breakpoint_in_an_ordinary_run_names_the_option(toys, stop):
    strategy(toys, f"class Ours(Steady):\n    def learn(self, task):\n        {stop}")
    assert "--debug" in toys(*RUN, "--strategy", "ours", "--seeds", 1, status=1).stderr


def test_a_failing_file_lock_is_named(cli, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, os.strerror(errno.ENOLCK))

    monkeypatch.setattr(fcntl, "flock", refuse)
    told = cli(*RUN, "--strategy", "stump", "--seeds", 1, status=2).stderr
    assert re.search(r"results/\S+ cannot be locked: No locks available", told)


@pytest.mark.parametrize(
    ("words", "largest", "file"),
    [
        ("run --scenario infil-8 --strategy stump --seeds 1 --predictions", 15_000, ".parquet"),
        ("plugin new mine", 100, "mine/pyproject.toml"),
    ],
)
def test_a_write_that_the_system_refuses_is_named_and_can_be_tried_again(cli, words, largest, file):
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (largest, largest))
    command = [CYBERCL, *words.split()]
    # Under the limit, Python would leave cut-off bytecode beside the source, and later import it.
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(command, preexec_fn=limit, env=env, capture_output=True, text=True)
    assert done.returncode == 2 and f"{file}: File too large" in done.stderr, done.stderr
    cli(*words.split())
