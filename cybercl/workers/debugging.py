"""Runs jobs in the command's own process, where a debugger can reach them."""

import bdb
import os
import pdb
import pickle
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from importlib import import_module
from typing import Any
from unittest import mock

import cloudpickle
from threadpoolctl import threadpool_limits

from cybercl.errors import RunError, UserError
from cybercl.progress import note
from cybercl.specs import Spec
from cybercl.workers.jobs import ONE_THREAD, Failure, Job, Workers


class DebugWorkers(Workers):
    in_process = True

    def __init__(self) -> None:
        self._shared: dict[str, bytes] = {}
        self._examined: set[str] = set()

    def preload(self, plugins: Iterable[Spec], modules: Iterable[str] = ()) -> None:
        with _like_a_worker():
            for module in modules:
                import_module(module)
            for plugin in plugins:
                with suppress(UserError):  # The job that needs the plugin reports this.
                    plugin.load()

    def share(self, key: str, value: object) -> None:
        self._shared[key] = cloudpickle.dumps(value)

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[int, Any]]:
        for index, job in enumerate(jobs):
            with _like_a_worker():
                value = self._call(job)
            yield index, value

    def close(self) -> None:
        self._shared.clear()

    def _call(self, job: Job) -> Any:
        # Copies, so that here too a job cannot change what the next is given.
        shared = {job.shared: pickle.loads(self._shared[job.shared])} if job.shared else {}
        try:
            return pickle.loads(cloudpickle.dumps(job)).call(shared)
        except bdb.BdbQuit:
            raise RunError("Stopped in the debugger.") from None
        except Exception as error:
            failure = Failure.of(error)
            # Every seed tends to crash alike, and once is enough.
            if not failure.by_user and failure.message not in self._examined:
                self._examined.add(failure.message)
                note(failure.traceback)
                if sys.stdin.isatty():
                    pdb.post_mortem(_origin(error).__traceback__)
            return failure


def _origin(error: BaseException) -> BaseException:
    """The plugin's own error, where cybercl has wrapped it in a message."""
    while isinstance(error, RunError | UserError) and error.__cause__:
        error = error.__cause__
    return error


@contextmanager
def _like_a_worker() -> Iterator[None]:
    """One thread for libraries that are loaded and for those to come, and a clean --json."""
    output = sys.stdout if sys.stdout.isatty() else sys.stderr
    with mock.patch.dict(os.environ, ONE_THREAD), threadpool_limits(1), redirect_stdout(output):
        yield
