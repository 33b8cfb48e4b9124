"""Ends what a job or a command leaves running."""

import ctypes
import os
import select
import signal
import sys
from contextlib import suppress

import psutil

_PR_SET_CHILD_SUBREAPER = 36


def kill_job(pid: int) -> None:
    """Kills a job's process, and its process group."""
    for kill in (os.killpg, os.kill):
        with suppress(ProcessLookupError, PermissionError):
            kill(pid, signal.SIGKILL)


def kill_descendants(pid: int) -> set[int]:
    """Reaches also those that left the process group. Returns whom it killed."""
    killed = set()
    with suppress(psutil.Error):
        for process in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                process.kill()
                killed.add(process.pid)
    return killed


def kill_own_descendants() -> None:
    # Most jobs have no child, and are spared the search through every process.
    with suppress(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)
        kill_descendants(os.getpid())


def adopt_orphans() -> None:
    """Makes a descendant whose parent dies a child of this process, where it can be found."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def guard(command: int, server: int) -> None:
    """Kills this session once the command writes to stdin, or it or the fork server has died.

    It runs in a process that imports no plugin, so nothing that a plugin does can hold it up.
    """
    while os.getppid() == command:
        ended, _ = os.waitpid(-1, os.WNOHANG)
        if ended == server or select.select([sys.stdin], [], [], 0 if ended else 0.1)[0]:
            break
    killed: set[int] = set()
    while fresh := kill_descendants(os.getpid()) - killed:
        killed |= fresh
    for pid in psutil.pids():  # macOS hands orphans to no one, but they stay in the session.
        with suppress(OSError):
            if pid not in (0, os.getpid()) and os.getsid(pid) == os.getpid():
                os.kill(pid, signal.SIGKILL)
    # Only the time and memory of processes that are waited for count as the command's.
    for pid in (server, *killed):
        with suppress(ChildProcessError):
            os.waitpid(pid, 0)
