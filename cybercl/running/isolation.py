"""Asks a strategy a question that it cannot remember having been asked."""

import multiprocessing
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import cloudpickle
import psutil

from cybercl.errors import RunError

T = TypeVar("T")

_ending: list[int] = []
"""Children that have answered. One takes as long to end as to start, so none is waited for then."""


def can_fork() -> bool:
    """Other threads, such as CUDA's, do not survive a fork, and a child could wait on them."""
    threads: int = psutil.Process().num_threads()
    return threads == 1


def on_a_copy(saved: bytes, question: Callable[[Any], T]) -> T:
    """Puts the question to a pickled strategy. It can still keep a note outside itself."""
    return question(pickle.loads(saved))


def in_a_fork(strategy: object, question: Callable[[Any], T]) -> T:
    """Puts the question in a process that ends with the answer, as does all that it remembers."""
    while _ending:
        with suppress(ChildProcessError):
            os.waitpid(_ending.pop(), 0)
    answers, end = multiprocessing.Pipe(duplex=False)
    sys.stdout.flush()
    child = os.fork()
    if not child:
        try:
            os.register_at_fork(after_in_child=end.close)  # Or its children hide its death.
            packed = _answer(strategy, question)
            sys.stdout.flush()
            end.send_bytes(packed)
        finally:
            os._exit(0)
    end.close()
    with answers:
        try:
            packed = answers.recv_bytes()
        except EOFError:
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            cause = f"died: {signal.strsignal(-status)}" if status < 0 else "exited"
            raise RunError(f"its process {cause} in predict") from None
    _ending.append(child)
    answer: T
    answer, error, frames = pickle.loads(packed)
    if error is not None:
        raise error.with_traceback(frames.as_traceback())
    return answer


def _answer(strategy: object, question: Callable[[Any], object]) -> bytes:
    try:
        return pickle.dumps((question(strategy), None, None))
    except BaseException as error:
        from tblib import Traceback

        frames = Traceback(error.__traceback__)
        try:
            packed: bytes = cloudpickle.dumps((None, error, frames))
            pickle.loads(packed)
            return packed
        except Exception:  # Not every exception can be built again from its arguments.
            stand_in = RuntimeError("".join(traceback.format_exception_only(error)).strip())
            return pickle.dumps((None, stand_in, frames))
