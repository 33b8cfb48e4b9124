"""Flow statistics from CICFlowMeter: CIC-IDS2017, CSE-CIC-IDS2018 and their corrected releases."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal

import polars as pl

import cybercl
from cybercl_readers.cic_names import ADDRESSES, FEATURES, ON_REQUEST, standard
from cybercl_readers.column_guesses import FINGERPRINT, key

RATES = {
    "Flow Byts/s": ("TotLen Fwd Pkts", "TotLen Bwd Pkts"),
    "Flow Pkts/s": ("Tot Fwd Pkts", "Tot Bwd Pkts"),
}
IN_RATES = {"Flow Duration", *(name for totals in RATES.values() for name in totals)}
CAPTURES = [
    (datetime(2017, 7, 3), datetime(2017, 7, 8)),
    (datetime(2018, 2, 14), datetime(2018, 3, 3)),
]
"""The publisher's files of these days have a 12-hour clock with no AM or PM."""
IN_MICROSECONDS = [name for name in FEATURES if re.search("Duration|IAT|Active|Idle", name)]
SINCE_1970 = 1e13
"""Microseconds: four months. No pause is longer, but a capture time, or a mean with one, is."""
MEANINGS: dict[str, Any] = {
    "Src IP": "source address",
    "Dst IP": "destination address",
    "Src Port": "source port",
    "Dst Port": "destination port",
    "Protocol": "protocol",
    "Flow Duration": "microseconds",
}


def _column(name: str, **more: Any) -> cybercl.Column:
    return cybercl.Column(name=name, means=MEANINGS.get(name), **more)


COLUMNS = {
    column.name: column
    for column in [
        *(_column(name, precise=name in IN_RATES) for name in FEATURES),
        *(_column(name, role="identifier") for name in ON_REQUEST),
        *(_column(name, kind="address", role="identifier") for name in ADDRESSES),
        cybercl.Column(name="Timestamp", kind="time", role="identifier", day_first=True),
        cybercl.Column(name="Label", kind="label"),
    ]
}


