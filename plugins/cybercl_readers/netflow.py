"""The NetFlow datasets of Sarhan, Layeghy and Portmann, under nProbe's field names."""

import polars as pl

import cybercl
from cybercl_readers.column_guesses import guess, key
from cybercl_readers.flow_log import FlowLog

OF_THE_HOST = {"minttl", "maxttl", "tcpwinmaxin", "tcpwinmaxout", "dnsqueryid"}
"""They tell which machine sent a flow, and a testbed has few attacking machines."""


class NetFlow(FlowLog):
    """Its versions differ in their fields, so these are judged as a plain table's are."""

    MARKS = ["IN_BYTES OUT_BYTES IN_PKTS OUT_PKTS L7_PROTO FLOW_DURATION_MILLISECONDS"]
    FIELDS = []

    def column(self, cells: pl.Series, text: bool) -> cybercl.Column | None:
        if key(cells.name) in OF_THE_HOST:
            return cybercl.Column(name=cells.name, role="identifier")
        return guess(cells, text=text)

    def columns(self, sample: pl.DataFrame) -> dict[str, cybercl.Column]:
        columns = super().columns(sample)
        named = {key(name): name for name in columns}
        if "attack" in named:  # Label says only whether there is one.
            columns.pop(named.get("label", ""), None)
            columns[named["attack"]] = cybercl.Column(name=named["attack"], kind="label")
        return columns
