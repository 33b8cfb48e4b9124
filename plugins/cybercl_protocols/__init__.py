"""The built-in protocols."""

from collections.abc import Iterator

import cybercl


@cybercl.hookimpl
def cybercl_protocols() -> Iterator[cybercl.ProtocolSpec]:
    yield cybercl.ProtocolSpec(
        "tasks",
        "cybercl_protocols.tasks:tasks",
        summary="Learn each task in turn, and after each predict every task's test rows",
    )
    yield cybercl.ProtocolSpec(
        "stream",
        "cybercl_protocols.stream:stream",
        summary="Predict each period, then learn from a few of its labels, perhaps late",
        terms="cybercl_protocols.stream:terms",
    )
