"""The one switch from a laptop to a cluster."""

import importlib.util
import threading
from typing import NoReturn

from cybercl import registry
from cybercl.errors import UserError
from cybercl.workers.import_limit import import_limit
from cybercl.workers.jobs import Workers
from cybercl.workers.local import LocalWorkers


def open_workers(
    jobs: int | None = None,
    timeout: float | None = None,
    cluster: str | None = None,
    debug: bool = False,
) -> Workers:
    """Call it before looking up any plugin, so that ``timeout`` covers finding the plugins."""
    if (jobs is not None and jobs < 1) or (timeout is not None and not 0 < timeout < 1e6):
        raise UserError("jobs must be 1 or more, and timeout between 0 and 1,000,000 seconds.")
    if debug:
        if cluster is not None or timeout is not None:
            raise UserError("--debug runs in this process. Leave out --cluster and --timeout.")
        from cybercl.workers.debugging import DebugWorkers

        return DebugWorkers()
    if threading.current_thread() is threading.main_thread():  # No other receives signals.
        with import_limit(timeout, _give_up):
            registry.offers()
    if cluster is None:
        return LocalWorkers(jobs, timeout)
    if importlib.util.find_spec("distributed") is None:
        raise UserError('--cluster needs Dask. In the checkout, run `pip install ".[cluster]"`.')
    from cybercl.workers.cluster import ClusterWorkers

    return ClusterWorkers(cluster, timeout)


def _give_up(*_: object) -> NoReturn:
    # Not an Exception, which a plugin's loop of retries would catch.
    raise SystemExit("its import was stopped by --timeout")
