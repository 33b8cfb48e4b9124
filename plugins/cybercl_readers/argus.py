"""Argus flow records, as in CTU-13."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Annotated

import polars as pl
from pydantic import Field

import cybercl
from cybercl_readers.windows import windows

EXPORT = "ra -r FILE -n -u -c , -s stime dur proto saddr sport daddr dport bytes > flows.csv"
_internal = partial(cybercl.Column, role="internal")
NEEDED = [
    (_internal(name="StartTime", kind="time"), "stime"),
    (_internal(name="Dur", means="seconds"), "duration"),
    (_internal(name="Proto", kind="text", means="protocol"), "protocol"),
    (_internal(name="SrcAddr", kind="address", role="identifier", means="source address"), "saddr"),
    (_internal(name="DstAddr", kind="address", means="destination address"), "daddr"),
    (_internal(name="Dport", kind="text", means="destination port"), "dstport"),
    (_internal(name="TotBytes"), "bytes"),
]
COLUMNS = {name: column for column, other in NEEDED for name in (column.name.lower(), other)}
COLUMNS["sport"] = _internal(name="Sport", kind="text", means="source port")
COLUMNS["label"] = cybercl.Column(name="Label", kind="label")
NO_DATES = f"Argus's default export has times of day but no dates. Export it again: {EXPORT}"


class Argus:
    @staticmethod
    def claims(header: Sequence[str]) -> int:
        # Tables made from Argus records, such as Bot-IoT, keep ra's field names, not its header.
        found = {cybercl.squash(name) for name in header} & {c.name.lower() for c, _ in NEEDED}
        return len(found) if len(found) >= len(NEEDED) - 1 else 0

    @staticmethod
    def recognises(file: cybercl.File) -> bool:
        """Only to say what to do about ra's default output, whose columns are padded."""
        return bool(re.match(r"StartTime +Flgs +Proto +SrcAddr", file.head()))

    def open(self, file: cybercl.File) -> None:
        if self.recognises(file):
            raise cybercl.UserError(f"{file}: {NO_DATES}")

    def columns(self, sample: pl.DataFrame) -> dict[str, cybercl.Column]:
        names = {name: cybercl.squash(name) for name in sample.columns}
        columns = {name: COLUMNS[each] for name, each in names.items() if each in COLUMNS}
        for name in (name for name, column in columns.items() if column.kind == "time"):
            if sample[name].str.contains(r"^\s*\d\d:\d\d:\d\d").any():
                raise cybercl.UserError(NO_DATES)
        return columns

    def clean(self, batch: cybercl.Batch) -> None:
        if lacking := [column.name for column, _ in NEEDED if column.name not in batch.rows]:
            raise cybercl.UserError(
                f"{batch.place} 1: Argus flows need the columns {', '.join(lacking)}. "
                f"Use --reader table, or export them: {EXPORT}"
            )
        management = [p for p in batch.rows["Proto"].unique() if p.strip().lower() == "man"]
        batch.drop(pl.col("Proto").is_in(management), "a management record")
        batch.refuse(pl.col("StartTime").is_null(), "StartTime", "is no time for a flow.")
        for name, most in (("Dur", 1e9), ("TotBytes", 1e15)):
            sound = pl.col(name).is_between(0, most).fill_null(False)
            batch.refuse(~sound, name, f"is not a number from 0 to {most:.0e}.")
        meanings = {label: _meaning(label) for label in batch.rows["@label"].unique()}
        label = pl.col("@label")
        batch.rows = batch.rows.with_columns(
            (pl.col("Dur") * 1e6).round().cast(pl.Int64),
            pl.col("TotBytes").round().cast(pl.Int64),
            label.replace_strict({old: new for old, (new, _) in meanings.items()}, default=""),
            label.is_in([old for old, (_, sure) in meanings.items() if sure]).alias("@verified"),
        )

    @staticmethod
    def aggregate(
        flows: pl.LazyFrame,
        *,
        window: Annotated[float, Field(ge=0.001, le=1e9)] = 300,
        background: bool = True,
    ) -> pl.LazyFrame:
        """``window`` is in seconds. Without ``background``, unverified groups are left out."""
        groups = windows(flows, round(window * 1e6))
        return (groups if background else groups.filter("@verified")).lazy()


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
