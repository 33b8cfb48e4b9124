"""The NetFlow datasets of Sarhan, Layeghy and Portmann, under nProbe's field names."""

from collections.abc import Sequence

import polars as pl

import cybercl
from cybercl_readers.plain_table import PlainTable

NEEDED = {"IN_BYTES", "OUT_BYTES", "IN_PKTS", "OUT_PKTS", "L7_PROTO", "FLOW_DURATION_MILLISECONDS"}
OF_THE_HOST = {"MIN_TTL", "MAX_TTL", "TCP_WIN_MAX_IN", "TCP_WIN_MAX_OUT", "DNS_QUERY_ID"}
"""They tell which machine sent a flow, and a testbed has few attacking machines."""


class NetFlow(PlainTable):
    @staticmethod
    def claims(header: Sequence[str]) -> int:
        return len(NEEDED) if {name.upper() for name in header} >= NEEDED else 0

    @staticmethod
    def recognises(file: cybercl.File) -> int:
        return 0

    def columns(self, sample: pl.DataFrame) -> dict[str, cybercl.Column]:
        columns = super().columns(sample)
        named = {name.upper(): name for name in columns if cybercl.squash(name) not in self.keep}
        for name in (named[each] for each in OF_THE_HOST & named.keys()):
            columns[name] = cybercl.Column(name=name, role="identifier")
        if "ATTACK" in named:  # Label says only whether there is one.
            columns.pop(named.get("LABEL", ""), None)
            columns[named["ATTACK"]] = cybercl.Column(name=named["ATTACK"], kind="label")
        return columns
