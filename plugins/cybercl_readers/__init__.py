"""The built-in file formats."""

from collections.abc import Iterator

import cybercl

READERS = [
    ("cicflowmeter", "cicflowmeter:CICFlowMeter", 2, "CICFlowMeter flows, of every release"),
    ("argus", "argus:Argus", 1, "Argus flows (.binetflow), grouped by source and time window"),
    ("zeek", "zeek:Zeek", 1, "Zeek's conn.log, tab-separated or as JSON lines"),
    ("suricata", "suricata:Suricata", 1, "The flow records of Suricata's eve.json"),
    ("nfdump", "nfdump:Nfdump", 1, "NetFlow records from nfdump -o csv"),
    ("nfstream", "nfstream:NFStream", 1, "Flows from NFStream"),
    ("aws-vpc", "aws_vpc:AwsVpc", 1, "Amazon VPC flow logs"),
    ("netflow", "netflow:NetFlow", 1, "The NF- datasets' records, under nProbe's field names"),
    ("apigraph", "apigraph:APIGraph", 1, "Android apps by month (.npz), with 0/1 features"),
    ("arff", "arff:Arff", 1, "Weka's ARFF files"),
    ("table", "plain_table:PlainTable", 2, "Any table of numbers and text, or JSON lines"),
]


@cybercl.hookimpl
def cybercl_readers() -> Iterator[cybercl.ReaderSpec]:
    for name, target, version, summary in READERS:
        yield cybercl.ReaderSpec(
            name, f"cybercl_readers.{target}", version=version, summary=summary
        )
