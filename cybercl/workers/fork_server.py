"""A process that imports the plugins once and then forks a child for every job.

It is a fresh interpreter because the threads of Polars and OpenMP do not survive a fork. Children
share its imports and arrays for free, and one that hangs or crashes takes nothing else with it.
"""

import bdb
import contextlib
import gc
import importlib
import multiprocessing
import os
import pickle
import signal
import sys
import time
from collections import deque
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, NoReturn

import cloudpickle

from cybercl.workers import reaping
from cybercl.workers.import_limit import import_limit
from cybercl.workers.jobs import KILLED, Failure

_NO_TERMINAL = "a job has no terminal for a debugger. Use `cybercl run --debug`"


def serve(command: Connection) -> None:
    """Answers the messages of ``LocalWorkers`` until it goes away."""
    sys.path[:], timeout = command.recv()
    if "PYTHONBREAKPOINT" not in os.environ:
        sys.breakpointhook = _refuse_breakpoint
    shared: dict[str, Any] = {}
    while True:
        verb, body = command.recv()
        if verb == "import":
            _import(body, command, timeout)
        elif verb == "share":
            shared.update(body)
        else:
            jobs, slots = body
            _run(deque(jobs), shared, command, slots, timeout)


def _import(wanted: list[str | bytes], command: Connection, timeout: float | None) -> None:
    """Reports each module or pickled spec as it is done, and dies at one that hangs."""
    gc.disable()
    for each in wanted:
        # The job that needs the plugin will meet the same error, and report it.
        with import_limit(timeout, signal.SIG_DFL), contextlib.suppress(BaseException):
            if isinstance(each, str):
                importlib.import_module(each)
            else:
                pickle.loads(each).load()
        command.send(None)
    gc.freeze()
    gc.enable()


def _run(
    waiting: deque[tuple[int, bytes]],
    shared: dict[str, Any],
    command: Connection,
    slots: int,
    timeout: float | None,
) -> None:
    running: dict[Any, tuple[int, BaseProcess, float]] = {}
    while waiting or running:
        while waiting and len(running) < slots:
            index, job = waiting.popleft()
            answers, end = multiprocessing.Pipe(duplex=False)
            arguments = (job, shared, end, command)
            child: BaseProcess = multiprocessing.get_context("fork").Process(
                target=_work, args=arguments
            )
            child.start()
            end.close()
            running[answers] = index, child, time.monotonic()
        wait(running, 0.1)
        for answers, (index, child, started) in list(running.items()):
            assert child.pid
            if answers.poll():
                answer = _answer(answers, child)
            elif not child.is_alive():
                # What it forked in C holds the pipe open. Once that is gone, the pipe can be read.
                reaping.kill_job(child.pid)
                continue
            elif timeout and time.monotonic() - started >= timeout:
                answer = pickle.dumps(Failure(f"it was stopped after --timeout {timeout:g} s"))
                reaping.kill_descendants(child.pid)
            else:
                continue
            reaping.kill_job(child.pid)
            answers.close()
            del running[answers]
            command.send((index, answer))


def _answer(answers: Connection, child: BaseProcess) -> bytes:
    try:
        return answers.recv_bytes()
    except (EOFError, OSError):
        child.join()
    status = child.exitcode or 0
    if status == -signal.SIGKILL:
        return pickle.dumps(KILLED)
    cause = f"exited with status {status}" if status >= 0 else f"died: {signal.strsignal(-status)}"
    return pickle.dumps(Failure(f"its process {cause}"))


def _work(packed: bytes, shared: dict[str, Any], answers: Connection, command: Connection) -> None:
    os.setpgid(0, 0)
    command.close()
    # The pipe must close when this process dies, whatever children it leaves.
    os.register_at_fork(after_in_child=answers.close)
    try:
        answer = cloudpickle.dumps(pickle.loads(packed).call(shared))
    except bdb.BdbQuit:
        answer = pickle.dumps(Failure(_NO_TERMINAL))
    except BaseException as error:
        answer = pickle.dumps(Failure.of(error))
    reaping.kill_own_descendants()
    answers.send_bytes(answer)


def _refuse_breakpoint(*_: object, **__: object) -> NoReturn:
    raise RuntimeError(f"breakpoint() was called, and {_NO_TERMINAL}")


def main(command_pid: int, descriptor: int) -> None:
    reaping.adopt_orphans()
    if server := os.fork():
        os.close(descriptor)
        reaping.guard(command_pid, server)
    else:
        os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
        with contextlib.suppress(EOFError, ConnectionError):
            serve(Connection(descriptor))
    os._exit(0)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
