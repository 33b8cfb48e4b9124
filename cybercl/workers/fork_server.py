"""A process that imports the plugins once and then forks a child for every job.

It is a fresh interpreter because the threads of Polars and OpenMP do not survive a fork. Children
share its imports and arrays for free, and one that hangs or crashes takes nothing else with it.
"""

import contextlib
import gc
import importlib
import multiprocessing
import os
import pickle
import signal
import sys
import time
import traceback
from collections import deque
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

import cloudpickle

from cybercl.errors import RunError, UserError
from cybercl.workers.jobs import Failure


def serve(parent: Connection) -> None:
    """Answers the messages of ``LocalWorkers`` until it goes away."""
    sys.path[:], slots, timeout = parent.recv()
    shared: dict[str, Any] = {}
    while True:
        verb, body = parent.recv()
        if verb == "import":
            gc.disable()
            modules, plugins = body
            for module in modules:
                importlib.import_module(module)
            for plugin in plugins:
                # The job that needs the plugin will meet the same error, and report it.
                with contextlib.suppress(BaseException):
                    pickle.loads(plugin).load()
            gc.freeze()
            gc.enable()
        elif verb == "ready?":
            parent.send(True)
        elif verb == "share":
            shared.update(body)
        else:
            _run(deque(body), shared, parent, slots, timeout)


def _run(
    waiting: deque[tuple[int, bytes]],
    shared: dict[str, Any],
    parent: Connection,
    slots: int,
    timeout: float | None,
) -> None:
    running: dict[Any, tuple[int, BaseProcess, float]] = {}
    while waiting or running:
        while waiting and len(running) < slots:
            index, job = waiting.popleft()
            answers, end = multiprocessing.Pipe(duplex=False)
            arguments = (job, shared, end, parent)
            child: BaseProcess = multiprocessing.get_context("fork").Process(
                target=_work, args=arguments
            )
            child.start()
            end.close()
            running[answers] = index, child, time.monotonic()
        oldest = min(started for *_, started in running.values())
        ready = wait([parent, *running], timeout and oldest + timeout - time.monotonic())
        if parent in ready:
            raise EOFError
        for answers, (index, child, started) in list(running.items()):
            if answers in ready:
                answer = _answer(answers, child)
            elif timeout and time.monotonic() - started >= timeout:
                answer = pickle.dumps(Failure(f"it was stopped after --timeout {timeout:g} s"))
            else:
                continue
            child.kill()
            answers.close()
            del running[answers]
            parent.send((index, answer))


def _answer(answers: Connection, child: BaseProcess) -> bytes:
    try:
        return answers.recv_bytes()
    except (EOFError, OSError):
        child.join()
    status = child.exitcode or 0
    cause = f"exited with status {status}" if status >= 0 else f"died: {signal.strsignal(-status)}"
    hint = ", as happens when memory runs out" if status == -signal.SIGKILL else ""
    return pickle.dumps(Failure(f"its process {cause}{hint}"))


def _work(packed: bytes, shared: dict[str, Any], answers: Connection, parent: Connection) -> None:
    parent.close()
    try:
        job = pickle.loads(packed)
        first = () if job.shared is None else (shared[job.shared],)
        answer = cloudpickle.dumps(job.function(*first, *job.args))
    except (UserError, RunError) as error:
        answer = pickle.dumps(Failure(str(error), by_user=isinstance(error, UserError)))
    except BaseException as error:
        place = _place(traceback.extract_tb(error.__traceback__))
        where = f"{place.filename}, line {place.lineno}, in {place.name}"
        answer = pickle.dumps(Failure(f"{type(error).__name__}: {error} ({where})"))
    answers.send_bytes(answer)


def _place(frames: traceback.StackSummary) -> traceback.FrameSummary:
    """The line to look at: the last in the user's own files, or else the plugin's first."""
    engine = str(Path(__file__).parents[1]) + os.sep
    outside = [frame for frame in frames if not frame.filename.startswith(engine)]
    installed = (sys.prefix + os.sep, sys.base_prefix + os.sep)
    own = [frame for frame in outside if not frame.filename.startswith(installed)]
    return (own[-1:] or outside or frames[-1:])[0]


if __name__ == "__main__":
    try:
        with contextlib.suppress(EOFError, ConnectionError):
            serve(Connection(int(sys.argv[1])))
    except BaseException:
        traceback.print_exc()
    # However the parent went, even by kill -9, no job outlives it.
    os.killpg(0, signal.SIGKILL)