class CICFlowMeter:
    """``attempted`` is what to make of flows that the corrected releases mark as failed attacks."""

    def __init__(self, *, attempted: Literal["benign", "attack", "drop"] = "benign") -> None:
        self.attempted = attempted
        self.scaled: dict[str, bool] = {}
        self.in_seconds: set[str] = set()

    @staticmethod
    def claims(header: Sequence[str]) -> int:
        known = len({standard(name) for name in header} & {*FEATURES})
        return known if known >= 20 else 0

    @staticmethod
    def identifies(name: str) -> bool:
        return bool(FINGERPRINT.fullmatch(key(name)))

    def columns(self, sample: pl.DataFrame) -> dict[str, cybercl.Column]:
        found = {name: standard(name) for name in sample.columns}
        if not {*found.values()} & {*FEATURES}:
            raise cybercl.UserError(
                "The header has none of CICFlowMeter's columns, such as 'Flow Duration'. "
                "Leave out --reader."
            )
        return {name: COLUMNS[each] for each in COLUMNS for name in found if found[name] == each}

    def clean(self, batch: cybercl.Batch) -> None:
        has = {*batch.rows.columns}
        if "Flow Duration" in has and len(batch.rows) and not self._is_scaled(batch):
            batch.drop(pl.col("Flow Duration") < 0, "negative duration")
            self._to_microseconds(batch)
            _clear_capture_times(batch)
            _recompute_rates(batch, [rate for rate in RATES if has >= {rate, *RATES[rate]}])
        if "Timestamp" in has and "Total TCP Flow Time" not in has and _twelve_hours(batch):
            time = pl.col("Timestamp")
            captured = pl.any_horizontal(time.is_between(*days) for days in CAPTURES)
            afternoon = captured & time.dt.hour().is_between(1, 7)
            batch.rows = batch.rows.with_columns(time + pl.duration(hours=12 * afternoon))
        self._attempts(batch)

    def _is_scaled(self, batch: cybercl.Batch) -> bool:
        """Whether the file's counts are fractions. Nothing can then be computed again."""
        if batch.place not in self.scaled:
            counts = batch.rows.select(pl.col("^Tot(Len)? .wd Pkts$"))
            shares = [(cells != cells.round()).mean() or 0 for cells in counts]
            self.scaled[batch.place] = any(share > 0.1 for share in shares)  # type: ignore[operator]
        if len(files := {scaled: place for place, scaled in self.scaled.items()}) > 1:
            scaled, raw = (files[each].rpartition(",")[0] for each in (True, False))
            raise cybercl.UserError(
                f"The values of {scaled} are already scaled, and those of {raw} are not. "
                "Import them apart."
            )
        if self.scaled[batch.place]:
            batch.notes.append("The values are already scaled, and are kept as they are.")
        return self.scaled[batch.place]

    def _to_microseconds(self, batch: cybercl.Batch) -> None:
        """The Python CICFlowMeter writes seconds, which its own rates show."""
        if {"Flow Pkts/s", *RATES["Flow Pkts/s"]} <= {*batch.rows.columns}:
            seconds = pl.sum_horizontal(RATES["Flow Pkts/s"]) / pl.col("Flow Pkts/s")
            ratio = (pl.col("Flow Duration") / seconds).filter(pl.col("Flow Duration") > 0)
            if batch.rows.select(ratio.is_between(0.9, 1.1).mean() > 0.5).item():
                self.in_seconds.add(batch.place)
        if batch.place in self.in_seconds:
            batch.notes.append("Durations were in seconds, and are now in microseconds.")
            names = [name for name in IN_MICROSECONDS if name in batch.rows]
            batch.rows = batch.rows.with_columns(pl.col(names).cast(pl.Float64) * 1e6)

    def _attempts(self, batch: cybercl.Batch) -> None:
        label = pl.col("@label")
        labels = [each for each in batch.rows["@label"].unique() if "attempted" in each.lower()]
        if not labels:
            return
        if self.attempted == "drop":
            batch.drop(label.is_in(labels), "an attempted attack")
            return
        name = label.str.replace(r"(?i)[\s_-]*attempted.*", "")
        if self.attempted == "benign":
            name = pl.lit(cybercl.BENIGN)
        batch.repair(label.is_in(labels), f"an attempted attack counted as {self.attempted}")
        renamed = pl.when(label.is_in(labels)).then(name).otherwise(label)
        batch.rows = batch.rows.with_columns(renamed.alias("@label"))


def _twelve_hours(batch: cybercl.Batch) -> bool:
    """Whether the file's times have no AM or PM, no fraction and no hour that only 24 have."""
    written = batch.sample["Timestamp"]
    explicit = written.str.contains(r"(?i)\d *[ap]m|:\d\d[.,]\d*[1-9]|[ t](1[3-9]|2\d|0?0):\d\d")
    return not explicit.any() and not (batch.rows["Timestamp"].dt.hour() > 12).any()


def _clear_capture_times(batch: cybercl.Batch) -> None:
    """Some versions count a flow's first idle or active spell from 1970, and so date the flow."""
    for state in ("Idle", "Active"):
        names = [name for name in IN_MICROSECONDS if name.startswith(state) and name in batch.rows]
        if any((batch.rows[name] > SINCE_1970).any() for name in names):
            dated = pl.any_horizontal(pl.col(names) > SINCE_1970)
            batch.repair(dated, f"the {state} columns held the capture time, and are set to 0")
            cleared = (pl.when(dated).then(0).otherwise(name).alias(name) for name in names)
            batch.rows = batch.rows.with_columns(cleared)


def _recompute_rates(batch: cybercl.Batch, rates: list[str]) -> None:
    """Some mirrors cut the rates of some files to whole numbers, which gives the label away."""
    if not rates:
        return
    unfit = pl.any_horizontal(~pl.col(rates).is_finite().fill_null(False))
    batch.repair(unfit, "a NaN or infinite flow rate computed again")
    microseconds = pl.col("Flow Duration").clip(lower_bound=1)
    batch.rows = batch.rows.with_columns(
        ((pl.col(RATES[rate][0]) + pl.col(RATES[rate][1])) * 1e6 / microseconds).alias(rate)
        for rate in rates
    )
