"""Argus flow records, as in CTU-13, grouped as in section 3.1 of Kozik, Choraś and Keller."""

from collections.abc import Sequence
from typing import Annotated

import polars as pl
from pydantic import Field

import cybercl

PROTOCOLS = ("tcp", "udp", "icmp")
NEEDED = [
    (cybercl.Column(name="StartTime", kind="time", role="internal"), "stime"),
    (cybercl.Column(name="Dur", role="internal"), "duration"),
    (cybercl.Column(name="Proto", kind="text", role="internal"), "protocol"),
    (cybercl.Column(name="SrcAddr", kind="address", role="identifier"), "saddr"),
    (cybercl.Column(name="DstAddr", kind="address", role="internal"), "daddr"),
    (cybercl.Column(name="Dport", kind="text", role="internal"), "dstport"),
    (cybercl.Column(name="TotBytes", role="internal"), "bytes"),
]
COLUMNS = {name: column for column, other in NEEDED for name in (column.name.lower(), other)}
LABEL = cybercl.Column(name="Label", kind="label")


class Argus:
    @staticmethod
    def claims(header: Sequence[str]) -> int:
        # Tables made from Argus records, such as Bot-IoT, keep ra's field names, not its header.
        found = {cybercl.squash(name) for name in header} & {c.name.lower() for c, _ in NEEDED}
        return len(found) if len(found) >= len(NEEDED) - 1 else 0

    def columns(self, sample: pl.DataFrame) -> dict[str, cybercl.Column]:
        known = COLUMNS | {"label": LABEL}
        return {n: known[cybercl.squash(n)] for n in sample.columns if cybercl.squash(n) in known}

    def clean(self, batch: cybercl.Batch) -> None:
        if lacking := [column.name for column, _ in NEEDED if column.name not in batch.rows]:
            raise cybercl.UserError(
                f"{batch.place} 1: Argus flows need the columns {', '.join(lacking)}. "
                "Export them, or use --reader table."
            )
        batch.drop(pl.col("Proto") == "man", "a management record")
        batch.refuse(pl.col("StartTime").is_null(), "StartTime", "is no time for a flow.")
        for name, most in (("Dur", 1e9), ("TotBytes", 1e15)):
            sound = pl.col(name).is_between(0, most).fill_null(False)
            batch.refuse(~sound, name, f"is not a number from 0 to {most:.0e}.")
        port = pl.col("Dport").str.strip_suffix(".0")
        hexadecimal = port.str.extract("^0x(.+)").str.to_integer(base=16, strict=False)
        meanings = {label: _meaning(label) for label in batch.rows["@label"].unique()}
        label = pl.col("@label")
        batch.rows = batch.rows.with_columns(
            (pl.col("Dur") * 1e6).round().cast(pl.Int64),
            pl.col("TotBytes").round().cast(pl.Int64),
            pl.col("Proto").replace({"6": "tcp", "17": "udp", "1": "icmp"}),
            pl.coalesce(hexadecimal.cast(pl.String), port),
            label.replace({old: new for old, (new, _) in meanings.items()}),
            label.is_in([old for old, (_, sure) in meanings.items() if sure]).alias("@verified"),
        )

    @staticmethod
    def aggregate(
        flows: pl.LazyFrame,
        *,
        window: Annotated[float, Field(ge=0.001, le=1e9)] = 300,
        background: bool = True,
    ) -> pl.LazyFrame:
        """One row for each source address in each window of so many seconds from the first flow.

        Sums are of integers and ties go to the first name, so the order of flows cannot matter.
        """
        time, length = pl.col("StartTime").dt.epoch("us"), round(window * 1e6)
        keys = ["@window", "SrcAddr"]
        flows = flows.with_columns(
            ((time - time.min()) // length + 1).alias("@window"),
            (time - (time - time.min()) % length).cast(pl.Datetime("us")).alias("@time"),
        )
        label = pl.col("@label")
        groups = flows.group_by(keys).agg(
            pl.col("@time").first(),
            pl.col("@verified").any(),
            pl.when(label != cybercl.BENIGN).then(label).min(),
            pl.col("Dur", "TotBytes").sum(),
            pl.col("Proto").mode().min(),
            flows=pl.len(),
            addresses=pl.col("DstAddr").n_unique(),
            ports=pl.col("Dport").n_unique() - (pl.col("Dport") == "").any(),
        )
        groups = groups if background else groups.filter("@verified")
        return groups.sort(keys).select(
            "flows",
            pl.col("TotBytes").alias("bytes"),
            (pl.col("TotBytes") / pl.col("flows")).alias("bytes per flow"),
            (pl.col("Dur") / (pl.col("addresses") * 1e6)).alias("seconds per address"),
            "addresses",
            "ports",
            *((pl.col("Proto") == p).cast(pl.UInt8).alias(f"proto={p}") for p in PROTOCOLS),
            (~pl.col("Proto").is_in(PROTOCOLS)).cast(pl.UInt8).alias("proto=other"),
            "SrcAddr",
            label.fill_null(cybercl.BENIGN),
            "@time",
            "@window",
            "@verified",
        )


def _meaning(label: str) -> tuple[str, bool]:
    """The stored label, and whether anyone checked it. Being sent to a bot is not malicious."""
    if label.lower().startswith("flow="):
        label = label[5:]
    words = label.lower()
    if words.startswith(("from-botnet", "botnet")):
        return "Botnet", True
    if words.startswith("from-normal"):
        return cybercl.BENIGN, True
    if "background" in words or words.startswith(("to-botnet", "to-normal", "normal-")):
        return cybercl.BENIGN, False
    return label, True
