"""Suricata's eve.json: its flow records as rows, and its alerts as labels."""

from functools import partial

import polars as pl

import cybercl
from cybercl_readers.flow_log import FlowLog, five_tuple, flag_letters, numbers, times, words
from cybercl_readers.plain_table import is_json

FLAGS = ("tcp.tcp_flags_ts", "tcp.tcp_flags_tc")
OF_AN_ALERT = (
    "event_type timestamp flow_id src_ip src_port dest_ip dest_port proto "
    "flow.start flow.alerted alert.category alert.signature alert.severity"
)
ENDS = five_tuple("src_ip", "src_port", "dest_ip", "dest_port", "proto")


class Suricata(FlowLog):
    """Nothing is read that the detector concluded, such as ``flow.alerted``."""

    MARKS = ["flow.pkts_toserver flow.bytes_toserver dest_ip"]
    FIELDS = [
        *times("flow.start", "timestamp", "flow.end"),
        *words("flow_id", role="identifier", means="flow id"),
        *ENDS,
        *words("app_proto"),
        *numbers("flow.pkts_toserver", "flow.pkts_toclient"),
        *numbers("flow.bytes_toserver", "flow.bytes_toclient"),
        cybercl.Column(name="flow.age", means="seconds"),
        *words("flow.state"),
        *words(*FLAGS, split=""),
    ]

    @staticmethod
    def recognises(file: cybercl.File) -> int:
        head = file.head()
        return 10 if is_json(file) and '"event_type"' in head and _suricatas(head) else 0

    def open(self, file: cybercl.File) -> cybercl.OpenFile | None:
        if not is_json(file):
            return None
        fields = [tuple(column.name.split(".")) for column in self.FIELDS]
        return cybercl.JsonLines(file, fields, only=("event_type", ["flow"]))

    def clean(self, batch: cybercl.Batch) -> None:
        super().clean(batch)
        for name in FLAGS:
            self.respell(batch, name, partial(flag_letters, base=16))
        if {"flow.start", "flow.end", "timestamp", "flow.age"} <= {*batch.rows.columns}:
            # The age is in whole seconds, and the timestamp is when the record was written.
            exact = (pl.col("flow.end") - pl.col("flow.start")).dt.total_microseconds() / 1e6
            batch.rows = batch.rows.with_columns(
                exact.cast(pl.Float32).fill_null(pl.col("flow.age")).alias("flow.age"),
                pl.col("flow.start").fill_null(pl.col("timestamp")),
            )

    @staticmethod
    def alerts(file: cybercl.File) -> pl.DataFrame:
        names = OF_AN_ALERT.split()
        fields = [tuple(name.split(".")) for name in names]
        log = cybercl.JsonLines(file, fields, only=("event_type", ["alert", "flow"]))
        alerted = (pl.col("event_type") == "alert") | (pl.col("flow.alerted") == "true")
        batches = log.batches(dict.fromkeys(names, pl.String))
        rows = pl.concat(work().rows.drop("@line").filter(alerted) for work, _ in batches)

        def time(name: str) -> pl.Expr:
            zoned = pl.col(name).str.to_datetime("%Y-%m-%dT%H:%M:%S%.f%#z", strict=False)
            plain = pl.col(name).str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", strict=False)
            return zoned.dt.replace_time_zone(None).fill_null(plain)

        category = pl.col("alert.category").replace("", None)
        return rows.select(
            pl.coalesce(category, "alert.signature", pl.lit("alert")).alias("label"),
            pl.col("alert.severity").cast(pl.Int64, strict=False).fill_null(256).alias("rank"),
            pl.coalesce(time("flow.start"), time("timestamp")).alias("start"),
            # A flow's record is written long after its end, so only its start says when it was.
            pl.when(pl.col("event_type") == "flow")
            .then(time("flow.start"))
            .fill_null(time("timestamp"))
            .alias("end"),
            pl.col("flow_id").alias("flow id"),
            *(pl.col(c.name).alias(str(c.means)) for c in ENDS),
        )


def _suricatas(head: str) -> bool:
    return '"dest_ip"' in head or '"stats"' in head or '"flow_id"' in head
