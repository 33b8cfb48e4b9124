"""Workers on a Dask cluster. Each Dask thread hands its jobs to local workers of its own."""

import contextlib
import pickle
import threading
import uuid
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import cloudpickle
from distributed import Client, KilledWorker, WorkerPlugin, as_completed, get_worker

from cybercl import registry
from cybercl.errors import UserError
from cybercl.progress import note
from cybercl.specs import Spec
from cybercl.version import versions
from cybercl.workers.jobs import Failure, Job, Workers
from cybercl.workers.local import LocalWorkers


class ClusterWorkers(Workers):
    remote = True

    def __init__(self, address: str, timeout: float | None = None) -> None:
        self._address, self._timeout = address, timeout
        self._session = f"cybercl-{uuid.uuid4().hex}"
        self._connected: Any = None
        self._plugins: dict[Spec, str] = {}
        self._modules: list[str] = []
        self._shared: dict[str, Any] = {}

    def preload(self, plugins: Iterable[Spec], modules: Iterable[str] = ()) -> None:
        installed = [spec for spec in plugins if spec in registry.specs(Spec)]
        self._plugins |= {spec: registry.source_hash(spec) for spec in installed}
        self._modules += modules
        answers = self._client().run(_difference, self._plugins, versions(), on_error="return")
        if faults := [f"Worker {name}: {fault}" for name, fault in answers.items() if fault]:
            raise UserError("\n".join([*faults, "Install the same packages on every worker."]))

    def share(self, key: str, value: object) -> None:
        # A task, unlike scattered data, is computed again if the worker that holds it dies.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            packed = cloudpickle.dumps(value)
            self._shared[key] = self._client().submit(bytes, packed, pure=False)

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[int, Any]]:
        needs = (self._plugins, versions(), self._modules, self._timeout)
        futures = {
            self._client().submit(
                _run,
                self._session,
                cloudpickle.dumps((job, *needs)),
                self._shared.get(job.shared or ""),
                pure=False,
                priority=-index,
            ): index
            for index, job in enumerate(jobs)
        }
        for future in as_completed(futures, loop=self._client().loop):
            try:
                yield futures[future], pickle.loads(future.result())
            except KilledWorker:
                yield futures[future], Failure("every Dask worker that took it died")
            except Exception as error:
                yield futures[future], Failure(f"the cluster failed: {error!r}")

    def close(self) -> None:
        if self._connected:
            with self._connected as client, contextlib.suppress(OSError):
                client.unregister_worker_plugin(self._session)
            self._connected = None

    def _client(self) -> Any:
        if not self._connected:
            try:
                self._connected = Client(self._address, timeout=10, set_as_default=False)
            except (OSError, ValueError) as error:
                raise UserError(
                    f"No Dask scheduler answers at {self._address} ({error}). "
                    "Give the address that `dask scheduler` printed."
                ) from error
            self._connected.register_plugin(_Nurseries(), name=self._session)
            if not self._connected.nthreads():
                note(f"Waiting for workers to join {self._address}.")
        return self._connected


class _Nurseries(WorkerPlugin):
    """One command's local workers on one Dask worker, by thread."""

    def setup(self, worker: Any) -> None:
        self.by_thread: dict[int, LocalWorkers] = {}
        self.shared: dict[str, object] = {}

    def teardown(self, worker: Any) -> None:
        for workers in self.by_thread.values():
            workers.close()


def _difference(plugins: dict[Spec, str], libraries: dict[str, str]) -> str:
    """How this machine's code differs from the client's, if it does."""
    for spec, wanted in plugins.items():
        if (found := registry.source_hash(spec)) != wanted:
            state = "missing" if found == "missing" else "a different version"
            return f"the plugin {spec.module.partition('.')[0]} of {spec.name!r} is {state}."
    for name, wanted in libraries.items():
        if (found := versions().get(name, "missing")) != wanted:
            return f"{name} is {found}, and {wanted} on the client."
    return ""


def _run(session: str, packed: bytes, shared: bytes | None) -> bytes:
    job, plugins, libraries, modules, timeout = pickle.loads(packed)
    worker = get_worker()
    # Workers may join after the client's own check.
    if fault := _difference(plugins, libraries):
        return pickle.dumps(Failure(f"Worker {worker.address}: {fault}", by_user=True))
    nurseries: Any = worker.plugins[session]
    workers = nurseries.by_thread.setdefault(threading.get_ident(), LocalWorkers(1, timeout))
    workers.preload(plugins, modules)
    if shared is not None:
        if job.shared not in nurseries.shared:
            nurseries.shared[job.shared] = pickle.loads(shared)
        workers.share(job.shared, nurseries.shared[job.shared])
    [(_, value)] = workers.run([job])
    return bytes(cloudpickle.dumps(value))
