import errno
import os
import signal
from pathlib import Path

import psutil
import pytest

from made import install, scores, wait_until

RUN = ("run", "--scenario", "infil-8")


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_each_kind_of_failure_fails_alone(toys):
    hook = """
    @cybercl.hookimpl
    def cybercl_strategies():
        yield cybercl.StrategySpec('bomb', 'bomb.code:B')
    """
    install(toys.folder, "bomb", hook, "import ctypes; ctypes.string_at(0)")
    names = "raises,hangs,segfaults,killed,unnormalised,absent,bomb,steady"
    told = toys(*RUN, "--strategy", names, "--seeds", 1, "--timeout", 5, status=1).stderr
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
    Path("ours.toml").write_text('extends = "infil-8"\nsettings.train_rows = 500')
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
