"""The one switch from a laptop to a cluster."""

import importlib.util

from cybercl.errors import UserError
from cybercl.workers.jobs import Workers
from cybercl.workers.local import LocalWorkers


def open_workers(
    jobs: int | None = None, timeout: float | None = None, cluster: str | None = None
) -> Workers:
    if (jobs is not None and jobs < 1) or (timeout is not None and not 0 < timeout < 1e6):
        raise UserError("jobs must be 1 or more, and timeout between 0 and 1,000,000 seconds.")
    if cluster is None:
        return LocalWorkers(jobs, timeout)
    if importlib.util.find_spec("distributed") is None:
        raise UserError('--cluster needs Dask. In the checkout, run `pip install ".[cluster]"`.')
    from cybercl.workers.cluster import ClusterWorkers

    return ClusterWorkers(cluster, timeout)
