"""Amazon VPC flow logs, in the default format or a custom one."""

import re
from functools import partial

import polars as pl

import cybercl
from cybercl_readers.flow_log import FlowLog, five_tuple, flag_letters, numbers, times, words

DEFAULT = (
    "version account-id interface-id srcaddr dstaddr srcport dstport protocol packets bytes "
    "start end action log-status"
)
WITHOUT_HEADER = re.compile(r"2 (\d{12}|unknown) eni-")
"""Logs that come through CloudWatch have none."""


class AwsVpc(FlowLog):
    MARKS = ["srcaddr dstaddr packets bytes start"]
    FIELDS = [
        *five_tuple("srcaddr", "srcport", "dstaddr", "dstport", "protocol"),
        *numbers("packets", "bytes"),
        *times("start", "end"),
        *words("action"),
        *words("tcp-flags", split=""),
        *words("log-status", role="internal"),
    ]

    @staticmethod
    def recognises(file: cybercl.File) -> int:
        head = file.head()
        return (
            10
            if WITHOUT_HEADER.match(head)
            else AwsVpc.claims(head.splitlines()[0].split() if head else [])
        )

    def open(self, file: cybercl.File) -> cybercl.OpenFile | None:
        if not self.recognises(file):
            return None
        names = DEFAULT.split() if WITHOUT_HEADER.match(file.head()) else None
        return cybercl.Delimited(file, names=names, separator=" ", missing="-", decimal=".")

    def clean(self, batch: cybercl.Batch) -> None:
        if "log-status" in batch.rows:
            status = pl.col("log-status").str.to_uppercase()
            batch.drop(status.is_in(["NODATA", "SKIPDATA"]), "NODATA or SKIPDATA, and so no flow")
        super().clean(batch)
        self.respell(batch, "tcp-flags", partial(flag_letters, base=10))
