"""Workers on this machine."""

import contextlib
import multiprocessing
import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from multiprocessing.connection import Connection
from typing import Any

import cloudpickle

from cybercl.errors import RunError
from cybercl.progress import note
from cybercl.specs import Spec
from cybercl.workers.jobs import KILLED, ONE_THREAD, Failure, Job, Workers

# Without it, torch.cuda.is_available() at import starts CUDA, which no forked job can then use.
_FORK_SAFE_CUDA = {"PYTORCH_NVML_BASED_CUDA_CHECK": "1"}


class LocalWorkers(Workers):
    def __init__(self, jobs: int | None = None, timeout: float | None = None) -> None:
        self._jobs, self._timeout = jobs, timeout
        self._server: _Server | None = None
        self._imports: dict[str | bytes, str] = {}
        """Names of modules and pickled specs, each with the module that it imports."""
        self._deadly: set[str] = set()
        """Modules that hung or crashed. The jobs that need one import it, and fail alone."""
        self._shared: dict[str, object] = {}
        self._closed = False

    def preload(self, plugins: Iterable[Spec], modules: Iterable[str] = ()) -> None:
        self._imports |= {module: module for module in modules}
        self._imports |= {cloudpickle.dumps(spec): spec.module for spec in plugins}
        with contextlib.suppress(ConnectionError):  # `run` deals with a dead server.
            self._start_imports()

    def share(self, key: str, value: object) -> None:
        self._shared[key] = value

    def has(self, key: str) -> bool:
        return key in self._shared

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[int, Any]]:
        left = {index: cloudpickle.dumps(job) for index, job in enumerate(jobs)}
        slots = min(len(left), self._slots()) if left else 0
        while left:
            killed = {}
            for index, value in self._run(left, slots):
                if isinstance(value, Failure) and value == KILLED and slots > 1 and not self._jobs:
                    killed[index] = left[index]
                else:
                    yield index, value
            left, slots = killed, min(len(killed), slots // 2)
            if left:
                note(f"Memory seems short. Trying the killed jobs again, {slots} at a time.")

    def close(self) -> None:
        """Stops every job. It may be called from another thread than ``run``."""
        self._closed = True
        self._stop()

    def _slots(self) -> int:
        if self._jobs:
            return self._jobs
        from cybercl.workers.capacity import default_jobs

        return default_jobs()

    def _run(self, jobs: dict[int, bytes], slots: int) -> Iterator[tuple[int, Any]]:
        left, deaths = dict(jobs), 0
        while left:
            try:
                server = self._start_imports()
                server.finish_imports()
                server.share(self._shared)
                server.line.send(("run", (list(left.items()), slots)))
                while left:
                    index, answer = server.receive()
                    del left[index]
                    yield index, pickle.loads(answer)
            except (EOFError, ConnectionError):
                if self._server and (culprit := self._server.died_importing()):
                    self._deadly.add(self._imports[culprit])
                else:
                    deaths += 1
                self._stop()
                if deaths == 2:
                    raise RunError(
                        "The workers died twice, perhaps for lack of memory. Try a lower --jobs."
                    ) from None

    def _start_imports(self) -> "_Server":
        if self._closed:
            raise RunError("The workers were stopped.")
        server = self._server
        if not server:
            server = self._server = _Server(self._timeout, self.switches)
        server.start_imports(
            [each for each, module in self._imports.items() if module not in self._deadly]
        )
        return server

    def _stop(self) -> None:
        server, self._server = self._server, None
        if server:
            server.stop()


class _Server:
    """The command's end of one fork server, and what that has been sent."""

    def __init__(self, timeout: float | None, switches: Iterable[str]) -> None:
        self.line: Connection
        self.line, theirs = multiprocessing.Pipe()
        with theirs:
            program = [sys.executable, "-Pu", "-m", "cybercl.workers.fork_server"]
            self._guard = subprocess.Popen(
                [*program, str(os.getpid()), str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                env=os.environ | ONE_THREAD | _FORK_SAFE_CUDA | dict.fromkeys(switches, "1"),
                stdin=subprocess.PIPE,
                stdout=2,  # What a plugin prints must not end up in --json.
                start_new_session=True,
            )
        self.line.send((sys.path, timeout))
        self._asked: set[str | bytes] = set()
        self._importing: deque[str | bytes] = deque()
        self._shared: dict[str, object] = {}

    def start_imports(self, wanted: list[str | bytes]) -> None:
        if new := [each for each in wanted if each not in self._asked]:
            self._asked.update(new)
            self._importing += new
            self.line.send(("import", new))

    def finish_imports(self) -> None:
        while self._importing:
            self.receive()
            self._importing.popleft()

    def died_importing(self) -> str | bytes | None:
        with contextlib.suppress(EOFError, ConnectionError):
            self.finish_imports()
        return self._importing[0] if self._importing else None

    def share(self, values: dict[str, object]) -> None:
        for key, value in values.items():
            if key not in self._shared or self._shared[key] is not value:
                self.line.send_bytes(cloudpickle.dumps(("share", {key: value})))
                self._shared[key] = value

    def receive(self) -> Any:
        # Polars installs a signal handler under which Ctrl-C does not end a blocking read.
        while not self.line.poll(0.1):
            pass
        return self.line.recv()

    def stop(self) -> None:
        self._guard.communicate(b"stop")
