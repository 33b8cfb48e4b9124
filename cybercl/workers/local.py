"""Workers on this machine."""

import contextlib
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from multiprocessing.connection import Connection
from typing import Any

import cloudpickle

from cybercl.errors import RunError
from cybercl.specs import Spec
from cybercl.workers.jobs import Job, Workers

# One thread a job makes the numbers independent of --jobs and of the number of cores.
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class LocalWorkers(Workers):
    def __init__(self, jobs: int | None = None, timeout: float | None = None) -> None:
        self._limits = (jobs or cores(), timeout)
        self._server: tuple[subprocess.Popen[bytes], Connection] | None = None
        self._shared: dict[str, object] = {}
        self._sent: set[str] = set()
        self._closed = False

    def preload(self, plugins: Iterable[Spec], modules: Iterable[str] = ()) -> None:
        with contextlib.suppress(ConnectionError):  # `run` deals with a dead server.
            self._line().send(("import", (list(modules), list(map(cloudpickle.dumps, plugins)))))

    def share(self, key: str, value: object) -> None:
        self._shared[key] = value

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[int, Any]]:
        if not jobs:
            return
        left = {index: cloudpickle.dumps(job) for index, job in enumerate(jobs)}
        # If an import kills the server, a second one leaves importing to the jobs themselves.
        for _ in range(2):
            try:
                self._line().send(("ready?", None))
                self._receive()
                for key in self._shared.keys() - self._sent:
                    self._line().send_bytes(cloudpickle.dumps(("share", {key: self._shared[key]})))
                    self._sent.add(key)
                self._line().send(("run", list(left.items())))
                while left:
                    index, answer = self._receive()
                    del left[index]
                    yield index, pickle.loads(answer)
                return
            except (EOFError, ConnectionError):
                self._kill()
        raise RunError("The workers died twice, perhaps for lack of memory. Try a lower --jobs.")

    def close(self) -> None:
        """Stops every job. It may be called from another thread than ``run``."""
        self._closed = True
        self._kill()

    def _receive(self) -> Any:
        # Polars installs a signal handler under which Ctrl-C does not end a blocking read.
        while not self._line().poll(0.1):
            pass
        return self._line().recv()

    def _kill(self) -> None:
        server, self._server, self._sent = self._server, None, set()
        if server:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(server[0].pid, signal.SIGKILL)
            server[0].wait()

    def _line(self) -> Connection:
        if self._closed:
            raise RunError("The workers were stopped.")
        if not self._server:
            ours, theirs = multiprocessing.Pipe()
            with theirs:
                process = subprocess.Popen(
                    [
                        sys.executable,
                        "-Pu",
                        "-m",
                        "cybercl.workers.fork_server",
                        str(theirs.fileno()),
                    ],
                    pass_fds=[theirs.fileno()],
                    env=os.environ | ONE_THREAD,
                    stdin=subprocess.DEVNULL,
                    stdout=2,  # What a plugin prints must not end up in --json.
                    start_new_session=True,
                )
            ours.send((sys.path, *self._limits))
            self._server = process, ours
        return self._server[1]
