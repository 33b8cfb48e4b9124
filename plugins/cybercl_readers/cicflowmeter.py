"""Flow statistics from CICFlowMeter: CIC-IDS2017, CSE-CIC-IDS2018 and their corrected releases."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

import polars as pl

import cybercl
from cybercl_readers.cic_names import ADDRESSES, FEATURES, ON_REQUEST, standard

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

COLUMNS = {
    column.name: column
    for column in [
        *(cybercl.Column(name=name, precise=name in IN_RATES) for name in FEATURES),
        *(cybercl.Column(name=name, role="identifier") for name in ON_REQUEST),
        *(cybercl.Column(name=name, kind="address", role="identifier") for name in ADDRESSES),
        cybercl.Column(name="Timestamp", kind="time", role="identifier", day_first=True),
        cybercl.Column(name="Label", kind="label"),
    ]
}


class CICFlowMeter:
    """``attempted`` is what to make of flows that the corrected releases mark as failed attacks."""

    def __init__(self, *, attempted: Literal["benign", "attack", "drop"] = "benign") -> None:
        self.attempted = attempted

    @staticmethod
    def claims(header: Sequence[str]) -> int:
        known = len({standard(name) for name in header} & {*FEATURES})
        return known if known >= 20 else 0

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
        if "Flow Duration" in has:
            batch.drop(pl.col("Flow Duration") < 0, "negative duration")
            _recompute_rates(batch, [rate for rate in RATES if has >= {rate, *RATES[rate]}])
        if "Timestamp" in has and "Total TCP Flow Time" not in has and _twelve_hours(batch):
            time = pl.col("Timestamp")
            captured = pl.any_horizontal(time.is_between(*days) for days in CAPTURES)
            afternoon = captured & time.dt.hour().is_between(1, 7)
            batch.rows = batch.rows.with_columns(time + pl.duration(hours=12 * afternoon))
        self._attempts(batch)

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
