"""The built-in file formats."""

from collections.abc import Iterator

import cybercl


@cybercl.hookimpl
def cybercl_readers() -> Iterator[cybercl.ReaderSpec]:
    yield cybercl.ReaderSpec(
        "cicflowmeter",
        "cybercl_readers.cicflowmeter:CICFlowMeter",
        summary="CICFlowMeter flows, in the 2017, 2018 and corrected spellings",
        version=2,
    )
    yield cybercl.ReaderSpec(
        "argus",
        "cybercl_readers.argus:Argus",
        summary="Argus flows (.binetflow), grouped by source and time window",
    )
    yield cybercl.ReaderSpec(
        "netflow",
        "cybercl_readers.netflow:NetFlow",
        summary="The NF- datasets' NetFlow records, under nProbe's field names",
    )
    yield cybercl.ReaderSpec(
        "apigraph",
        "cybercl_readers.apigraph:APIGraph",
        summary="Android apps by month (.npz), with features that are 0 or 1",
    )
    yield cybercl.ReaderSpec(
        "table",
        "cybercl_readers.plain_table:PlainTable",
        summary="Any labelled table with numeric and text columns",
        version=2,
    )
