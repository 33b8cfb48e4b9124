"""How many jobs this machine can run at once."""

from collections.abc import Iterator
from pathlib import Path

import joblib
import psutil

JOB_BYTES = 2**30
"""Set aside for each job, and once more for the imports and arrays that they share."""

MEMBERSHIP = Path("/proc/self/cgroup")
CONTROL_GROUPS = Path("/sys/fs/cgroup")


def default_jobs() -> int:
    memory = min([psutil.virtual_memory().available, *_memory_limits()])
    return max(1, min(int(joblib.cpu_count()), int(memory) // JOB_BYTES - 1))


def _memory_limits() -> Iterator[int]:
    """What a container, Slurm or systemd allows: each control group around this process."""
    if not MEMBERSHIP.exists():
        return
    for line in MEMBERSHIP.read_text().splitlines():
        _, controllers, group = line.split(":", 2)
        # The first is for version 2 of control groups, and the second for version 1.
        if name := {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controllers):
            own = Path(group.lstrip("/"))
            for folder in (own, *own.parents):
                path = CONTROL_GROUPS / controllers / folder / name
                if path.exists() and path.read_text().strip() != "max":
                    yield int(path.read_text())
