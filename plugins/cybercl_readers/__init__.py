"""The built-in file formats."""

from collections.abc import Iterator

import cybercl


@cybercl.hookimpl
def cybercl_readers() -> Iterator[cybercl.ReaderSpec]:
    yield cybercl.ReaderSpec(
        "cicflowmeter",
        "cybercl_readers.cicflowmeter:CICFlowMeter",
        summary="CICFlowMeter flows, in the 2017, 2018 and corrected spellings",
    )
    yield cybercl.ReaderSpec(
        "argus",
        "cybercl_readers.argus:Argus",
        summary="Argus flows (.binetflow), grouped by source and time window",
    )
    yield cybercl.ReaderSpec(
        "table",
        "cybercl_readers.table:Table",
        summary="Any labelled table with numeric and text columns",
    )
