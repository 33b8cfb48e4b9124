"""What runs on a Dask worker. Each of its threads hands a job to local workers."""

import importlib
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any

import cloudpickle
from distributed import get_worker

from cybercl.code_keys import package_hash
from cybercl.specs import Spec
from cybercl.version import versions
from cybercl.workers.jobs import Job
from cybercl.workers.local import LocalWorkers

IDLE_SECONDS = 10
"""How long imports and arrays are kept for a command's next job. It may have been killed."""

_idle: dict[threading.Timer, tuple[str, LocalWorkers]] = {}


@dataclass(frozen=True)
class Order:
    """A job, and what its command has preloaded."""

    command: str
    job: Job
    plugins: list[Spec]
    modules: list[str]
    timeout: float | None


def difference(plugins: dict[Spec, str], libraries: dict[str, str]) -> str:
    """How this machine's code differs from the client's, if it does."""
    # Packages may have been installed since this worker started.
    importlib.invalidate_caches()
    versions.cache_clear()
    for name, wanted in libraries.items():
        if (found := versions().get(name, "missing")) != wanted:
            return f"{name} is {found}, and {wanted} on the client"
    for spec, wanted in plugins.items():
        if (found := package_hash(spec)) != wanted:
            state = "missing" if found == "missing" else "a different version"
            return f"the package {spec.module.partition('.')[0]} of {spec.name!r} is {state}"
    return ""


def run_order(packed: bytes, shared: bytes | None) -> bytes:
    """Dask cannot stop a running task, so this one watches for being cancelled."""
    order: Order = pickle.loads(packed)
    dask_worker = get_worker()
    task = dask_worker.state.tasks[dask_worker.get_current_task()]
    workers = _take(order.command) or LocalWorkers(1, order.timeout)
    with ThreadPoolExecutor(1) as pool:
        answer = pool.submit(_run, order, shared, workers)
        while not wait([answer], 0.2).done:
            if task.state == "cancelled":
                workers.close()
    if task.state == "cancelled" or answer.exception():
        workers.close()
    else:
        _keep(order.command, workers)
    return answer.result()


def _run(order: Order, shared: bytes | None, workers: LocalWorkers) -> bytes:
    workers.preload(order.plugins, order.modules)
    if order.job.shared and shared and not workers.has(order.job.shared):
        workers.share(order.job.shared, _Pickled(shared))
    [(_, value)] = workers.run([order.job])
    return bytes(cloudpickle.dumps(value))


@dataclass(frozen=True)
class _Pickled:
    """Becomes its value in the fork server, so that the Dask worker holds no second copy."""

    packed: bytes

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (self.packed,)


def _keep(command: str, workers: LocalWorkers) -> None:
    def expire() -> None:
        if _idle.pop(timer, None) is not None:
            workers.close()

    timer = threading.Timer(IDLE_SECONDS, expire)
    timer.daemon = True
    _idle[timer] = command, workers
    timer.start()


def _take(command: str) -> LocalWorkers | None:
    for timer, (owner, workers) in _idle.copy().items():
        # Of the threads and the timer that want them, only one can pop them.
        if owner == command and _idle.pop(timer, None) is not None:
            timer.cancel()
            return workers
    return None
