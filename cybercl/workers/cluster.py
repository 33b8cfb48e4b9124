"""Workers on a Dask cluster.

Each job is sent to one Dask worker by name, since Dask cannot know which have the right code.
"""

import logging
import pickle
import queue
import time
import uuid
import warnings
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import cloudpickle
from distributed import Client, KilledWorker
from distributed.utils import silence_logging_cmgr

from cybercl.code_keys import package_hash
from cybercl.errors import RunError, UserError
from cybercl.progress import note
from cybercl.specs import Spec
from cybercl.version import versions
from cybercl.workers.cluster_node import Order, difference, run_order
from cybercl.workers.jobs import Failure, Job, Workers

ATTEMPTS = 3
"""How many Dask workers may die with a job before it is given up."""
WAIT_AFTER_REFUSALS = 30
WAIT_AFTER_LOSSES = 600
"""Seconds to wait for a usable worker, when all so far were unfit, and when all have gone."""

_ENGINE = Spec("cybercl", "cybercl:run")


class ClusterWorkers(Workers):
    remote = True

    def __init__(self, address: str, timeout: float | None = None) -> None:
        self._address, self._timeout = address, timeout
        self._command = uuid.uuid4().hex
        self._connected: Any = None
        self._plugins = {_ENGINE: package_hash(_ENGINE)}
        self._modules: list[str] = []
        self._shared: dict[str, Any] = {}
        self._fit: set[str] = set()
        self._unfit: set[str] = set()
        self._idle_since: float | None = None
        self._has_worked = False

    def preload(self, plugins: Iterable[Spec], modules: Iterable[str] = ()) -> None:
        for spec in plugins:
            if spec.importable and spec not in self._plugins:
                self._plugins[spec] = package_hash(spec)
                self._fit.clear()
        self._modules += modules

    def share(self, key: str, value: object) -> None:
        # A task, unlike scattered data, is computed again if the worker that holds it dies.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            packed = cloudpickle.dumps(value)
            self._shared[key] = self._client().submit(bytes, packed, pure=False)

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[int, Any]]:
        waiting = deque(range(len(jobs)))
        running: dict[Any, tuple[int, str]] = {}
        attempts: Counter[int] = Counter()
        ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
        while waiting or running:
            threads = self._usable_threads()
            for future, (index, worker) in list(running.items()):
                if future.done() or worker not in threads:
                    del running[future]
                    value = _outcome(future)
                    if value is _LOST and attempts[index] < ATTEMPTS:
                        waiting.appendleft(index)
                    else:
                        yield index, value
            if waiting and not threads and not self._worth_waiting():
                for index in waiting:
                    yield index, Failure(f"no usable worker is left at {self._address}")
                return
            free = Counter(threads) - Counter(worker for _, worker in running.values())
            while waiting and free.total():
                [(worker, _)] = free.most_common(1)
                free[worker] -= 1
                index = waiting.popleft()
                attempts[index] += 1
                future = self._submit(jobs[index], worker)
                future.add_done_callback(ended.put)
                running[future] = index, worker
            if waiting or running:
                with suppress(queue.Empty):
                    ended.get(timeout=0.5)

    def close(self) -> None:
        if self._connected:
            # A client whose scheduler has gone logs a traceback as it stops reconnecting.
            with silence_logging_cmgr(logging.CRITICAL):
                self._connected.close()
            self._connected = None

    def _submit(self, job: Job, worker: str) -> Any:
        shared = self._shared.get(job.shared or "")
        if shared:  # Its name on the cluster changes with its value.
            job = replace(job, shared=shared.key)
        plugins = [spec for spec in self._plugins if spec is not _ENGINE]
        order = cloudpickle.dumps(Order(self._command, job, plugins, self._modules, self._timeout))
        return self._client().submit(run_order, order, shared, pure=False, workers=[worker])

    def _usable_threads(self) -> dict[str, int]:
        """By worker. Each is compared with this machine when it is first seen."""
        client = self._client()
        try:
            if client.status != "running":
                raise ConnectionError
            threads = client.nthreads()
            if new := list(threads.keys() - self._fit - self._unfit):
                needs = self._plugins, versions()
                self._judge(client.run(difference, *needs, workers=new, on_error="return"))
        except OSError as error:
            raise RunError(
                f"The Dask scheduler at {self._address} has gone. Run the command again to resume."
            ) from error
        usable = {worker: count for worker, count in threads.items() if worker in self._fit}
        if usable:
            self._idle_since, self._has_worked = None, True
        return usable

    def _judge(self, faults: dict[str, str | Exception]) -> None:
        for worker, fault in faults.items():
            if not fault:
                self._fit.add(worker)
            elif not isinstance(fault, OSError):  # One that cannot be reached is asked again.
                self._unfit.add(worker)
                note(f"Worker {worker} gets no work: {fault}.")

    def _worth_waiting(self) -> bool:
        if self._idle_since is None:
            self._idle_since = time.monotonic()
            state = "is left" if self._has_worked else "has joined"
            note(f"No usable worker {state} at {self._address}. Waiting for one.")
        waited = time.monotonic() - self._idle_since
        if self._has_worked:
            return waited < min(WAIT_AFTER_LOSSES, self._timeout or WAIT_AFTER_LOSSES)
        if not self._unfit:  # A batch system may take hours to start the first.
            self._idle_since = time.monotonic()
        elif waited > min(WAIT_AFTER_REFUSALS, self._timeout or WAIT_AFTER_REFUSALS):
            raise UserError("No worker has this machine's code. Install the same packages on all.")
        return True

    def _client(self) -> Any:
        if not self._connected:
            try:
                self._connected = Client(self._address, timeout=10, set_as_default=False)
            except (OSError, ValueError) as error:
                raise UserError(
                    f"No Dask scheduler answers at {self._address} ({error}). "
                    "Give the address that `dask scheduler` printed."
                ) from error
        return self._connected


_LOST = Failure("every Dask worker that took it died")


def _outcome(future: Any) -> Any:
    """The value of a job that has ended, or whose worker has gone."""
    try:
        return pickle.loads(future.result(timeout=60 if future.done() else 0))
    except (KilledWorker, TimeoutError):
        future.cancel()
        return _LOST
    except Exception as error:
        return Failure(f"the cluster failed: {error!r}")
