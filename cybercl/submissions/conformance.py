"""The checks of ``cybercl plugin check``, on made-up rows and on a scenario's own."""

from collections.abc import Sequence
from pathlib import Path

from cybercl import authoring
from cybercl.authoring.checks import check_on_scenario, check_strategy
from cybercl.code_keys import engine_key
from cybercl.progress import progress
from cybercl.registry import ENGINE
from cybercl.running.entries import RUN_MODULES, Entry
from cybercl.running.grid import share
from cybercl.scenarios.loading import load
from cybercl.scenarios.lock import Lock
from cybercl.storage import Cached, digest
from cybercl.version import versions
from cybercl.workers.jobs import Failure, Job, Workers


class PassedChecks(Cached):
    """It is there once they have passed."""


def conformance_faults(lock: Lock, entries: Sequence[Entry], workers: Workers) -> list[str | None]:
    """For each entry, the first check that it fails."""
    checks = [path.read_text() for path in sorted(Path(authoring.__file__).parent.glob("*.py"))]
    setting = digest(checks, engine_key(), versions())
    info = lock.scenario
    kind = info.data, len(lock.features), lock.recipe.classes, info.max_state, info.protocol
    waiting: list[tuple[int, str, Job]] = []
    for index, entry in enumerate(entries):
        code = digest(setting, entry.code, repr(entry.spec), entry.signature.parameters)
        # A stranger's code may behave only on small tasks, or cheat on one board alone.
        whole = entry.package != ENGINE
        rows = digest(code, info.fingerprint if whole else [kind, info.label_free])
        made_up = Job(check_strategy, (entry.spec, None, entry.settings))
        own = Job(check_on_scenario, (entry.spec, entry.settings, whole), info.fingerprint)
        for key, job in ((code, made_up), (rows, own)):
            if not PassedChecks.under(key):
                waiting.append((index, key, job))
    faults: list[str | None] = [None] * len(entries)
    if not waiting:
        return faults
    specs = [entries[index].spec for index, _, _ in waiting]
    workers.preload(specs, [*RUN_MODULES, check_strategy.__module__])
    share(workers, info.fingerprint, load(lock))
    with progress(f"Checking strategies on {info.name}", len(waiting)) as advance:
        for position, answer in workers.run([job for _, _, job in waiting]):
            index, key, _ = waiting[position]
            if isinstance(answer, Failure):
                faults[index] = faults[index] or answer.message
            else:
                PassedChecks().keep(key)
            advance(1)
    return faults
