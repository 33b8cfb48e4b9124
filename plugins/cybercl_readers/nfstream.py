"""Flows from NFStream, with or without its statistical features."""

import re

import polars as pl

import cybercl
from cybercl_readers.flow_log import FlowLog, five_tuple, times, words

STATISTIC = re.compile(r"(bidirectional|src2dst|dst2src)(?!(first|last)seen)\w+")


class NFStream(FlowLog):
    MARKS = ["bidirectional_duration_ms bidirectional_packets src2dst_bytes"]
    FIELDS = [
        *five_tuple("src_ip", "src_port", "dst_ip", "dst_port", "protocol"),
        *times("bidirectional_first_seen_ms", "bidirectional_last_seen_ms"),
        cybercl.Column(name="bidirectional_duration_ms", means="milliseconds"),
        *words("application_category_name"),
    ]

    def column(self, cells: pl.Series, text: bool) -> cybercl.Column | None:
        statistic = STATISTIC.fullmatch(cybercl.squash(cells.name))
        return super().column(cells, text) or (statistic and cybercl.Column(name=cells.name))
